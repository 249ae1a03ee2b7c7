"""Guess the word behind a disguised spelling.

Each guess has a cost in nats: the word's negative log-frequency plus a price for the disguise.
The functions read the spelling from `plain`, in which each character is replaced by its guise.
"""

from typing import NamedTuple

from offenseval_features.text.characters import LETTER, STAR, STROKE
from offenseval_features.text.compiling import Buffer, inline, multiply_add, step
from offenseval_features.text.keys import extend, find, sieve_place

NEVER = 1e6
WORD_BITS = (
    4  # a byte of the sieve has so many bits for the starts of words, then as many for words
)
SKELETON, BY_FIRST, BY_LAST = 1, 2, 3  # the kinds of family, and the seeds of their keys

STRETCH = 4.5
STRETCH_OF_DOUBLE = 2.0
ONE_REPEAT = 2.0  # "assk" is less surely stretched than "assssk"
SIMILAR_LETTER = 5.0
SWAP = 6.0
ADDED_LETTER = 7.5
PER_WORD = 1.5  # for each word of several run together
SKIPPED_SIGN = 2.5
# A rare short word fits inside too many names, as "al" does in "Shital".
MAX_COST_OF_SHORT = (0.0, 7.0, 8.5, 11.25)

LETTER_I, LETTER_L, LETTER_U, LETTER_V = map(ord, "iluv")


class Guesses(NamedTuple):
    """The lexicon's common words, indexed for the look-ups below."""

    costs: Buffer  # of every word of the lexicon
    common: Buffer  # key -> word
    sieve: Buffer  # small enough for the processor's cache, it spares most look-ups
    powers: Buffer  # of the keys' multiplier
    families: Buffer  # key of a family -> its likeliest member
    following: Buffer  # [kind, member] -> the next likeliest, or -1
    members: Buffer  # member -> word
    letters: Buffer  # the members' guises, each ended by a line feed
    bounds: Buffer


@inline
def skeleton_of(code: int) -> int:
    """Merge the letters that pass for each other. This also works on an array."""
    stroke = (code == LETTER_L) * (LETTER_I - LETTER_L) + (code == STROKE) * (LETTER_I - STROKE)
    return code + stroke + (code == LETTER_V) * (LETTER_U - LETTER_V)


@inline
def _letter(code: int) -> int:
    return LETTER_I if code == STROKE else code


@inline
def _fits(typed: int, letter: int) -> bool:
    return typed == letter or (typed == STROKE and letter in (LETTER_I, LETTER_L))


@step
def by_skeleton(plain: Buffer, size: int, guesses: Guesses) -> tuple[int, float]:
    """Undo digits, symbols, look-alikes and stretching: "1d10t", "fuuuck"."""
    key, previous = SKELETON, 0
    for place in range(size):
        code = skeleton_of(plain[place])
        if code != previous:
            key = extend(key, code)
        previous = code
    word, best = -1, NEVER
    member = find(guesses.families, key)
    while member >= 0 and guesses.costs[guesses.members[member]] < best:
        first, end = guesses.bounds[member], guesses.bounds[member + 1] - 1
        cost, at, repeats = float(guesses.costs[guesses.members[member]]), first, 0
        for place in range(size):
            typed = plain[place]
            if at < end and _fits(typed, guesses.letters[at]):
                at, repeats = at + 1, 0
            elif at > first and _fits(typed, guesses.letters[at - 1]):
                double = at > first + 1 and guesses.letters[at - 1] == guesses.letters[at - 2]
                if repeats == 0:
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
    member = find(guesses.families, extend(extend(kind, size), anchor))
    while member >= 0 and tries > 0:
        first, place, tries = guesses.bounds[member], 0, tries - 1
        while place < size and (
            plain[place] == STAR or _fits(plain[place], guesses.letters[first + place])
        ):
            place += 1
        if place == size:
            return guesses.members[member], float(guesses.costs[guesses.members[member]])
        member = guesses.following[kind, member]
    return -1, NEVER


@inline
def may_begin_word(key: int, guesses: Guesses) -> bool:
    """Say whether a common word may begin with these letters. A few that say yes do not."""
    place, bit = sieve_place(key)
    return bool(guesses.sieve[place] & bit)


@inline
def common_word(key: int, guesses: Guesses) -> int:
    """Return the common word with this key, or -1."""
    place, bit = sieve_place(key)
    return find(guesses.common, key) if guesses.sieve[place] & bit << WORD_BITS else -1


@step
def by_edit(plain: Buffer, size: int, guesses: Guesses) -> tuple[int, float]:
    """Swap two neighbours back ("fcuk"), or drop an added letter ("fuxck")."""
    whole = 0
    for place in range(size):
        whole = extend(whole, _letter(plain[place]))
    word, best, head = -1, NEVER, 0
    for place in range(size):
        # A key is a polynomial in its letters, so each edit is a small change to the whole.
        letter, after = _letter(plain[place]), size - 1 - place
        longer = extend(head, letter)
        found = common_word(multiply_add(head - longer, guesses.powers[after], whole), guesses)
        if found >= 0 and guesses.costs[found] + ADDED_LETTER < best:
            word, best = found, guesses.costs[found] + ADDED_LETTER
        if after:
            change = guesses.powers[after] - guesses.powers[after - 1]
            key = multiply_add(_letter(plain[place + 1]) - letter, change, whole)
            found = common_word(key, guesses)
            if found >= 0 and guesses.costs[found] + SWAP < best:
                word, best = found, guesses.costs[found] + SWAP
        head = longer
    return word, best


@step
def by_parts(
    plain: Buffer,
    chars: Buffer,
    cut: int,
    size: int,
    limit: float,
    guesses: Guesses,
    totals: Buffer,
    path: Buffer,
) -> float:
    """Part words that were run together, by Viterbi's method, and return the cost.

    `path[end]` gets the start of the best part that ends there, and its word (-1 for a sign).
    """
    for place in range(size + 1):
        totals[place] = limit
    totals[0] = 0.0
    for start in range(size):
        so_far = totals[start]
        if so_far >= limit:
            continue
        skip = 0.0 if start and chars[cut + start] == chars[cut + start - 1] else SKIPPED_SIGN
        if not chars[cut + start] & LETTER and so_far + skip < totals[start + 1]:
            totals[start + 1] = so_far + skip
            path[start + 1, 0], path[start + 1, 1] = start, -1
        key = has_letter = 0
        for end in range(start + 1, size + 1):
            if plain[end - 1] == STAR and end > start + 1:
                continue
            key = extend(key, _letter(plain[end - 1]))
            has_letter |= chars[cut + end - 1] & LETTER
            if not may_begin_word(key, guesses):
                break
            word = common_word(key, guesses)
            if word < 0 or not has_letter:
                continue
            cost = float(guesses.costs[word])
            if end - start < len(MAX_COST_OF_SHORT) and cost > MAX_COST_OF_SHORT[end - start]:
                continue
            if so_far + cost + PER_WORD < totals[end]:
                totals[end] = so_far + cost + PER_WORD
                path[end, 0], path[end, 1] = start, word
    return float(totals[size])
