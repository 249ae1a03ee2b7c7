"""`offenseval train`: a model from files of labelled posts."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show

if TYPE_CHECKING:
    from offenseval.model.scoring import Model

logger = logging.getLogger("offenseval.train")


@options.takes_encoding
def run(files: Sequence[Path | str], output: Path | str | None = None, **settings: Any) -> "Model":
    """Train a model, and save it at `output` if that is given. Its `card` holds the scores.

    `settings` takes `encoding`, and the parameters of `TrainingFiles` and `OffenseClassifier`.
    """
    from offenseval.classifier import OffenseClassifier
    from offenseval.model.stored import check_path
    from offenseval.training.files import TrainingFiles

    paths, exclude = _paths(files), _paths(settings.pop("exclude", ()))
    if output is not None:
        check_path(Path(output), [*paths, *exclude, settings.get("vectors"), settings.get("base")])
    reading = {f.name: settings.pop(f.name) for f in fields(TrainingFiles) if f.name in settings}
    source = TrainingFiles(paths, exclude=exclude, **reading)
    texts, labels, record = source.read(rare_allowed=bool(settings.get("base")))
    classifier = OffenseClassifier(seed=source.seed, **settings)
    model = classifier.fit(texts, labels.squeeze(axis=1)).model_
    chosen = {name: str(reading[name]) for name in ("threshold", "filter") if reading.get(name)}
    if exclude:
        chosen["exclude"] = ", ".join(path.name for path in exclude)
    for head in model.heads[: labels.shape[1]]:
        card = head.card | {"data": record, "recipe": head.card["recipe"] | chosen}
        model = model.with_head(head.name, card=card)
    if output is not None:
        model.save(output)
        logger.info(f"Saved the model as {output}.")
    return model


def _paths(files: Sequence[Path | str] | Path) -> list[Path]:
    return list(map(Path, [files] if isinstance(files, str | Path) else files))


@command(
    example="offenseval train comments.xlsx --output comments.model\n"
    "offenseval train yorumlar.csv --language tr --output yorumlar.model"
)
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.option("--output", required=True, type=options.FILE, help="Where to save the model.")
@options.text_column
@click.option(
    "--label-column",
    multiple=True,
    help="The column of labels, if its name is unusual. Repeat it to train a head for each of "
    'several, where a blank means "not rated".',
)
@click.option("--language", metavar="CODE", help="Such as en, ar, da, el or tr, for its rules.")
@options.groups
@click.option("--vectors", metavar="FILE", help="A GloVe, word2vec or fastText file to use.")
@click.option(
    "--base",
    metavar="english|CODE|MODEL",
    help="Adapt this model, such as english or de, to the files' labels.",
)
@click.option(
    "--corrections",
    is_flag=True,
    help="The posts are no fair sample, so only correct the base on them.  [default: tell from "
    "the posts]",
)
@click.option(
    "--positive", metavar="LABEL", help="Of two labels, the one that probabilities are of."
)
@click.option("--task", type=options.TASK, help="Which labels to take from OLID or SOLID files.")
@click.option(
    "--threshold",
    type=float,
    help="Give the positive label where a confidence or rating is at least this.",
)
@options.filter
@click.option(
    "--exclude",
    type=options.FILE,
    multiple=True,
    help="A file of test posts. They and their repeats are left out of training.",
)
@options.sample
@click.option("--folds", type=click.IntRange(2, 100), default=5, help="Of the cross-validation.")
@options.seed
@options.jobs
@options.scheduler
@options.form
def main(form: str, groups: tuple[str, ...], **arguments: Any) -> None:
    """Train a model on posts with any labels, and report its cross-validated score.

    The default groups are words and chars, with glove for English. Cross-validation chooses the
    regularisation, the class balance and the decision threshold.
    """
    from offenseval.model.card import by_head, describe, scores

    model = run(groups=groups or None, **arguments)
    heads = model.head_names[: len(set(arguments["label_column"])) or 1]
    show(by_head(scores, model, heads), form, "Cross-validated scores", describe(model, heads))


if __name__ == "__main__":
    main()
