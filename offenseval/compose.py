"""`offenseval compose`: what unknown words resemble, and how many a file holds."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offenseval.cli import options
from offenseval.cli.command import command
from offenseval.report.terminal import show
from offenseval_features.exceptions import InputError

if TYPE_CHECKING:
    import pandas as pd


def run(
    words: Iterable[str] = (),
    *,
    input: Path | str | None = None,
    vectors: Path | str = "glove",
    composer: str = "snapping",
    top: int = 5,
    text_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
    language: str | None = None,
) -> "pd.DataFrame":
    """Return each word's nearest known words or, for `input`, its unknown words by label.

    Parameters
    ----------
    words, input : some words, or else a file of posts.
    vectors, language : a named set or a file of word vectors, and the words' language.
    composer, seed : the composer's form (`snapping`, `cnn` or `lstm`), and its training's seed.
    top : the number of words to list in each row.
    text_column, label_column, encoding : how to read `input`, as in `read_posts`.
    """
    from offenseval.data.posts import iter_posts
    from offenseval.languages import language_of, require_suited_vectors
    from offenseval.neural.unknown import neighbours, unknown_words
    from offenseval_features.composer.known import KnownWords
    from offenseval_features.text.posts import as_texts

    asked = as_texts(words)
    if bool(asked) == (input is not None):
        raise InputError("Give either words or --input FILE, as in: offenseval compose w0m3n")
    if input is None:
        require_suited_vectors("compose", vectors, language_of([], language), "--vectors")
        return neighbours(asked, KnownWords(str(vectors), composer, seed), top)
    chunks = iter_posts(
        input, text_column=text_column, label_column=label_column, encoding=encoding
    )
    first = next(chunks)  # a faulty file is refused before the vectors are downloaded
    require_suited_vectors("compose", vectors, language_of(first["text"], language), "--vectors")
    return unknown_words(chain([first], chunks), KnownWords(str(vectors), composer, seed), top)


@command(example="offenseval compose w0m3n stupidfool\noffenseval compose --input posts.csv")
@click.argument("words", nargs=-1)
@click.option("--input", type=options.FILE, help="Count the unknown words of these posts instead.")
@options.vectors
@options.language
@click.option(
    "--composer",
    type=click.Choice(["snapping", "cnn", "lstm"]),
    default="snapping",
    help="cnn and lstm are the paper's; snapping also learns disguises.",
)
@click.option("--top", type=click.IntRange(min=1), default=5, help="Words to list in each row.")
@options.text_column
@options.label_column
@options.seed
@options.jobs
@options.form
def main(form: str, **arguments: Any) -> None:
    """List each word's nearest known words: Table 6 of Mishra et al. (2018).

    A word that the vectors lack gets a vector composed from its characters. The default
    composer comes with the package, and any other is trained on first use and cached.
    """
    table = run(**arguments)
    if form != "table":
        show(table, form)
    elif arguments["input"]:
        show(table, title="Distinct words that the vectors lack")
    else:
        show(_readable(table), caption="† The vectors lack this word, so its vector is composed.")


def _readable(table: "pd.DataFrame") -> "pd.DataFrame":
    words = table["word"] + table["composed"].map({True: " †", False: ""})
    listed = table["neighbour"].fillna("(no letter that the composer can read)")
    rows = (table["rank"].fillna(1) == 1).cumsum()
    by_word = table.assign(word=words, nearest=listed).groupby(rows)
    return by_word.agg({"word": "first", "nearest": ", ".join})


if __name__ == "__main__":
    main()
