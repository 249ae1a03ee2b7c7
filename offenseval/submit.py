"""`offenseval submit`: a submission to the shared task."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show
from offenseval_features.exceptions import InputError

logger = logging.getLogger("offenseval.submit")


@dataclass(frozen=True)
class Submission:
    """What was written, and its macro-F1 with an interval if there were gold labels."""

    output: str
    system: str
    posts: int
    macro_f1: float | None = None
    low: float | None = None
    high: float | None = None


@options.takes_encoding
def run(
    task: str,
    test: Path | str,
    output: Path | str,
    *,
    gold: Path | str | None = None,
    model: Path | str | None = None,
    groups: Iterable[str] = (),
    dev_gold: Path | str | None = None,
    **shared: Any,
) -> Submission:
    """Label `test`, write the ZIP and check it.

    The labels come from `model`, else from training on the data at hand, else from the shipped
    model. The default threshold is the development set's best.

    Parameters
    ----------
    task : A, B or C.
    test, output : the file of posts to label, with ids, and the ZIP file to write.
    gold : a file of the test's labels, to score the submission.
    model : a stored model's file, or a shipped one's name, such as `english` or `de`.
    groups : the feature groups. By default, the paper's with `words` and `chars`.
    dev_gold : a file of the labels of `dev`, if they are not in it.
    shared : `encoding`, and the fields of `offenseval.study.options.StudyOptions`, such as `data`.
    """
    from offenseval.data.gold import read_labels, with_gold
    from offenseval.data.output import check_output
    from offenseval.data.tasks import get_task
    from offenseval.metrics import interval
    from offenseval.study.groups import as_groups
    from offenseval.study.options import StudyOptions
    from offenseval.study.submission import read_test, write_submission
    from offenseval.study.system import stored_labels, train_and_label

    task, groups = get_task(task).name, as_groups(groups)
    given = StudyOptions(gold=dev_gold, **shared)
    if Path(output).suffix.lower() != ".zip":
        raise InputError(f"A submission is a ZIP file, so {output} must end in .zip.")
    check_output(output, [test, gold, model, given.train, given.dev, dev_gold])
    posts = read_test(test, given.text_column)
    if gold is not None:
        posts = with_gold(posts, read_labels(gold, task=task))

    if model is None and given.training_file(task) is not None:
        labels, system = train_and_label(given, task, groups, posts)
    else:
        if model is None and given.data is not None:
            raise InputError(
                f"{given.data} holds neither OLID nor SOLID {task}. Give the folder of the "
                "official files, or leave --data out to use the shipped model."
            )
        given.refuse_training(groups=groups, dev=given.dev)
        if model is None:
            logger.info("There is no training data, so the shipped model labels the posts.")
        labels, system = stored_labels(given, model, task, posts), str(model or "the shipped model")
    write_submission(Path(output), posts, labels, task)
    logger.info(f"Wrote and checked {output}: each of {len(posts):,} ids once, with legal labels.")
    score = {} if gold is None else interval(posts["label"], labels, given.seed).named("macro_f1")
    return Submission(str(output), system, len(posts), **score)


@command(example="offenseval submit --task A --data DIR --test test_a_tweets.tsv --output a.zip")
@options.task
@click.option("--test", type=options.FILE, required=True, help="The posts to label, with ids.")
@click.option("--output", type=options.FILE, required=True, help="The ZIP file to write.")
@click.option("--gold", type=options.FILE, help="The test's gold labels, to score the submission.")
@click.option(
    "--model",
    metavar="FILE",
    help="A model to use in place of training, or a shipped one: english, de and so on.",
)
@options.groups
@options.threshold
@options.filter
@click.option("--dev-gold", type=options.FILE, help="The labels of --dev's posts, by id.")
@options.of_studies
def main(form: str, **arguments: Any) -> None:
    """Train, label a test file, and write and check the shared task's ZIP.

    The default groups are the paper's with words and chars, and --paper leaves those two out.
    The default threshold is the development set's best, or else the paper's. With no training
    data and no --model, each post goes to the shipped model of its language, or of --language.
    """
    import pandas as pd

    show(pd.DataFrame([asdict(run(**arguments))]).dropna(axis="columns"), form)


if __name__ == "__main__":
    main()
