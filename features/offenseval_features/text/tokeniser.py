"""The tokeniser that training and scoring share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offenseval_features.forks import cached_property
from offenseval_features.text.buffers import Reader, workspace
from offenseval_features.text.characters import character_table, is_valid, language_code, pack
from offenseval_features.text.keys import MAX_VALUE, Integers, code_points, find, gather, key_of
from offenseval_features.text.keywords import keyword_index
from offenseval_features.text.lexicon import COST_STEPS, Lexicon
from offenseval_features.text.resolve import read_posts
from offenseval_features.text.scan import CUT, KEY, MAX_WORD, SIZE, WORD

ARRAYS = ("characters", "lexicon", "costs", "starred")  # that `export` returns
BATCH_CHARACTERS = 250_000  # which bounds the size of the buffers
MIN_STARRED = 3  # uses behind stars that make a word a favourite for them
# Where nearly every English word is known, an unknown one with a capital is a name, and the rude
# letters that it may hold mean nothing.
WIDE_VOCABULARY = 100_000
RARE_COST, EVERYDAY_COST, FUNCTION_WORD_COST = 13.0, 10.25, 7.5  # nats
UNKNOWN_NAME, UNKNOWN_NAME_COST = "@name", 12.0


class Batch(NamedTuple):
    """The kernel's output, which is valid until this thread reads again."""

    tokens: Integers  # with the columns of `scan`
    offsets: Integers
    chars: Integers


@dataclass(frozen=True, eq=False)
class Tokens:
    """Tokenised posts: post i is `words[j] for j in ids[offsets[i] : offsets[i + 1]]`."""

    words: list[str]
    ids: Integers
    offsets: Integers

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def counts(self) -> Integers:
        """Return how often each word occurs."""
        return np.bincount(self.ids, minlength=len(self.words))

    def every(self, step: int) -> "Tokens":
        """Return the first of each `step` posts."""
        sizes = np.diff(self.offsets)
        kept = np.repeat(np.arange(len(self)) % step == 0, sizes)
        used, ids = np.unique(self.ids[kept], return_inverse=True)
        words = [self.words[word] for word in used.tolist()]
        return Tokens(words, ids, np.append(0, np.cumsum(sizes[::step])))

    def neighbours(self, numbers: Integers) -> tuple[Integers, Integers, Integers]:
        """Return the `numbers` of neighbouring words that both have one, and each pair's post."""
        sequence = numbers[self.ids]
        posts = np.repeat(np.arange(len(self)), np.diff(self.offsets))
        paired = (posts[1:] == posts[:-1]) & (sequence[1:] >= 0) & (sequence[:-1] >= 0)
        return sequence[:-1][paired], sequence[1:][paired], posts[1:][paired]

    def lists(self) -> list[list[str]]:
        """Return each post's words."""
        flat = np.array(self.words, dtype=object)[self.ids].tolist()
        return [flat[start:stop] for start, stop in pairwise(self.offsets.tolist())]


@dataclass(frozen=True, eq=False)
class Tokeniser:
    """Normalise posts and cut them into words. With a lexicon, it also undoes disguises.

    >>> tokeniser = Tokeniser.learn(["you are an idiot", "an idiot, you are"])
    >>> tokeniser.read(["@jo YOU are an 1d10t!", "an i d i o t"]).lists()
    [['@user', 'you', 'are', 'an', 'idiot'], ['an', 'idiot']]
    """

    table: Integers
    lexicon: Lexicon = field(default_factory=Lexicon)

    @classmethod
    def learn(
        cls, texts: Sequence[str], language: str = "en", vocabulary: Sequence[str] = ()
    ) -> "Tokeniser":
        """Learn a lexicon from `texts`, widened by a `vocabulary` in order of frequency."""
        plain = plain_tokeniser(language)
        tokens = plain.read(texts)
        counts = tokens.counts()
        # Each normal form, with the commonest of its spellings in the vocabulary.
        spellings: dict[str, str] = {}
        for word, spelling in zip(plain.spell(vocabulary), vocabulary, strict=True):
            spellings.setdefault(word, spelling)
        spellings.pop("", None)
        learnt = cls(plain.table, Lexicon.learn(tokens.words, counts, list(spellings)))
        if language_code(language) == "en" and len(spellings) >= WIDE_VOCABULARY:
            lexicon = learnt._without_disguises(spellings)
            learnt = cls(plain.table, lexicon.including([UNKNOWN_NAME], UNKNOWN_NAME_COST))
        learnt._learn_starred(tokens, counts)
        return learnt

    def _without_disguises(self, spellings: Mapping[str, str]) -> Lexicon:
        """Drop the rare words that are everyday ones misspelt or run together.

        A wide vocabulary holds many, and only an unknown word is respelt. A compound of two
        content words stays, since its meaning may be its own, as with "foolproof".
        """
        lexicon = self.lexicon
        is_rare = lexicon.costs > RARE_COST * COST_STEPS
        rare, common = np.flatnonzero(is_rare), lexicon.only(~is_rare)
        words = [lexicon.words[number] for number in rare.tolist()]
        parts = Tokeniser(self.table, common).read([spellings.get(word, word) for word in words])
        costs = np.append(common.costs / COST_STEPS, np.inf)[common.find(parts.words)]
        sizes = np.diff(parts.offsets)
        found = np.diff(np.append(0, np.cumsum(costs[parts.ids] < EVERYDAY_COST))[parts.offsets])
        kept = np.ones(len(lexicon), bool)
        for row in np.flatnonzero((found == sizes) & (sizes > 0)).tolist():
            ids = parts.ids[parts.offsets[row] : parts.offsets[row + 1]]
            word, first = words[row], parts.words[ids[0]]
            phrase = costs[ids].min() < FUNCTION_WORD_COST
            # With a letter added, a word is too often another real one, as "asus" is.
            # The same holds for a dropped letter, which `respell_rare` judges within each post.
            misspelt = word[0] == first[0] and set(word) == set(first) and len(word) >= len(first)
            kept[rare[row]] = not (misspelt if len(ids) == 1 else phrase or len(ids) > 2)
        return lexicon.only(kept)

    def _learn_starred(self, tokens: Tokens, counts: Integers) -> None:
        """Favour the words that these posts most often write with a star or two.

        This changes a new tokeniser in place, so that its other indexes are built only once.
        """
        starred = {
            word: count
            for word, count in zip(tokens.words, counts.tolist(), strict=True)
            if "*" in word.strip("*") and 2 * word.count("*") < len(word)
        }
        guessed = self.lexicon.find(self.spell(list(starred)))
        uses = np.bincount(guessed + 1, list(starred.values()))[1:]
        favourites = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses >= MIN_STARRED)]
        vars(self.lexicon)["starred"], guesses = favourites.astype(np.int32), self._reader.guesses
        chained = guesses.members, guesses.letters, guesses.bounds, guesses.following
        guesses.star_families[:] = self.lexicon.star_families(*chained)

    def read(self, texts: Sequence[str]) -> Tokens:
        """Tokenise posts."""
        numbers: dict[str, int] = {}
        ids, sizes = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
        for part in batches(texts, 5 * BATCH_CHARACTERS):
            tokens, offsets, chars = self.read_batch(part)
            known = tokens[:, WORD]
            identities = np.where(known >= 0, -1 - known, tokens[:, KEY])
            distinct, inverse = np.unique(identities, return_inverse=True)
            examples = np.empty(len(distinct), np.int64)
            examples[inverse] = np.arange(len(tokens))
            words = self.words_of(Batch(tokens[examples], offsets, chars))
            renumbered = [numbers.setdefault(word, len(numbers)) for word in words]
            ids.append(np.array(renumbered, np.int32)[inverse])
            sizes.append(np.diff(offsets))
        return Tokens(list(numbers), np.concatenate(ids), np.cumsum(np.concatenate(sizes)))

    def words_of(self, batch: Batch) -> list[str]:
        """Return the word of each of a batch's tokens."""
        numbers = batch.tokens[:, WORD]
        unknown = batch.tokens[numbers < 0]
        spelt = iter(gather(batch.chars, unknown[:, CUT], unknown[:, SIZE]))
        known = self.lexicon.words
        return [next(spelt) if number < 0 else known[number] for number in numbers.tolist()]

    def spell(self, words: Sequence[str]) -> list[str]:
        """Return each word's normal form, or "" where it is not one token."""
        tokens = self.read(words)
        single = np.diff(tokens.offsets) == 1
        ids = np.full(len(words), -1)
        ids[single] = tokens.ids[tokens.offsets[:-1][single]]
        spelt: list[str] = np.array([*tokens.words, ""], dtype=object)[ids].tolist()
        return spelt

    def read_batch(self, texts: Sequence[str]) -> Batch:
        """Run the kernel on a few posts. Spans count from the start of the first."""
        text, bounds = code_points("".join(texts)), bounds_of(texts)
        space, offsets = workspace(len(text)), np.empty(len(bounds), np.int64)
        count = read_posts(len(text), text, bounds, self._reader, space, offsets)
        return Batch(space.tokens[:count], offsets, space.chars)

    @cached_property
    def _reader(self) -> Reader:
        lexicon = self.lexicon
        name = find(lexicon.index.data, key_of(UNKNOWN_NAME))
        guesses = lexicon.guesses(self.table)
        vars(lexicon).pop("strings", None)  # it is large, and only the indexes needed it
        return Reader(self.table, lexicon.index, keyword_index(), guesses, len(lexicon) > 0, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokeniser, (self.table, self.lexicon)

    def export(self) -> dict[str, NDArray[Any]]:
        """Return the rules and the lexicon as plain arrays."""
        lexicon = self.lexicon
        lines = np.frombuffer(lexicon.lines.encode(), np.uint8)
        arrays = pack(self.table), lines, lexicon.costs, lexicon.starred
        return dict(zip(ARRAYS, arrays, strict=True))

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> "Tokeniser":
        """Undo `export`."""
        characters, lines, costs, starred = (arrays[name] for name in ARRAYS)
        table = pack(characters.astype(np.int64, casting="equiv"))
        lexicon = Lexicon(lines.tobytes().decode(), costs, starred)
        # The kernels check no bounds.
        sizes = lexicon.strings.sizes()
        if not (
            is_valid(table)
            and lexicon.costs.dtype == np.uint8
            and lexicon.costs.shape == sizes.shape
            and len(sizes) <= MAX_VALUE
            and np.all((sizes > 0) & (sizes <= 2 * MAX_WORD))
            and lexicon.starred.dtype == np.int32
            and np.all((lexicon.starred >= 0) & (lexicon.starred < len(sizes)))
        ):
            raise ValueError("the tokeniser's arrays do not fit together")
        return cls(table, lexicon)


@cache
def plain_tokeniser(language: str = "en") -> Tokeniser:
    """Return the tokeniser that leaves disguised spellings as they are."""
    return Tokeniser(character_table(language_code(language)))


def bounds_of(texts: Sequence[str]) -> Integers:
    """Return where each post starts when they are joined, and where the last one ends."""
    if len(texts) == 1:
        return np.array([0, len(texts[0])], np.int64)
    return np.fromiter(chain([0], map(len, texts)), np.int64, len(texts) + 1).cumsum()


def batches(texts: Sequence[str], characters: int = BATCH_CHARACTERS) -> Iterator[Sequence[str]]:
    """Cut posts into runs of about so many characters."""
    if sum(map(len, texts)) < characters:
        yield texts
        return
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    cuts = np.flatnonzero(np.diff(ends // characters)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(texts)]):
        yield texts[start:stop]
