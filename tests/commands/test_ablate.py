import json

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from offenseval import ablate
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.study.ablation import plan_ablation
from offenseval.study.holdout import choose_holdout
from offenseval.study.options import StudyOptions
from offenseval.svm.solver import _Problem
from offenseval_features import exceptions
from offenseval_features.groups import make_group

TRAINING, DEVELOPMENT = SAMPLE_FOLDER / "training.tsv", SAMPLE_FOLDER / "development.tsv"


def invoke(*arguments):
    return CliRunner().invoke(ablate.main, list(map(str, arguments)))


def test_with_no_data_it_gives_table_2_on_the_sample_and_needs_no_torch(monkeypatch):
    monkeypatch.setattr(exceptions, "find_spec", lambda module: None)
    result = invoke("--format", "json")
    rows = json.loads(result.stdout)
    papers = ["entities", "pos", "lexical", "dependency"]
    added = [*papers, "chars", "words", "emoji", "composer", "context"]
    assert [(row["study"], row["features"]) for row in rows] == [
        ("additive", "embeddings"),
        *(("additive", f"embeddings + {group}") for group in added),
        ("subtractive", "all"),
        *(("subtractive", f"all - {group}") for group in papers),
    ]
    composer = rows.pop(8)
    assert composer["macro_f1"] is None and "pip install" in composer["note"]
    bases = {"additive": rows[0], "subtractive": rows[9]}
    for row in rows:
        assert 0.6 < row["low"] < row["macro_f1"] < row["high"]
        if row is not (base := bases[row["study"]]):
            assert row["difference"] == pytest.approx(row["macro_f1"] - base["macro_f1"], abs=1e-6)
    assert "sample" in result.stderr and "offenseval fetch" in result.stderr


@pytest.mark.parametrize("paper", [False, True])
def test_each_row_is_that_of_a_plain_pipeline(paper):
    rows = ablate.run("A", groups=["pos", "dependency", "lexical"], paper=paper)
    training, held_out = read_posts(TRAINING, task="A"), read_posts(DEVELOPMENT, task="A")
    labels = (training["average"] >= 0.40).map({True: "OFF", False: "NOT"})
    sets = {"pos + lexical": ["pos", "lexical"], "all - lexical": ["pos", "dependency"]}
    for name, groups in sets.items():
        groups = ["paper-lexical" if paper and own == "lexical" else own for own in groups]
        union = make_union(*(make_group(group, scale=not paper) for group in groups))
        plain = make_pipeline(union, LinearSVC(dual=False, tol=1e-8)).fit(training["text"], labels)
        expected = f1_score(held_out["label"], plain.predict(held_out["text"]), average="macro")
        assert rows.set_index("features")["macro_f1"][name] == pytest.approx(expected)


def test_fits_are_reused_only_for_the_same_features_and_labels(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path))
    variants = [{}, {"threshold": 0.6}, {"paper": True}, {"sample": 300}, {"folds": 2}]
    fresh = [ablate.run(groups=["words", "emoji"], **own) for own in variants]
    monkeypatch.setattr("offenseval.study.features.CACHED_POSTS", 0)
    for _ in range(2):
        for own, expected in zip(variants, fresh, strict=True):
            pd.testing.assert_frame_equal(ablate.run(groups=["words", "emoji"], **own), expected)
        monkeypatch.setattr(_Problem, "_descend", lambda *_: pytest.fail("fitted again"))


def test_the_base_is_the_vector_groups_or_the_first():
    assert plan_ablation(["emoji", "embeddings"]).base == ("glove", "word2vec")
    assert plan_ablation(["words", "chars"]).base == ("words",)
    assert plan_ablation(["glove", "word2vec"]).studied == ("word2vec",)
    assert plan_ablation(["emoji"], base=["words"]).whole == ("words", "emoji")


def test_a_fold_is_scored_by_a_fit_that_never_saw_it_or_its_repeats(tmp_path):
    words = [f"{a}{b}{c}word" for a in "bcdfg" for b in "aeiou" for c in "klmn"]
    texts, labels = (
        words + [word.upper() for word in words],
        ["OFF", "NOT", "NOT", "OFF", "NOT"] * 40,
    )
    pd.DataFrame({"text": texts, "label": labels}).to_csv(tmp_path / "posts.csv", index=False)
    seen = ablate.run(train=tmp_path / "posts.csv", groups=["words"], folds=4)
    assert seen["macro_f1"][0] < 0.6  # each label can only be learnt by heart


def test_task_c_is_cross_validated_on_olid(real_data):
    holdout = choose_holdout(StudyOptions(data=real_data), "C")
    assert holdout.training.name == "OLID" and holdout.development is None
    assert sorted(holdout.scored["fold"].unique()) == [0, 1, 2, 3, 4]


def test_users_vectors_are_used_and_the_report_records_them(tmp_path):
    vectors = tmp_path / "mine.txt"
    vectors.write_text("idiot 1 0\nthe 0 1\n")
    options = ["--task=c", "--groups=glove,lexical", "--glove", vectors, "--folds=3"]
    result = invoke(*options, "--output", tmp_path / "out")
    assert "Cross-validated in 3 folds" in result.stdout
    record = json.loads((tmp_path / "out" / "record.json").read_text())
    assert record["settings"]["vectors"]["glove"] == record["inputs"][1]["sha256"]
    assert len(pd.read_csv(tmp_path / "out" / "ablation.csv")) == 4
    mistakes = pd.read_csv(tmp_path / "out" / "mistakes.csv")
    gold = read_posts(TRAINING, task="C").set_index("id")["label"]
    assert gold[mistakes["id"]].tolist() == mistakes["gold"].tolist()
    assert (tmp_path / "out" / "ablation.pdf").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--threshold=1"], "the threshold 1 leaves one class"),
        (["--filter=0,1,0.001"], "leaves no post"),
        (["--filter=0.3"], "three numbers"),
        (["--groups=rhyme"], "no feature group 'rhyme'"),
        (["--train=absent.tsv"], "absent.tsv"),
        (["--folds=3", "--threshold=0.5"], "gold labels"),
        (["--task=C", "--folds=50"], "'OTH' has 36"),
        (["--groups=words", "--glove=mine.txt"], "Add that group"),
        (["--task=C", "--threshold=0.5"], "likeliest class"),
    ],
)
def test_a_mistake_gets_one_message_and_no_output(tmp_path, arguments, message):
    result = invoke(*arguments, "--output", tmp_path / "out")
    assert result.exit_code == 2 and message in result.stderr
    assert not result.stdout and not list(tmp_path.iterdir())
