"""The `paper-lexical` group: `lexical` as the code of the 2020 paper computes it."""

import re

import numpy as np

from offenseval_features.exceptions import InputError
from offenseval_features.group import Matrix
from offenseval_features.groups.lexical import COLUMNS
from offenseval_features.groups.parsed import ParseGroup
from offenseval_features.groups.tfidf import count_terms
from offenseval_features.parsing.parse_cache import parse
from offenseval_features.parsing.parser import labels, pieces_of

PUNCTUATION = frozenset("!.,:?")
SUBSTITUTION = re.compile(r"[A-Za-z]+[*&^$?!][A-Za-z]*")  # one symbol, and never a digit
HANDLE = "@USER"
INTERJECTION = "UH"


class PaperLexical(ParseGroup):
    """The six lexical features over spaCy's English tokens, and the share of interjections.

    The paper does not list that share, but its ablation script counts it among these features.
    """

    def __init__(self, scale: bool = False, language: str = "en") -> None:
        super().__init__(scale, language)

    def _fit(self, texts: list[str]) -> None:
        if self.language != "en":
            raise InputError("The group paper-lexical reads English. Use lexical in its place.")

    def _transform(self, texts: list[str]) -> Matrix:
        import spacy

        tokenise = spacy.blank("en").tokenizer
        posts = ([t.text for piece in pieces_of(text) for t in tokenise(piece)] for text in texts)
        block = np.reshape([_measure(tokens) for tokens in posts], (-1, len(COLUMNS)))
        parsed, tags = parse(texts), labels().tag
        counts = count_terms(parsed.tokens["tag"], parsed.starts, len(tags))
        interjections = counts[:, tags.index(INTERJECTION)].toarray().ravel()
        return np.column_stack([block, interjections / np.maximum(np.diff(parsed.starts), 1)])

    def _columns(self) -> tuple[str, ...]:
        return *COLUMNS, "interjection_share"


def _measure(tokens: list[str]) -> list[float]:
    if not tokens:
        return [0] * len(COLUMNS)
    return [
        sum(token in PUNCTUATION for token in tokens) / len(tokens),
        sum(map(len, tokens)) / len(tokens),
        len(tokens),
        sum(bool(SUBSTITUTION.fullmatch(token)) for token in tokens),
        tokens[0] == HANDLE,
        tokens[-1] == HANDLE,
    ]
