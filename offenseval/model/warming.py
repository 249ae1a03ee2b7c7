"""Get scoring ready ahead of the first post."""

from pathlib import Path

from offenseval.model.english import load
from offenseval.model.scoring import Model
from offenseval.model.verdicts import analyze, mask
from offenseval_features.text.compiling import compiled_only

# Harmless and offensive, so that every scorer and head gets a post.
POSTS = ["Have a nice day", "you f**king 1d10t, I will kill you"]


def warm_up(model: Model | str | Path | None = None) -> None:
    """Load a model, and compile the loops that score with it.

    The machine code is kept on disk, so run this when you build an image: its processes then need
    no compiler. Run it as a server starts, before any fork, for full speed from the first post.

    Parameters
    ----------
    model : a model or its path, in place of the shipped one.
    """
    model = model if isinstance(model, Model) else load(model)
    with compiled_only():
        model.tokeniser.lexicon.find(POSTS)  # as word lists do
        model.table.scores_of(POSTS)
        for posts in (POSTS, POSTS[1:]):
            analyze(posts, model)
            model.fast.predict(posts)
            if model.positive is not None:
                mask(posts, model)
        model.explain(POSTS[1])
