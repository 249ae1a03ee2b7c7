"""The table of the paper's methods, and the settings that they share."""

from dataclasses import dataclass

from offenseval_features.exceptions import InputError

OWN_POSTS = "posts"  # as `vectors`: word2vec, trained on the posts that a method trains on


@dataclass(frozen=True)
class Method:
    """The parts that a method is made of."""

    summary: str  # "hs", the GRU's last state, or "ws", the normalised sum of the embeddings
    ngrams: bool = False  # whether character n-grams join the summary
    composer: str | None = None  # the form of composer that gives vectors to unseen words
    characters: bool = False  # whether the embeddings come from characters, not from a table

    @property
    def boosted(self) -> bool:
        """Whether LightGBM classifies, and not the network's own softmax layer."""
        return self.summary == "ws" or self.ngrams


def _variants(summary: str) -> dict[str, Method]:
    return {
        summary: Method(summary),
        f"char-{summary}": Method(summary, characters=True),
        f"{summary}+cng": Method(summary, ngrams=True),
        f"augmented-{summary}+cng": Method(summary, ngrams=True, composer="cnn"),
        f"augmented-{summary}+cng:lstm": Method(summary, ngrams=True, composer="lstm"),
        f"context-{summary}+cng": Method(summary, ngrams=True, composer="context"),
    }


METHODS = {**_variants("hs"), **_variants("ws")}


def find_method(name: str) -> Method:
    """Return the method of that name."""
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]


@dataclass(frozen=True)
class Settings:
    """How the methods train. The sizes of the networks are those of the paper's section 5.1."""

    vectors: str = "glove"  # what the embeddings start from: a named set, a file, or OWN_POSTS
    longest_ngram: int = 4  # the paper has 4 for Twitter and 5 for Wikipedia
    max_words: int = 150  # the networks read no further into a post
    gru_units: int = 128
    composer_units: int = 256
    char_units: int = 128  # the biLSTM of the CHAR methods, whose size the paper does not give
    composer_steps: int = 600
    max_epochs: int = 20
    max_trees: int = 1_000
    seed: int = 0
    language: str | None = None  # a code such as da; by default, English if the posts look like it
