import json
from itertools import product

import pandas as pd
import pytest
from click.testing import CliRunner

from offenseval import compare
from offenseval.neural import parts
from offenseval.neural.cross_validation import CrossValidation
from offenseval_features import exceptions

WORDS = {"rude": ["idiot", "moron", "loser"], "kind": ["friend", "teacher", "lovely"]}
QUICK = {"gru_units": 8, "composer_units": 8, "composer_steps": 5, "max_epochs": 2, "max_trees": 5}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    rows = [
        (f"garden {word} only{label}{word}{number}", label)
        for label, words in WORDS.items()
        for word, number in product(words, range(15))
    ]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "posts.csv", index=False)
    return tmp_path / "posts.csv"


def invoke(*arguments):
    return CliRunner().invoke(compare.main, list(map(str, arguments)))


def test_it_compares_a_network_with_a_recipe_and_writes_a_report(file, tiny_vectors, tmp_path):
    arguments = [file, "--methods", "HS,svm:words", "--folds", 2, "--vectors", tiny_vectors]
    result = invoke(*arguments, "--format", "json", "--output", tmp_path / "report")
    rows = json.loads(result.stdout)
    assert [(row["method"], row["folds"]) for row in rows] == [("hs", 2), ("svm:words", 2)]
    assert all(row["macro_f1"] > 0.9 and row["seconds"] > 0 for row in rows)
    written = {path.name for path in (tmp_path / "report").iterdir()}
    assert {"report.html", "scores.tex", "classes.csv", "tests.md", "confusion.pdf"} <= written
    table = invoke(*arguments)
    assert "svm:words" in table.stdout and "t-tests" in table.stdout and not table.stderr
    classes = invoke(*arguments, "--show", "classes", "--format", "csv").stdout.splitlines()
    assert classes[0] == "method,label,precision,recall,f1" and len(classes) == 5


def test_a_mistake_is_shown_with_the_word_that_caused_it(file):
    file.write_text(file.read_text() + "my garden idiot there,kind\n")
    [mistake] = compare.run(file, ["svm:words"], folds=3).mistakes("svm:words").itertuples()
    start, end, _ = max(mistake.shares, key=lambda span: span.share)
    assert (mistake.id, mistake.predicted, mistake.text[start:end]) == ("91", "rude", "idiot")


def test_it_resumes_where_it_stopped_and_starts_anew_for_other_posts(file, monkeypatch):
    tried, attempt = [], CrossValidation._train_and_test

    def interrupted_once(self, method, fold, path):
        tried.append(fold.number)
        if tried == [1, 2]:
            raise KeyboardInterrupt
        attempt(self, method, fold, path)

    monkeypatch.setattr(CrossValidation, "_train_and_test", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        compare.run(file, ["svm:words"], folds=3)
    assert compare.run(file, ["svm:words"], folds=3).scores()["folds"].tolist() == [3]
    assert tried == [1, 2, 2, 3]
    file.write_text(file.read_text().replace("garden", "window"))
    compare.run(file, ["svm:words"], folds=3, first=1)
    assert tried == [1, 2, 2, 3, 1]


def test_nothing_learns_from_a_folds_test_part(file, tiny_vectors, monkeypatch):
    made, create = [], parts.SharedParts

    def recorded(*arguments):
        made.append(create(*arguments))
        return made[-1]

    monkeypatch.setattr(parts, "SharedParts", recorded)
    methods = ["hs+cng", "augmented-ws+cng"]
    comparison = compare.run(file, methods, folds=2, vectors=tiny_vectors, **QUICK)
    assert [shared.search_seconds() > 0 for shared in made] == [True, False]
    for shared, result in zip(made, comparison.results[::2], strict=True):
        texts = comparison.posts["text"]
        own_words = {word for word in shared.tuned_embeddings()[0] if word.startswith("only")}
        assert own_words == {text.split()[-1] for text in texts[result.fold.train]}
        assert not set(shared.texts) & set(texts[result.fold.test])


def test_without_torch_recipes_run_and_networks_name_the_install_command(file, monkeypatch):
    monkeypatch.setattr(exceptions, "find_spec", lambda module: None)
    assert invoke(file, "--methods", "svm:words", "--split", 0.6).exit_code == 0
    result = invoke(file, "--methods", "svm:words,ws")
    assert result.exit_code == 2 and "[neural]" in result.stderr and "Fold" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "bert"], "There is no method 'bert'"),
        (["--methods", "svm:wrds"], "There is no feature group 'wrds'"),
        (["--folds", 3, "--split", 0.5], "either --folds or --split"),
        (["--folds", 50], "50 folds need 50"),
        (["--methods", "ws", "--vectors", "absent.txt"], "no vectors at absent.txt"),
    ],
)
def test_a_mistake_exits_2_and_names_its_cause(file, arguments, message):
    result = invoke(file, *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_a_long_post_does_not_widen_the_tables_in_a_pipe(file):
    arguments = [file, "--methods=svm:emoji,svm:words", "--folds=2"]
    posts = pd.read_csv(file)
    posts.assign(text=posts["text"] + " 🌷 " + "on " * 300).to_csv(file, index=False)
    shown = invoke(*arguments).stdout
    assert "…" in shown and max(map(len, shown.splitlines())) <= 160
    assert "on " * 299 in invoke(*arguments, "--show=corrections").stdout
