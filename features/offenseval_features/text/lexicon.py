"""The words that a tokeniser knows, with how common each is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval_features.forks import cached_property
from offenseval_features.text.characters import CODE, LETTER, READING_SHIFT, TABLE_SIZE
from offenseval_features.text.compiling import KEY_MASK, multiply_add
from offenseval_features.text.keys import (
    MULTIPLIER,
    Booleans,
    Integers,
    Strings,
    as_lines,
    build_index,
    build_sieve,
    extend,
    find_all,
    from_lines,
    pick,
)
from offenseval_features.text.respell import (
    BY_FIRST,
    BY_LAST,
    CONSONANTS,
    EVERYDAY,
    MAX_COST_OF_SLIP,
    SKELETON,
    VOWELS,
    Guesses,
    neighbouring_keys,
    skeleton_of,
)
from offenseval_features.text.respell import COST_STEPS as COST_STEPS
from offenseval_features.text.scan import MAX_WORD

COMMON_WORDS = 40_000  # only the commonest words are guessed behind a disguise
VOWELLESS_WORDS = 12_000  # and fewer still from their consonants alone
MAX_WORDS = 1_000_000
MIN_COUNT = 2
VOCABULARY_SHARE = 0.3  # of a word's frequency, the part that comes from its rank among the vectors
ZIPF = 0.08  # the frequency of the commonest word


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Words, each with its cost: the negative logarithm of its frequency.

    `starred` lists the words that people hide behind stars, which are tried first for "s***".
    """

    lines: str = ""
    costs: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))
    starred: Integers = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def learn(cls, words: Sequence[str], counts: Integers, vocabulary: Sequence[str]) -> "Lexicon":
        """Keep the words seen twice or more, and a wider `vocabulary` that is in order of rank."""
        share = VOCABULARY_SHARE if vocabulary else 0
        frequency = {word: share * ZIPF / rank for rank, word in enumerate(vocabulary, 1)}
        # A small set of posts overstates how common its words are.
        per_use = (1 - share) / (int(counts.sum()) + 100_000)
        for word, count in zip(words, counts.tolist(), strict=True):
            if count >= MIN_COUNT or word in frequency:
                frequency[word] = frequency.get(word, 0) + (count - 0.9) * per_use
        costs = np.rint(-COST_STEPS * np.log(np.array(list(frequency.values()))))
        kept = sorted(zip(costs.tolist(), frequency, strict=True))[:MAX_WORDS]
        return cls(as_lines([w for _, w in kept]), np.array([c for c, _ in kept], np.uint8))

    def including(self, words: Sequence[str], cost: float) -> "Lexicon":
        """Return a lexicon in which `words` cost no more than this. New ones go at the end."""
        words = list(dict.fromkeys(words))
        numbers, steps = self.find(words), round(cost * COST_STEPS)
        new = [word for word, number in zip(words, numbers, strict=True) if number < 0]
        costs = np.append(self.costs, np.full(len(new), steps, np.uint8))
        costs[numbers[numbers >= 0]] = costs[numbers[numbers >= 0]].clip(max=steps)
        return Lexicon(self.lines + as_lines(new), costs, self.starred)

    def only(self, kept: Booleans) -> "Lexicon":
        """Return the words that a mask keeps."""
        return Lexicon(as_lines(list(compress(self.words, kept.tolist()))), self.costs[kept])

    def __len__(self) -> int:
        return len(self.costs)

    @cached_property
    def words(self) -> list[str]:
        """The words themselves."""
        return from_lines(self.lines)

    @cached_property
    def strings(self) -> Strings:
        """The words as arrays."""
        return Strings.parse(self.lines)

    @cached_property
    def index(self) -> Integers:
        """The table from a word's key to its number."""
        return build_index(self.strings.keys())

    def find(self, words: Sequence[str]) -> Integers:
        """Return each word's number, or -1."""
        return find_all(self.index, Strings.of(words).keys())

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.lines, self.costs, self.starred)

    def guesses(self, table: Integers) -> Guesses:
        """Index the common words that are made of letters, under the rules in `table`."""
        commonest = np.argsort(self.costs, kind="stable")[:COMMON_WORDS]
        members, words, letters = self._made_of_letters(commonest, table)
        keys, bounds = words.keys(), words.bounds
        beginnings: Any = np.concatenate([keys, *(so_far for _, so_far in words.prefix_keys())])
        beginnings = build_sieve(beginnings, len(beginnings) // 3)  # most are shared by several
        powers = np.cumprod([1] + [MULTIPLIER] * 2 * MAX_WORD) & KEY_MASK
        blanks, everyday_blanks = (
            build_sieve(_blanked_keys(words, keys[self.costs[members] < cost * COST_STEPS], powers))
            for cost in (MAX_COST_OF_SLIP, EVERYDAY)
        )
        skeletons: Any = skeleton_of(letters)
        by_skeleton = _keys_of(SKELETON, skeletons, np.diff(skeletons, prepend=0) != 0, bounds)
        following = np.full((BY_LAST + 1, len(members)), -1, np.int32)
        return Guesses(
            np.array(self.costs),  # a writable copy: numba tells read-only arrays apart
            self.index,
            float(self.costs[commonest].max(initial=0)) / COST_STEPS,
            beginnings,
            build_sieve(np.append(keys, by_skeleton)),
            powers,
            _families(letters, by_skeleton, bounds, following),
            self.star_families(members, letters, bounds, following),
            following,
            members,
            letters,
            bounds,
            blanks,
            everyday_blanks,
            neighbouring_keys(),
        )

    def _made_of_letters(self, numbers: Integers, table: Integers) -> tuple[Integers, Strings, Any]:
        """Return those of some words that may be guessed: their numbers, spellings and readings."""
        starts = self.strings.bounds[numbers]
        codes, bounds = pick(self.strings.codes, starts, self.strings.sizes()[numbers])
        entries, sizes = table[np.minimum(codes, TABLE_SIZE - 1)], np.diff(bounds)
        # Each word has one line feed. A letter three times running marks a stretched spelling.
        flaws = entries & LETTER == 0
        flaws[2:] |= (codes[2:] == codes[1:-1]) & (codes[2:] == codes[:-2])
        sound = np.add.reduceat(flaws, bounds[:-1], dtype=np.int32) == 1
        kept = sound.repeat(sizes)
        words = Strings(codes[kept], np.append(0, np.cumsum(sizes[sound])))
        return numbers[sound], words, (entries >> READING_SHIFT & CODE).astype(np.int32)[kept]

    def star_families(
        self, members: Integers, letters: Integers, bounds: Integers, following: Integers
    ) -> Integers:
        """Chain the members that share a length and a first or last letter, `starred` ones first.

        The arguments are fields of `Guesses`. Write `following`, and return the chains' index.
        """
        favour = np.full(len(self), len(self.starred))
        favour[self.starred] = np.arange(len(self.starred))
        order, sizes = np.argsort(favour[members], kind="stable"), np.diff(bounds) - 1
        chains = []
        for kind, places in ((BY_FIRST, bounds[:-1]), (BY_LAST, bounds[1:] - 2)):
            anchors: Any = letters[places]
            keys = extend(extend(kind, 0) + sizes, skeleton_of(anchors))
            chains.append(_chain(keys, order, following[kind]))
        return build_index(*map(np.concatenate, zip(*chains, strict=True)))


def _families(
    letters: Integers, by_skeleton: Integers, bounds: Integers, following: Integers
) -> Integers:
    """Chain the members that share a skeleton, and index them by that and by their consonants."""
    in_order = np.arange(len(by_skeleton))
    keys, heads = _chain(by_skeleton, in_order, following[SKELETON])
    # Of the words with the same consonants only the commonest is guessed: they need no chain.
    few = bounds[: VOWELLESS_WORDS + 1]
    consonants = ~np.isin(letters[: few[-1]], VOWELS)
    consonants[few[:-1]] = True
    keys = np.append(keys, _keys_of(CONSONANTS, letters, consonants, few))
    return build_index(keys, np.append(heads, in_order[:VOWELLESS_WORDS]))


def _chain(keys: Integers, order: Integers, following: Integers) -> tuple[Integers, Integers]:
    """Link each member to the next in `order` with its key. Return each key and its first."""
    order = order[np.argsort(keys[order], kind="stable")]
    is_head = np.diff(keys[order], prepend=-1) != 0
    following[order] = np.where(np.roll(is_head, -1), -1, np.roll(order, -1))
    return keys[order[is_head]], order[is_head]


def _keys_of(seed: int, letters: Integers, counted: Booleans, bounds: Integers) -> Integers:
    """Return each word's key, made from a seed and those of its letters that are `counted`."""
    places = np.flatnonzero(counted)  # which include each word's end
    return Strings(letters[places], places.searchsorted(bounds)).keys(seed)


def _blanked_keys(words: Strings, keys: Integers, powers: Integers) -> Integers:
    """Return the keys of the first words, which have `keys`, with each letter in turn set to 0."""
    bounds = words.bounds[: len(keys) + 1]
    owners = np.repeat(np.arange(len(keys)), np.diff(bounds))
    to_end = bounds[1:][owners] - np.arange(len(owners)) - 2  # -1 at a line feed
    letters = words.codes[: len(owners)]
    blanked: Integers = multiply_add(-letters, powers[to_end], keys[owners])
    return blanked[to_end >= 0]
