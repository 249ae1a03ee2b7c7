import json

import pandas as pd
import pytest
from click.testing import CliRunner

from offenseval import ablate, threshold
from offenseval.data.posts import read_posts
from offenseval.data.sources import SAMPLE_FOLDER
from offenseval.study.thresholds import summarise

TRAINING, DEVELOPMENT = SAMPLE_FOLDER / "training.tsv", SAMPLE_FOLDER / "development.tsv"
RUDENESS = {"calm": 0.1, "meh": 0.305, "hmm": 0.405, "ugh": 0.505, "grr": 0.9}


def invoke(*arguments):
    return CliRunner().invoke(threshold.main, list(map(str, arguments)))


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Official files in which the development set calls hmm offensive, and OLID's test does not."""
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    rows = [f"s{w}{n}\t{w} post {n}\t{a}\t0.1\n" for w, a in RUDENESS.items() for n in range(20)]
    (tmp_path / "task_a_distant.tsv").write_text("id\ttext\taverage\tstd\n" + "".join(rows))
    labels = ["OFF" if average > 0.4 else "NOT" for average in RUDENESS.values()]
    rows = [f"d{w}\t{w} today\t{label}\n" for w, label in zip(RUDENESS, labels, strict=True)]
    (tmp_path / "ThresholdGold.tsv").write_text("id\ttext\tlabels\n" + "".join(rows))
    tests = {"calm": "NOT", "meh": "NOT", "hmm": "NOT", "ugh": "OFF"}
    (tmp_path / "testset-levela.tsv").write_text(
        "id\ttweet\n" + "".join(f"t{word}\t{word} again\n" for word in tests)
    )
    (tmp_path / "labels-levela.csv").write_text("".join(f"t{w},{y}\n" for w, y in tests.items()))
    return tmp_path


def test_each_sets_best_is_the_middle_of_its_tie_and_the_compromise_has_the_best_mean(data):
    rows = threshold.run("A", strategy="average", groups=["words"], data=data)
    best = rows[rows["best"]].set_index("validation")["threshold"]
    assert best.to_dict() == {"development": 0.35, "olid-test": 0.45}
    # The other set's macro-F1 is 0.733 at 0.35, and 0.800 at 0.45.
    assert set(rows["threshold"][rows["compromise"]]) == {0.45}
    summary = summarise(rows).set_index("best on")
    assert summary["threshold"]["development"] == "0.35 (0.31–0.40)"
    assert summary.loc["development", ["development", "olid-test"]].tolist() == ["1.000†", "0.733"]


def test_the_written_file_takes_its_threshold_from_the_development_set_alone(data):
    options = {"strategy": "average", "groups": ["words"], "data": data}
    threshold.run("A", write=data / "labelled.tsv", **options)
    written = read_posts(data / "labelled.tsv")
    assert set(written["label"][written["text"].str.startswith("hmm")]) == {"OFF"}
    (data / "ThresholdGold.tsv").unlink()
    threshold.run("A", write=data / "labelled.tsv", **options)  # the paper's 0.40, not OLID's 0.45
    assert read_posts(data / "labelled.tsv")["label"].tolist() == written["label"].tolist()


def test_a_written_file_trains_as_its_threshold_and_filter_do(tmp_path):
    rule = {"threshold": 0.3, "filter": "paper"}
    threshold.run("B", strategy="filter", groups=["lexical"], write=tmp_path / "b.csv", **rule)
    common = {"groups": ["lexical", "pos"], "dev": DEVELOPMENT}
    pd.testing.assert_frame_equal(
        ablate.run("B", train=tmp_path / "b.csv", **common), ablate.run("B", **rule, **common)
    )


def test_with_no_data_it_sweeps_both_tasks_of_the_sample():
    result = invoke("--strategy=filter", "--format=json")
    rows = pd.DataFrame(json.loads(result.stdout))
    assert list(rows)[:5] == ["task", "strategy", "validation", "threshold", "macro_f1"]
    assert rows.groupby("task").size().to_dict() == {"A": 36, "B": 36}
    assert rows.groupby("task")["macro_f1"].max().min() > 0.7
    assert "sample" in result.stderr


def test_the_search_finds_bounds_that_beat_the_papers(data):
    rows = threshold.run("A", strategy="filter", groups=["words"], search=True, data=data)
    best = rows[rows["best"] & (rows["validation"] == "development")].set_index("strategy")
    assert best["posts"]["filter"] == 60
    assert best["macro_f1"]["search"] == 1 > best["macro_f1"]["filter"]


def test_task_c_takes_the_likeliest_class_with_or_without_a_filter():
    rows = threshold.run("C", groups=["lexical"], filter="0,0.6,0.3")
    posts = read_posts(TRAINING, task="C")
    assert rows["strategy"].tolist() == ["average", "filter"]
    assert rows["posts"][0] == len(posts) > rows["posts"][1]
    assert "none" in invoke("--task=C", "--groups=lexical").stdout


def test_the_report_has_figure_1_and_the_mistakes(data):
    result = invoke("--task=A", "--groups=words", "--data", data, "--output", data / "out")
    assert "compromise" in result.stdout
    names = {path.name for path in (data / "out").iterdir()}
    assert {"thresholds_A.pdf", "thresholds.csv", "mistakes.csv", "report.html"} <= names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task=A", "--threshold=1"], "one class"),
        (["--write=out.tsv"], "--task"),
        (["--task=A", "--write", TRAINING], "also an input"),
        (["--train", DEVELOPMENT], "no confidences"),
        (["--strategy=average", "--filter=paper"], "no filter"),
    ],
)
def test_a_mistake_gets_one_message(arguments, message):
    result = invoke(*arguments)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout
