"""`offenseval inspect`: what a model is made of."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Inspection:
    """A model's recipe, its cross-validated scores, and its strongest features."""

    recipe: "pd.DataFrame"
    scores: "pd.DataFrame"
    features: "pd.DataFrame"


def run(
    model: Path | str | None = None, task: str | None = None, top: int = 10, head: str | None = None
) -> Inspection:
    """Inspect a stored model, or the shipped one.

    Parameters
    ----------
    model : its path.
    task, head : one head to show. By default, those for each of its columns of labels.
    top : how many features to give for each class and group.
    """
    from offenseval.model import card
    from offenseval.model.english import load

    loaded = load(model, task, head)
    others = [] if task or head else loaded.reported[1:]
    heads = [loaded.heads[0].name, *(o.name for o in others if not (o.condition or o.attribute))]
    recipe = partial(card.recipe, model=loaded, name_heads=len(loaded.heads) > len(heads))
    parts = recipe, card.scores, partial(card.strongest, top=top)
    return Inspection(*(card.by_head(part, loaded, heads) for part in parts))


@command(example="offenseval inspect comments.model\noffenseval inspect --task B")
@click.argument("model", required=False)
@click.option("--task", type=options.TASK, help="Show the head for this task.")
@click.option("--head", metavar="NAME", help="Show the head of this name.")
@click.option("--top", type=click.IntRange(1, 25), default=10, help="Features a class and group.")
@options.form
def main(model: str | None, task: str | None, head: str | None, top: int, form: str) -> None:
    """Show a model's recipe, its scores, and the strongest features of each class and group.

    A word's or n-gram's weight is what one use adds to the log-odds, before the division by the
    post's norm. In an n-gram, _ marks the edge of a word.
    """
    import pandas as pd

    found = run(model, task, top, head)
    if form != "table":
        parts = [table.assign(section=name) for name, table in vars(found).items()]
        rows = pd.concat(
            [part.astype({"label": "str"}) if "label" in part else part for part in parts]
        )
        show(rows[["section", *rows.columns.drop("section")]].convert_dtypes(), form)
        return
    show(found.recipe, title="Recipe")
    show(found.scores, title="Cross-validated scores")
    classes = found.features["label"].astype(str)
    if "head" in found.features:
        classes = found.features["head"] + " = " + classes
    for label, features in found.features.groupby(classes, sort=False):
        columns = {}
        for group, rows in features.groupby("group", sort=False):
            names = rows["feature"].str.replace(" ", "_") if group == "chars" else rows["feature"]
            cells = [
                f"{weight:5.2f} {name}" for name, weight in zip(names, rows["weight"], strict=True)
            ]
            columns[group] = pd.Series(cells)
        show(pd.DataFrame(columns), title=f"Strongest for {label}")


if __name__ == "__main__":
    main()
