"""The sets of feature groups that the studies name, such as `embeddings` and `all`."""

from collections.abc import Iterable
from dataclasses import dataclass

EMBEDDINGS = ("glove", "word2vec")
LINGUISTIC = ("entities", "pos", "lexical", "dependency")  # in the order of the paper's Table 2
PAPER_GROUPS = (*EMBEDDINGS, *LINGUISTIC)
NGRAMS = ("words", "chars")

Groups = tuple[str, ...]


def as_groups(names: Iterable[str]) -> Groups:
    """Return a list of names, or one string of them with commas, as a tuple."""
    return tuple(names.split(",") if isinstance(names, str) else names)


@dataclass(frozen=True)
class DefaultGroups:
    """The groups that suit some posts. The defaults are those of English.

    Parameters
    ----------
    base : what the other groups are added to.
    embeddings : the groups of word vectors that the language has.
    linguistic : those of the paper's linguistic groups that it has.
    further : what `ablate` adds beyond the paper.
    """

    base: Groups = EMBEDDINGS
    embeddings: Groups = EMBEDDINGS
    linguistic: Groups = LINGUISTIC
    further: Groups = ("chars", "words", "emoji", "composer", "context")

    @property
    def paper(self) -> Groups:
        """The paper's groups, or what takes their place in another language."""
        return self.base + self.linguistic

    def expand(self, names: Iterable[str]) -> Groups:
        """Return each named group once, with `embeddings` and `all` spelt out.

        >>> DefaultGroups().expand(["emoji", "embeddings", "glove"])
        ('emoji', 'glove', 'word2vec')
        """
        # With no vectors for the language, the English ones are named, and are then refused.
        sets = {"embeddings": self.embeddings or EMBEDDINGS, "all": self.paper}
        named = (group for name in as_groups(names) for group in sets.get(name, (name,)))
        return tuple(dict.fromkeys(named))

    def name(self, groups: Groups) -> str:
        """Return the name of a set of groups in a table."""
        joined = " + ".join(groups)
        if not self.embeddings:
            return joined
        return f" {joined} ".replace(f" {' + '.join(self.embeddings)} ", " embeddings ").strip()
