"""Join the pieces of a word that was spaced, dotted or split."""

from offenseval_features.text.buffers import Reader, Workspace
from offenseval_features.text.characters import DIGIT, STAR, SYMBOL, reading_of
from offenseval_features.text.compiling import INDEX, Buffer, inline, multiply_add
from offenseval_features.text.repair import SUBSTITUTION, repair
from offenseval_features.text.respell import (
    Guesses,
    by_stars,
    common_word,
    cost_as_typed,
    may_begin_word,
    word_cost,
)
from offenseval_features.text.scan import (
    CLITIC,
    CUT,
    END,
    FLAGS,
    HANDLE,
    KEY,
    LINK,
    MAX_WORD,
    MAY_JOIN,
    SIZE,
    SPACE,
    START,
    WORD,
    put,
)

# Costs in nats, as in `respell`.
SPLIT = 7.0
LEAST_COST = 6.0  # of a word worth joining
DASH_TRIES = 8  # most dashes are only hyphens
MAX_SPLIT_PIECES = 5
STANDS_ALONE = SYMBOL | HANDLE | LINK | CLITIC


@inline
def cost_of(pieces: Buffer, piece: int, guesses: Guesses) -> float:
    """Return the cost of reading a piece as it stands."""
    return cost_as_typed(pieces[piece, WORD], pieces[piece, SIZE], guesses.costs)


@inline
def _adjacent(pieces: Buffer, piece: int, max_gap: int) -> bool:
    gap: int = pieces[piece + 1, START] - pieces[piece, END]
    return bool((gap <= max_gap) & (pieces[piece + 1, FLAGS] & STANDS_ALONE == 0))


@inline
def _joined_key(key: int, pieces: Buffer, piece: int, guesses: Guesses) -> int:
    """Return a key extended by a piece."""
    power = guesses.powers[pieces[piece, SIZE] & INDEX]
    joined: int = multiply_add(key, power, pieces[piece, KEY])
    return joined


@inline
def mark_joins(text: Buffer, pieces: Buffer, total: int, guesses: Guesses) -> None:
    """Flag the few pieces that may be joined to the next.

    The loop has no branch to mispredict, so the processor overlaps its waits for memory.
    """
    following = cost_of(pieces, 0, guesses) if total else 0.0
    for piece in range(total - 1):
        letters = pieces[piece, SIZE] + pieces[piece + 1, SIZE] == 2
        own, following = following, cost_of(pieces, piece + 1, guesses)
        gap = pieces[piece + 1, START] - pieces[piece, END]
        likely = (gap <= 1) & (own + following > SPLIT + LEAST_COST)
        key = _joined_key(pieces[piece, KEY], pieces, piece + 1, guesses)
        begins = may_begin_word(key, guesses)
        marked = text[pieces[piece, END] & INDEX] > SPACE
        possible = (letters | (likely & (begins | marked))) & _adjacent(pieces, piece, 3)
        pieces[piece, FLAGS] |= MAY_JOIN * possible


@inline
def _begins_letters(text: Buffer, pieces: Buffer, piece: int) -> bool:
    """Say whether a new run of single letters starts here, as after the "a" of "a b-i-t"."""
    singles = pieces[piece, SIZE] + pieces[piece + 1, SIZE] == 2
    return bool(singles and text[pieces[piece, END]] != text[pieces[piece - 1, END]])


@inline
def join(
    text: Buffer, first: int, total: int, reader: Reader, space: Workspace, count: int
) -> tuple[int, int]:
    """Read several pieces as one word. Return the last piece taken and the new count of tokens."""
    pieces, guesses = space.pieces, reader.guesses
    gap = pieces[first + 1, START] - pieces[first, END]
    mark = text[pieces[first, END]]

    # Spaced or dotted letters: "i d i o t". The run ends where the gap changes.
    last, apart = first, cost_of(pieces, first, guesses)
    while (
        last + 1 < total
        and last + 1 - first < MAX_WORD
        and pieces[last, SIZE] == 1
        and pieces[last + 1, SIZE] == 1
        and _adjacent(pieces, last, 3)
        and pieces[last + 1, START] - pieces[last, END] == gap
        and text[pieces[last, END]] == mark
    ):
        last += 1
        apart += cost_of(pieces, last, guesses)
    if last - first >= 2:
        after = repair(text, first, last, apart, reader, space, count)
        if after > count:
            return last, after

    # A word split in places, unless its second piece belongs better to the next: "that s hit".
    word, taken, gain = _unsplit(text, first, total, guesses, space)
    if word >= 0 and _unsplit(text, taken, total, guesses, space)[2] > gain:
        return first, count

    # A dash or a dot in a letter's place: "f-ck".
    head, size = pieces[first, SIZE], pieces[first, SIZE] + pieces[first + 1, SIZE]
    signs = (pieces[first, FLAGS] | pieces[first + 1, FLAGS]) & DIGIT
    if word < 0 and gap == 1 and mark > SPACE and 3 <= size <= 8 and not signs:
        for place in range(size):
            reading = reading_of(space.chars[pieces[first, CUT] + place])
            space.plain[place + (place >= head)] = reading
        space.plain[head] = STAR
        found, cost = by_stars(space.plain, size + 1, DASH_TRIES, guesses)
        apart = cost_of(pieces, first, guesses) + cost_of(pieces, first + 1, guesses)
        if cost + SPLIT + 2 * SUBSTITUTION < apart:
            word, taken = found, first + 1

    if word < 0:
        return first, count
    put(space.tokens, count, -1, word, 0, 0, pieces[first, START], pieces[taken, END])
    return taken, count + 1


@inline
def _unsplit(
    text: Buffer, first: int, total: int, guesses: Guesses, space: Workspace
) -> tuple[int, int, float]:
    """Join "mot herfuc ker". Return the word or -1, the last piece taken, and the cost saved."""
    pieces = space.pieces
    word, taken, gain = -1, first, 0.0
    last, apart, key = first, cost_of(pieces, first, guesses), pieces[first, KEY]
    while last + 1 < min(total, first + MAX_SPLIT_PIECES) and _adjacent(pieces, last, 1):
        last += 1
        if last + 1 < total and _begins_letters(text, pieces, last):
            break
        apart += cost_of(pieces, last, guesses)
        key = _joined_key(key, pieces, last, guesses)
        if not may_begin_word(key, guesses):
            break
        found = common_word(key, guesses)
        if found >= 0 and apart - word_cost(guesses.costs, found) - SPLIT > gain:
            word, taken, gain = found, last, apart - word_cost(guesses.costs, found) - SPLIT
    return word, taken, gain
