"""Two steps of spaCy's pipeline, done for many posts at once.

spaCy's attribute ruler and entity recogniser test every rule and move at every token, which is
half of the time of a parse. These apply the same rules and weights as array operations. The tests
hold them to spaCy's own output.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from spacy.tokens import Doc

# Each attribute of the posts' tokens, end to end, as `Doc.to_array` codes it.
Columns = Mapping[str, NDArray[np.uint64]]

RULED = ("TAG", "DEP", "POS")
BATCH = 32  # posts; their activations then fit in the processor's cache


class Rules:
    """The attribute ruler's rules that set tags and relations. A later rule overrides."""

    def __init__(self, ruler: Any) -> None:
        def code(value: str | bool) -> int:
            return int(ruler.vocab.strings[value] if isinstance(value, str) else value)

        self.rules = []
        for rule in ruler.patterns:
            settings = {name: code(rule["attrs"][name]) for name in RULED if name in rule["attrs"]}
            for pattern in rule["patterns"] if settings else ():
                tests = []
                for place, token in enumerate(pattern):
                    for name, test in token.items():
                        ((kind, values),) = (
                            test if isinstance(test, dict) else {"IN": [test]}
                        ).items()
                        codes = np.array(list(map(code, values)), np.uint64)
                        negated = {"IN": False, "NOT_IN": True}[kind]
                        tests.append((place - rule["index"], name, codes, negated))
                self.rules.append((tests, settings))

    def apply(self, columns: Columns, post: NDArray[np.intp]) -> Columns:
        """Return the `RULED` attributes. `post` is the number of each token's post."""
        ruled = {name: columns[name].copy() for name in RULED}
        for tests, settings in self.rules:
            places = np.arange(len(post))
            for offset, name, codes, negated in tests:
                if offset:
                    places = places[(places + offset >= 0) & (places + offset < len(post))]
                    places = places[post[places + offset] == post[places]]
                found = (columns[name][places + offset] == codes[:, None]).any(axis=0)
                places = places[found != negated]
            for name, value in settings.items():
                ruled[name][places] = value
        return ruled


class Recogniser:
    """The entity recogniser's greedy move at each token: Begin, In, Last, Unit or Out."""

    def __init__(self, ner: Any, types: Sequence[str]) -> None:
        self.encoder, self.lower, self.upper = map(ner.model.get_ref, ("tok2vec", "lower", "upper"))
        names = [ner.moves.get_class_name(move) for move in range(ner.moves.n_moves)]
        kinds = np.array([name[0] for name in names])
        self.types = np.array([types.index(name[2:]) for name in names])  # 0 is no type
        self.starts = np.isin(kinds, ["B", "U"]) & (self.types > 0)
        self.stays_open = np.isin(kinds, ["B", "I"])
        allowed = np.isin(kinds, ["I", "L"]) & (self.types == np.arange(len(types))[:, None])
        allowed[0] = self.starts | (kinds == "O")
        # Indexed by the open entity's type, whether at a space, whether at a sentence's end, move.
        self.penalties = np.tile(np.where(allowed, 0, -np.inf)[:, None, None], (1, 2, 2, 1))
        self.penalties[:, 1, :, self.starts] = -np.inf
        self.penalties[:, :, 1, self.stays_open] = -np.inf

    def find(self, docs: Sequence["Doc"], columns: Columns) -> NDArray[np.uint8]:
        """Return, for each token, the type of the entity that it begins, or 0."""
        batches = (docs[start : start + BATCH] for start in range(0, len(docs), BATCH))
        # Row 1 + i is token i as the current, the entity's first or the previous token; 0 is none.
        roles = self.lower.predict(np.concatenate([self.encoder.predict(own) for own in batches]))
        bias = self.lower.get_param("b")
        lengths = np.array([len(doc) for doc in docs])
        ends = lengths.cumsum()
        closes = np.roll(columns["SENT_START"] == 1, -1).astype(np.intp)
        closes[ends - 1] = 1
        spaces = columns["IS_SPACE"].astype(np.intp)

        entities = np.zeros(ends[-1], np.uint8)
        order = np.argsort(-lengths)  # the posts that are not yet done then come first
        offsets, lengths = (ends - lengths)[order], lengths[order]
        first, open_type = np.zeros((2, len(docs)), np.intp)
        for step in range(lengths[0]):
            left = np.count_nonzero(lengths > step)
            tokens, first, open_type = offsets[:left] + step, first[:left], open_type[:left]
            is_open = open_type > 0
            pieces = roles[tokens + 1, 0] + roles[(first + 1) * is_open, 1]
            pieces += roles[tokens * is_open, 2] + bias
            scores = self.upper.predict(np.maximum.reduce(list(pieces.transpose(2, 0, 1))))
            moves = (scores + self.penalties[open_type, spaces[tokens], closes[tokens]]).argmax(1)
            entities[tokens] = self.types[moves] * self.starts[moves]
            first = np.where(is_open, first, tokens)
            open_type = self.types[moves] * self.stays_open[moves]
        return entities
