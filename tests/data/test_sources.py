import pandas as pd
import pytest

from offenseval.data.overlap import held_out
from offenseval.data.sources import Sources
from offenseval_features.exceptions import InputError

SOLID = "id\ttext\taverage\tstd\n71\tfine day\t.1\t.1\n72\tyou clot\t.9\t.1\n73\tgo away\t.6\t.1\n"
OLID = "id\ttweet\tsubtask_a\tsubtask_b\n81\tgood\tNOT\tNULL\n82\tbad\tOFF\tUNT\n"


@pytest.fixture(autouse=True)
def data(tmp_path, caplog):
    caplog.set_level("INFO")
    (tmp_path / "data/deep/down").mkdir(parents=True)
    (tmp_path / "data/deep/down/task_a_distant.tsv").write_text(SOLID)
    (tmp_path / "data/olid-training-v1.0.tsv").write_text(OLID)
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("task", "needs", "name"),
    [
        ("A", "any", "SOLID A"),
        ("A", "gold", "OLID"),
        ("B", "any", "OLID"),
        ("B", "confidences", "the bundled sample"),
    ],
)
def test_a_study_takes_solid_else_olid_else_the_sample(data, caplog, task, needs, name):
    assert Sources(data).training(task, needs).name == name
    assert f"training on {name}" in caplog.text


@pytest.mark.parametrize("task", "ABC")
def test_the_sample_has_its_own_split_and_says_how_to_get_real_data(caplog, task):
    training = Sources().training(task, "confidences")
    development = Sources().development(task, training)
    assert training.is_sample
    assert set(development.posts["label"]) == set(training.posts["label"])
    assert "offenseval fetch" in caplog.text


def test_development_and_test_posts_leave_training(data, caplog):
    (data / "ThresholdGold.tsv").write_text("id\ttext\tlabels\n71\tedited since\tNOT\n")
    (data / "test_b_tweets.tsv").write_text("id\ttweet\nBC0\t@someone You CLOT!!\n")
    assert list(Sources(data).training("A").posts["id"]) == ["73"]
    assert "Removed 2 " in caplog.text


def test_a_development_set_of_ids_takes_its_texts_from_training(data):
    (data / "dev.csv").write_text("id,label\n72,OFF\n99,NOT\n")
    sources = Sources(data, dev=data / "dev.csv")
    training = sources.training("A")
    assert list(sources.development("A", training).posts["text"]) == ["you clot"]
    assert list(training.posts["id"]) == ["71", "73"]


def test_row_numbers_and_wordless_posts_are_no_overlap():
    training = pd.DataFrame({"id": ["1", "2", "3"], "text": ["one", "@USER !", "@USER ?"]})
    development = pd.DataFrame({"id": ["1", "2"], "text": ["other", "@USER ?"]})
    assert list(held_out(training, [development])) == [False, False, True]


def test_mistaken_places_are_refused(data):
    (data / "none").mkdir()
    with pytest.raises(InputError, match="holds neither"):
        Sources(data / "none").training("A")
    with pytest.raises(InputError, match="holds task A's confidences"):
        Sources(train=data / "deep/down/task_a_distant.tsv").training("B")
    (data / "task_a_distant.tsv").write_text(SOLID[:-3])
    with pytest.raises(InputError, match="same official name but differ"):
        Sources(data).training("A")
