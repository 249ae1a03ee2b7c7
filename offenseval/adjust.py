"""`offenseval adjust`: save a model with word lists, or with another threshold."""

import logging
from pathlib import Path

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval_features.exceptions import InputError

logger = logging.getLogger("offenseval.adjust")


@command(example="offenseval adjust --allow ours.txt --deny banned.txt --output ours.model")
@options.model
@click.option("--output", required=True, type=options.FILE, help="Where to save the model.")
@click.option(
    "--head", metavar="NAME", help="The head for --threshold and --deny.  [default: the first]"
)
@options.probability_threshold
@options.allow
@options.deny
def main(
    model: str | None,
    output: Path,
    head: str | None,
    threshold: float | None,
    allow: tuple[Path, ...],
    deny: tuple[Path, ...],
) -> None:
    """Save a copy of a model that holds word lists, or another threshold."""
    from offenseval.model.bulk import adjust
    from offenseval.model.english import load
    from offenseval.model.stored import check_path

    if threshold is None and not allow and not deny:
        raise InputError("There is nothing to change. Give --threshold, --allow or --deny.")
    check_path(output, [model, *allow, *deny])
    loaded = load(model)
    changed = adjust(loaded.head(head) if head else loaded, threshold, allow, deny)
    for name in reversed(loaded.head_names):  # back into their order
        changed = changed.head(name)
    changed.save(output)
    logger.info(f"Saved the model as {output}.")


if __name__ == "__main__":
    main()
