"""Guess the word behind a disguised spelling.

Each guess has a cost in nats: the word's negative log-frequency plus a price for the disguise.
The functions read the spelling from `plain`, in which look-alikes are replaced by letters.
"""

from typing import NamedTuple

import numpy as np

from offenseval_features.text.characters import STAR, STROKE
from offenseval_features.text.compiling import INDEX, Buffer, inline, multiply_add, step
from offenseval_features.text.keys import extend, find, may_hold

COST_STEPS = 8  # costs are stored in eighths of a nat
NEVER = 1e6
# The kinds of family, and the seeds of their keys. A family's words share a skeleton, or a length
# and a first or last letter, or their consonants.
SKELETON, BY_FIRST, BY_LAST, CONSONANTS = 1, 2, 3, 4

STRETCH = 4.5
STRETCH_OF_DOUBLE = 2.0
ONE_REPEAT = 2.0  # "assk" is less surely stretched than "assssk"
FURTHER_STRETCH = 1.5  # whoever doubles one letter may well double the next
SIMILAR_LETTER = 5.0
SWAP = 6.0
ADDED_LETTER = 7.5
DROPPED_LETTER = 6.0
KEY_BESIDE, KEY_ABOVE = 7.25, 9.0  # a neighbouring key in the same row, and in another
NO_VOWELS = 4.5
MAX_COST_OF_SLIP = 12.5  # of a word that is guessed behind a dropped letter or a wrong key
EVERYDAY = 9.5
KNOWN = 14.5  # the most that a word of the lexicon counts for as typed
UNKNOWN = 10.0
UNKNOWN_PER_LETTER = 2.0

LETTER_A, LETTER_I, LETTER_L, LETTER_U, LETTER_V, LETTER_Z = map(ord, "ailuvz")
KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
VOWELS = tuple(map(ord, "aeiou"))


class Guesses(NamedTuple):
    """The lexicon's common words, indexed for the look-ups below."""

    costs: Buffer  # of every word of the lexicon
    known: Buffer  # key -> word of the lexicon
    max_cost: float  # of a common word
    beginnings: Buffer  # a sieve of the words' beginnings
    wholes: Buffer  # a sieve of the words and their skeletons, which spares most look-ups
    powers: Buffer  # of the keys' multiplier
    families: Buffer  # key of a family -> its likeliest member
    star_families: Buffer  # the same for the kinds BY_FIRST and BY_LAST
    following: Buffer  # [kind, member] -> the next likeliest, or -1
    members: Buffer  # member -> word
    letters: Buffer  # the members' letters, each word ended by a line feed
    bounds: Buffer
    blanks: Buffer  # a sieve of the words with one letter blanked out, as in "st_pid"
    everyday_blanks: Buffer  # the same for the words that cost under EVERYDAY
    slips: Buffer  # see `neighbouring_keys`


@inline
def word_cost(costs: Buffer, word: int) -> float:
    """Return the cost of a word of the lexicon, in nats."""
    return float(costs[word & INDEX]) / COST_STEPS


@inline
def cost_as_typed(word: int, size: int, costs: Buffer) -> float:
    """Return the cost of a spelling as it stands. `word` is its number in the lexicon, or -1."""
    known = min(word_cost(costs, max(word, 0)), KNOWN)
    return known if word >= 0 else UNKNOWN + UNKNOWN_PER_LETTER * size


@inline
def skeleton_of(code: int) -> int:
    """Merge the letters that pass for each other. This also works on an array."""
    stroke = (code == LETTER_L) * (LETTER_I - LETTER_L) + (code == STROKE) * (LETTER_I - STROKE)
    return code + stroke + (code == LETTER_V) * (LETTER_U - LETTER_V)


@inline
def letter_of(code: int) -> int:
    """Read a stroke as an i."""
    return LETTER_I if code == STROKE else code


@inline
def _fits(typed: int, letter: int) -> bool:
    return typed == letter or (typed == STROKE and letter in (LETTER_I, LETTER_L))


@inline
def by_skeleton(plain: Buffer, size: int, guesses: Guesses) -> tuple[int, float]:
    """Undo digits, symbols, look-alikes and stretching: "1d10t", "fuuuck"."""
    key, previous = SKELETON, 0
    for place in range(size):
        code = skeleton_of(plain[place])
        if code != previous:
            key = extend(key, code)
        previous = code
    word, best = -1, NEVER
    member = find(guesses.families, key) if may_hold(guesses.wholes, key) else -1
    while member >= 0 and word_cost(guesses.costs, guesses.members[member]) < best:
        first, end = guesses.bounds[member], guesses.bounds[member + 1] - 1
        cost, at, repeats = word_cost(guesses.costs, guesses.members[member]), first, 0
        stretches = 0
        for place in range(size):
            typed = plain[place]
            if at < end and _fits(typed, guesses.letters[at]):
                at, repeats = at + 1, 0
            elif at > first and _fits(typed, guesses.letters[at - 1]):
                double = at > first + 1 and guesses.letters[at - 1] == guesses.letters[at - 2]
                stretches += repeats == 0
                if stretches > 1:
                    cost += FURTHER_STRETCH * (repeats == 0)
                elif repeats == 0:
                    cost += STRETCH_OF_DOUBLE if double else STRETCH + ONE_REPEAT
                elif repeats == 1 and not double:
                    cost -= ONE_REPEAT
                repeats += 1
            elif at < end and skeleton_of(typed) == skeleton_of(guesses.letters[at]):
                at, repeats, cost = at + 1, 0, cost + SIMILAR_LETTER
            else:
                cost = NEVER
        if at == end and cost < best:
            word, best = guesses.members[member], cost
        member = guesses.following[SKELETON, member]
    return word, best


@step
def by_stars(plain: Buffer, size: int, tries: int, guesses: Guesses) -> tuple[int, float]:
    """Fill in stars, one for each letter, from the likeliest `tries` words: "f**k"."""
    kind = BY_LAST if plain[0] == STAR else BY_FIRST
    anchor = skeleton_of(plain[size - 1 if kind == BY_LAST else 0])
    member = find(guesses.star_families, extend(extend(kind, size), anchor))
    while member >= 0 and tries > 0:
        first, place, tries = guesses.bounds[member], 0, tries - 1
        while place < size and (
            plain[place] == STAR or _fits(plain[place], guesses.letters[first + place])
        ):
            place += 1
        if place == size:
            return guesses.members[member], word_cost(guesses.costs, guesses.members[member])
        member = guesses.following[kind, member]
    return -1, NEVER


@inline
def may_begin_word(key: int, guesses: Guesses) -> bool:
    """Say whether a common word may begin with these letters. A few that say yes do not."""
    return may_hold(guesses.beginnings, key)


@inline
def common_word(key: int, guesses: Guesses) -> int:
    """Return the common word with this key, or -1."""
    word = find(guesses.known, key) if may_hold(guesses.wholes, key) else -1
    return word if word >= 0 and word_cost(guesses.costs, word) <= guesses.max_cost else -1


@inline
def by_edit(plain: Buffer, size: int, guesses: Guesses) -> tuple[int, float]:
    """Swap two neighbours back ("fcuk"), or drop an added letter ("fuxck")."""
    whole = 0
    for place in range(size):
        whole = extend(whole, letter_of(plain[place]))
    word, best, head = -1, NEVER, 0
    for place in range(size):
        # A key is a polynomial in its letters, so each edit is a small change to the whole.
        letter, after = letter_of(plain[place]), size - 1 - place
        longer = extend(head, letter)
        found = common_word(multiply_add(head - longer, guesses.powers[after], whole), guesses)
        if found >= 0 and word_cost(guesses.costs, found) + ADDED_LETTER < best:
            word, best = found, word_cost(guesses.costs, found) + ADDED_LETTER
        if after:
            change = guesses.powers[after] - guesses.powers[after - 1]
            key = multiply_add(letter_of(plain[place + 1]) - letter, change, whole)
            found = common_word(key, guesses)
            if found >= 0 and word_cost(guesses.costs, found) + SWAP < best:
                word, best = found, word_cost(guesses.costs, found) + SWAP
        head = longer
    return word, best


@inline
def by_consonants(plain: Buffer, size: int, guesses: Guesses) -> tuple[int, float]:
    """Put back the vowels of a word that has none after its first letter: "stpd", "idt"."""
    key = extend(CONSONANTS, plain[0])
    for place in range(1, size):
        if plain[place] in VOWELS:
            return -1, NEVER
        key = extend(key, plain[place])
    member = find(guesses.families, key)
    if member < 0:
        return -1, NEVER
    word = guesses.members[member]
    return word, word_cost(guesses.costs, word) + NO_VOWELS


@inline
def by_slip(plain: Buffer, size: int, limit: float, guesses: Guesses) -> tuple[int, float]:
    """Put back a dropped letter ("stpid"), or correct a neighbouring key ("stupud").

    Only a guess that costs under `limit` is returned.
    The first letter is taken to be right, or too many names and foreign words would be respelt.
    """
    whole = 0
    for place in range(size):
        if not LETTER_A <= plain[place] <= LETTER_Z:
            return -1, NEVER
        whole = extend(whole, plain[place])
    word, best, head = -1, limit, 0
    blanks = guesses.everyday_blanks if limit <= EVERYDAY + DROPPED_LETTER else guesses.blanks
    for place in range(1, size + 1):
        head = extend(head, plain[place - 1])
        power = guesses.powers[size - place]
        blanked = multiply_add(extend(head, 0) - head, power, whole)
        if may_hold(blanks, blanked):
            for letter in range(LETTER_A, LETTER_Z + 1):
                key = multiply_add(letter, power, blanked)
                word, best = _cheaper(word, best, key, DROPPED_LETTER, guesses)
        if place == size:
            break
        power = guesses.powers[size - place - 1]
        blanked = multiply_add(-plain[place], power, whole)
        if may_hold(blanks, blanked):
            for slip in range(guesses.slips.shape[1]):
                key = multiply_add(guesses.slips[plain[place] - LETTER_A, slip], power, blanked)
                word, best = _cheaper(
                    word, best, key, KEY_BESIDE if slip < 2 else KEY_ABOVE, guesses
                )
    return word, best if word >= 0 else NEVER


@inline
def _cheaper(word: int, best: float, key: int, price: float, guesses: Guesses) -> tuple[int, float]:
    """Return the word with this key and its cost at this price, if that beats the best so far."""
    found = common_word(key, guesses)
    if found >= 0 and word_cost(guesses.costs, found) < min(best - price, MAX_COST_OF_SLIP):
        return found, word_cost(guesses.costs, found) + price
    return word, best


def neighbouring_keys() -> Buffer:
    """Return, for each letter, the two keys beside it, then the two above and the two below."""
    keys = np.zeros((26, 6), np.int64)
    places = {(row, at): key for row, line in enumerate(KEYBOARD) for at, key in enumerate(line)}
    for (row, column), key in places.items():
        for slip, (down, right) in enumerate(((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))):
            keys[ord(key) - LETTER_A, slip] = ord(places.get((row + down, column + right), " "))
    return keys
