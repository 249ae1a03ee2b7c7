"""Read several words that are written as one: hashtags, user names and handles.

A way of splitting a word is kept in `path`. Row `end` describes the part that ends there.
"""

from offenseval_features.text.buffers import Reader, Workspace
from offenseval_features.text.characters import (
    CODE,
    IGNORED,
    IN_WORD,
    LETTER,
    SEVERAL,
    STAR,
    UPPER,
    entry_of,
    reading_of,
)
from offenseval_features.text.compiling import Buffer, inline, step
from offenseval_features.text.keys import extend, find
from offenseval_features.text.keywords import roles_of
from offenseval_features.text.respell import (
    NEVER,
    Guesses,
    common_word,
    cost_as_typed,
    letter_of,
    may_begin_word,
    word_cost,
)
from offenseval_features.text.scan import UNDERSCORE, extend_by, put

BEGIN, PART, POSITION = range(3)  # the columns of `path`: PART is a word's number, or -1
SKIPPED = -2  # in place of PART, for signs that belong to no word

# Costs in nats, as in `respell`.
RUN_TOGETHER = 3.0
PER_WORD = 1.5
MAX_COST_OF_LINKING = 6.0  # words as common as "my" and "the" are spared that price
LAST_LETTER = 6.0  # few phrases end in "a" or "I", and many names do
SKIPPED_SIGN = 2.5
SKIPPED_LAST_DIGIT = 1.0  # user names often end in a number
# A rare short word fits inside too many names, as "al" does in "Shital".
MAX_COST_OF_SHORT = (0.0, 7.0, 8.5, 11.25)
LETTER_X = ord("x")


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
    """Split words that were run together, by Viterbi's method. Return the cost, `limit` at most."""
    for place in range(size + 1):
        totals[place] = limit
    totals[0] = 0.0
    letters_end = size
    while letters_end > 0 and not chars[cut + letters_end - 1] & LETTER:
        letters_end -= 1
    for start in range(size):
        so_far = totals[start]
        if so_far >= limit:
            continue
        skip = _cost_of_skipping(chars, cut, start, letters_end)
        if so_far + skip < totals[start + 1]:
            totals[start + 1] = so_far + skip
            path[start + 1, BEGIN], path[start + 1, PART] = start, SKIPPED
        key = has_letter = 0
        for end in range(start + 1, size + 1):
            if plain[end - 1] == STAR and end > start + 1:
                continue
            key = extend(key, letter_of(plain[end - 1]))
            has_letter |= chars[cut + end - 1] & LETTER
            if not may_begin_word(key, guesses):
                break
            word = common_word(key, guesses)
            if word < 0 or not has_letter:
                continue
            cost = word_cost(guesses.costs, word)
            if end - start < len(MAX_COST_OF_SHORT) and cost > MAX_COST_OF_SHORT[end - start]:
                continue
            if start == size - 1:
                cost += LAST_LETTER
            elif cost > MAX_COST_OF_LINKING or end - start == 1:
                cost += PER_WORD
            if so_far + cost < totals[end]:
                totals[end] = so_far + cost
                path[end, BEGIN], path[end, PART] = start, word
    return float(totals[size])


@inline
def _cost_of_skipping(chars: Buffer, cut: int, place: int, letters_end: int) -> float:
    """Return the cost of leaving out a sign, a digit, or an x of "xXnameXx"."""
    entry = chars[cut + place]
    if entry & LETTER:
        pair = cut if place < 2 else cut + letters_end - 2
        framed = entry & CODE == LETTER_X and letters_end > 4 and cut + place >= pair
        framed = framed and chars[pair] & CODE == chars[pair + 1] & CODE
        return SKIPPED_LAST_DIGIT if framed else NEVER
    if entry == UNDERSCORE or (place > 0 and entry == chars[cut + place - 1]):
        return 0.0
    return SKIPPED_LAST_DIGIT if place > letters_end else SKIPPED_SIGN


@step
def by_capitals(
    chars: Buffer, cut: int, size: int, known: Buffer, costs: Buffer, path: Buffer
) -> float:
    """Split "BigIdea_99" at capitals, digits and underscores, and return the cost."""
    total, start = 0.0, 0
    for end in range(1, size + 1):
        if end < size and not _starts_part(chars, cut + end, cut + size):
            continue
        word = SKIPPED
        if chars[cut + start] & LETTER:
            word = find(known, extend_by(0, chars, cut + start, end - start))
            total += cost_as_typed(word, end - start, costs)
        elif start > 0 and end < size and chars[cut + start] != UNDERSCORE:
            total += SKIPPED_SIGN * (end - start + 1)  # it may rather stand for a letter
        path[end, BEGIN], path[end, PART] = start, word
        start = end
    return total


@inline
def _starts_part(chars: Buffer, at: int, stop: int) -> bool:
    before, entry = chars[at - 1], chars[at]
    if (before ^ entry) & LETTER:
        return True
    # The last capital of a run begins the next word, as in "USAToday".
    ends_run = at + 1 < stop and chars[at + 1] & (LETTER | UPPER) == LETTER
    return bool(entry & UPPER and (ends_run or not before & UPPER))


@step
def roles_of_part(plain: Buffer, end: int, path: Buffer, keywords: Buffer) -> int:
    """Return the roles of the part that ends at `end`."""
    key = 0
    for place in range(path[end, BEGIN], end):
        key = extend(key, letter_of(plain[place]))
    return roles_of(keywords, key)


@step
def count_parts(size: int, path: Buffer) -> int:
    """Return the number of words in `path`."""
    count = 0
    while size > 0:
        count += path[size, PART] != SKIPPED
        size = path[size, BEGIN]
    return count


@step
def put_parts(
    text: Buffer,
    start: int,
    end: int,
    cut: int,
    size: int,
    reader: Reader,
    space: Workspace,
    count: int,
) -> int:
    """Write the words of `path`, typed from `start` to `end`. Return the new count of tokens."""
    path, chars = space.path, space.chars
    _locate(text, start, end, cut, size, reader.table, chars, path)
    row = after = count + count_parts(size, path)
    place = size
    while place > 0:
        begin, word = path[place, BEGIN], path[place, PART]
        if word != SKIPPED:
            left, right = path[begin, POSITION], path[place, POSITION]
            while right > left + 1 and not _is_in_word(entry_of(reader.table, text[right - 1])):
                right -= 1
            key = extend_by(0, chars, cut + begin, place - begin) if word < 0 else -1
            row -= 1
            put(
                space.tokens, row, key, word, cut + begin, place - begin, left, max(right, left + 1)
            )
        place = begin
    return after


@inline
def _is_in_word(entry: int) -> bool:
    return entry & (IN_WORD | IGNORED | SEVERAL) != 0


@inline
def _locate(
    text: Buffer, at: int, end: int, cut: int, size: int, table: Buffer, chars: Buffer, path: Buffer
) -> None:
    """Find where each of a word's characters was typed."""
    place = 0
    while place < size:
        entry = entry_of(table, text[min(at, end - 1)])
        if entry & SEVERAL or entry == chars[cut + place] or at >= end:
            for _ in range(min(reading_of(entry) if entry & SEVERAL else 1, size - place)):
                path[place, POSITION] = min(at, end - 1)
                place += 1
        at += 1
    path[size, POSITION] = end
