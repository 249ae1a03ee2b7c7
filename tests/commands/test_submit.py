import json
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

import offenseval
from offenseval import submit
from offenseval.study.submission import check_submission, read_test
from offenseval_features.exceptions import InputError

TEST = "id\ttweet\n007\tcalm now\nA1\thmm now\n1159533701283352576\tgrr now\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFENSEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    rudeness = {"calm": 0.1, "hmm": 0.455, "grr": 0.9}
    rows = [f"s{w}{n}\t{w} post {n}\t{a}\t0.1\n" for w, a in rudeness.items() for n in range(20)]
    rows.append("leak\t@USER CALM now!\t0.99\t0.1\n")
    (tmp_path / "task_a_distant.tsv").write_text("id\ttext\taverage\tstd\n" + "".join(rows))
    (tmp_path / "dev.csv").write_text("text,label\ncalm day,NOT\nhmm day,NOT\ngrr day,OFF\n")
    (tmp_path / "test.tsv").write_text(TEST)
    return tmp_path


def invoke(*arguments):
    output = [] if "--output=a.csv" in arguments else ["--output=a.zip"]
    return CliRunner().invoke(submit.main, ["--test=test.tsv", *output, *arguments])


def submitted():
    with ZipFile("a.zip") as archive:
        assert archive.namelist() == ["a.csv"]
        return archive.read("a.csv").decode()


def test_the_zip_has_each_id_in_order_at_the_papers_threshold(folder):
    (folder / "gold.csv").write_text("A1,NOT\n007,NOT\n1159533701283352576,OFF\n")
    result = invoke("--data=.", "--groups=words", "--gold=gold.csv", "--format=json")
    assert submitted() == "007,NOT\nA1,OFF\n1159533701283352576,OFF\n"
    assert json.loads(result.stdout)[0]["macro_f1"] == pytest.approx(2 / 3)
    assert "Removed 1 " in result.stderr


def test_the_default_threshold_is_the_development_sets_best():
    result = invoke("--data=.", "--groups=words", "--dev=dev.csv")
    assert "A1,NOT" in submitted() and "threshold 0.53" in result.stdout
    invoke("--data=.", "--groups=words", "--dev=dev.csv", "--threshold=0.3")
    assert "A1,OFF" in submitted()


def test_the_shipped_models_label_each_post_in_its_language(folder):
    posts = "1\tje suis en retard\n2\tsen şerefsiz bir aptalsın\n"
    (folder / "test.tsv").write_text(f"id\ttweet\n{posts}")
    assert "1 of 2 posts is in a language with no model" in invoke().stderr
    assert submitted() == "1,NOT\n2,OFF\n"
    invoke("--language=el")
    assert submitted() == "1,NOT\n2,NOT\n"


def test_with_no_training_data_the_shipped_model_gives_the_labels(folder):
    (folder / "test.tsv").write_text("id\ttweet\n1\thave a nice day\n2\tyou fucking idiot\n")
    assert "shipped model" in invoke().stderr
    assert submitted() == "1,NOT\n2,OFF\n"


def test_a_stored_model_gives_the_labels_if_it_is_of_the_task():
    texts = [f"{word} post {n}" for word in ("calm", "hmm", "grr") for n in range(20)]
    labels = ["TIN"] * 40 + ["UNT"] * 20
    offenseval.OffenseClassifier(groups=["words"]).fit(texts, labels).save("b.model")
    assert "not those of task A" in invoke("--model=b.model").stderr
    invoke("--model=b.model", "--task=B")
    assert submitted() == "007,TIN\nA1,TIN\n1159533701283352576,UNT\n"


@pytest.mark.parametrize(
    "lines", ["007,NOT\nA1,OFF\n", "007,NOT\n007,NOT\nA1,OFF\n", "007,NOT\nA1,TIN\n3,OFF\n"]
)
def test_the_check_finds_missing_ids_repeated_ids_and_illegal_labels(folder, lines):
    with ZipFile("a.zip", "w") as archive:
        archive.writestr("a.csv", lines.replace("3,", "1159533701283352576,"))
    with pytest.raises(InputError, match=r"a\.zip"):
        check_submission(folder / "a.zip", read_test("test.tsv"), "A")


@pytest.mark.parametrize(
    ("test", "arguments", "message"),
    [
        (TEST + "A1\tagain\n", ["--data=."], "line 5: the id 'A1' is there twice"),
        ("id\ttweet\n1\t\n", ["--data=."], "has no posts"),
        ("tweet\nhello\n", ["--data=."], "no column of ids"),
        (TEST, ["--data=.", "--gold=dev.csv"], "no column of ids"),
        (TEST, ["--data=.", "--threshold=0.01"], "one class"),
        (TEST, ["--data=.", "--task=B"], "neither OLID nor SOLID B"),
        (TEST, ["--threshold=0.4"], "--threshold applies to training"),
        (TEST, ["--output=a.csv"], "must end in .zip"),
    ],
)
def test_a_mistake_gets_one_message_and_no_zip(folder, test, arguments, message):
    (folder / "test.tsv").write_text(test)
    result = invoke(*arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert not list(folder.glob("a.*"))


def test_the_development_sets_labels_may_be_in_a_file_of_their_own(folder):
    (folder / "posts.tsv").write_text("id\ttweet\nx\tcalm day\ny\thmm day\nz\tgrr day\n")
    (folder / "labels.csv").write_text("z,OFF\nx,NOT\ny,NOT\n")
    result = invoke("--data=.", "--groups=words", "--dev=posts.tsv", "--dev-gold=labels.csv")
    assert "A1,NOT" in submitted() and "threshold 0.53" in result.stdout
