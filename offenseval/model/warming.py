"""Get scoring ready ahead of the first post."""

from offenseval.model.routing import Router
from offenseval.model.second_opinion import load_identifier
from offenseval.model.verdicts import Chosen, analyze, mask
from offenseval_features.text.compiling import compiled_only

# Harmless and offensive, so that every scorer and head gets a post.
POSTS = ["Have a nice day", "you f**king 1d10t, I will kill you"]
FOREIGN = ["Guten Morgen, ihr Lieben", "Bonjour tout le monde"]  # with a model, and without


def warm_up(model: Chosen = None) -> None:
    """Load a model, and compile the loops that score with it.

    The machine code is kept on disk, so run this when you build an image: its processes then need
    no compiler. Run it as a server starts, before any fork, for full speed from the first post.

    Parameters
    ----------
    model : a model or its path, in place of the shipped ones. Without one, it loads every
        language's model, and all that tells languages apart.
    """
    router = Router.of(model)
    model = router.model
    with compiled_only():
        model.tokeniser.lexicon.find(POSTS)  # as word lists do
        model.table.scores_of(POSTS)
        for posts in (POSTS + FOREIGN, POSTS[1:]):
            analyze(posts, router)
            model.fast.predict(posts)
            if model.positive is not None:
                mask(posts, router)
        router.explain(POSTS[1])
        for language in router.languages:
            analyze(POSTS, router.speaking(language))
    if len(router.languages) > 1:
        load_identifier()
