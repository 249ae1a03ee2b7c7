"""Turn a post's pieces into tokens, undoing a disguise where that is the likelier reading."""

from typing import NamedTuple

from offenseval_features.text.characters import (
    DIGIT,
    IN_WORD,
    LETTER,
    MASK,
    ODD,
    STAR,
    SYMBOL,
    guise_of,
)
from offenseval_features.text.compiling import INDEX, Buffer, Kernel, inline, multiply_add, step
from offenseval_features.text.keys import extend, find
from offenseval_features.text.respell import (
    NEVER,
    Guesses,
    by_edit,
    by_parts,
    by_skeleton,
    by_stars,
    common_word,
    may_begin_word,
)
from offenseval_features.text.scan import (
    CLITIC,
    CUT,
    END,
    FLAGS,
    HANDLE,
    HANDLE_CUT,
    HANDLE_KEY,
    HANDLE_SIZE,
    KEY,
    LINK,
    LINK_CUT,
    LINK_SIZE,
    MAX_WORD,
    NAME,
    SIZE,
    SPACE,
    START,
    STRETCHED,
    WORD,
    extend_by,
    is_quantity,
    put,
    scan,
)

# Costs in nats, as in `respell`.
KNOWN = 14.5  # the most that a word of the lexicon counts for
UNKNOWN = 10.0
UNKNOWN_PER_LETTER = 2.0
NAME_DISCOUNT = 2.0  # a word with a capital may be a name, and is less readily respelt
NAME_DISCOUNT_OF_TWO = 6.0  # many names are two words: "Dickson"
CONVINCING = 15.0  # a respelling this cheap ends the search
GUISE = 2.0
SPLIT = 7.0
RUN_TOGETHER = 3.0
EDGE_STARS = 5.0
MAX_COST_BEHIND_AT = 11.0
LEAST_COST = 6.0  # of a word worth splitting
STAR_TRIES, DASH_TRIES = 1_000, 8  # most dashes are only hyphens
MAX_SPLIT_PIECES = 5
MAX_EDITED = 14  # letters
MAX_NAME = 12  # letters


class Reader(NamedTuple):
    """All that the kernel knows of a language."""

    table: Buffer
    known: Buffer  # key -> word
    guesses: Guesses
    repairs: bool
    name: int  # the word that stands for an unknown name, or -1


class Workspace(NamedTuple):
    """The kernel's buffers. After a call, `tokens` and `chars` hold its result."""

    chars: Buffer
    pieces: Buffer
    tokens: Buffer
    plain: Buffer
    totals: Buffer
    path: Buffer


@Kernel
def read_posts(
    text: Buffer, bounds: Buffer, reader: Reader, space: Workspace, offsets: Buffer
) -> int:
    """Tokenise the posts at `bounds`. Post i gets the tokens from `offsets[i]` to the next."""
    pieces = space.pieces
    used, count = LINK_CUT + LINK_SIZE, 0
    offsets[0] = 0
    for post in range(len(bounds) - 1):
        total, used = scan(
            text, bounds[post], bounds[post + 1], reader.table, space.chars, used, pieces
        )
        for piece in range(total):
            pieces[piece, WORD] = find(reader.known, pieces[piece, KEY])
        piece = 0
        while piece < total:
            piece, count = piece & INDEX, count & INDEX
            last, after = piece, count
            flags, word = pieces[piece, FLAGS], pieces[piece, WORD]
            if reader.repairs and flags & IN_WORD and pieces[piece, KEY] != HANDLE_KEY:
                if piece + 1 < total and _may_join(text, pieces, piece, reader.guesses):
                    last, after = _join(text, piece, total, reader, space, count)
                if (
                    after == count
                    and flags & (LETTER | MASK)
                    and (word < 0 or flags & (ODD | STRETCHED))
                ):
                    limit = _cost(pieces, piece, reader.guesses)
                    after = _repair(piece, piece, limit, reader, space, count)
            if after == count:
                after = _keep(piece, offsets[post], reader, space, count)
            piece, count = last + 1, after
        offsets[post + 1] = count
    return count


@inline
def _keep(piece: int, first: int, reader: Reader, space: Workspace, count: int) -> int:
    pieces, tokens = space.pieces, space.tokens
    key, word = pieces[piece, KEY], pieces[piece, WORD]
    cut, size = pieces[piece, CUT], pieces[piece, SIZE]
    if pieces[piece, FLAGS] & HANDLE:
        key, word, cut, size = HANDLE_KEY, find(reader.known, HANDLE_KEY), HANDLE_CUT, HANDLE_SIZE
    elif word < 0 and size <= MAX_NAME and pieces[piece, FLAGS] & (NAME | ODD) == NAME:
        word = reader.name
    # Fifty handles or emoji in a row say no more than two.
    if (
        reader.repairs
        and count - first >= 2
        and tokens[count - 1, KEY] == key
        and tokens[count - 2, KEY] == key
    ):
        tokens[count - 1, END] = pieces[piece, END]
        return count
    put(tokens, count, key, word, cut, size, pieces[piece, START], pieces[piece, END])
    return count + 1


@inline
def _cost(pieces: Buffer, piece: int, guesses: Guesses) -> float:
    """Return the cost of reading a piece as it stands."""
    word = pieces[piece, WORD]
    known = min(float(guesses.costs[word]), KNOWN)
    unknown: float = UNKNOWN + UNKNOWN_PER_LETTER * pieces[piece, SIZE]
    return known if word >= 0 else unknown


@inline
def _adjacent(pieces: Buffer, piece: int, max_gap: int) -> bool:
    gap: int = pieces[piece + 1, START] - pieces[piece, END]
    return gap <= max_gap and not pieces[piece + 1, FLAGS] & (SYMBOL | HANDLE | LINK | CLITIC)


@inline
def _joined_key(key: int, pieces: Buffer, piece: int, guesses: Guesses) -> int:
    """Return a key extended by a piece."""
    joined: int = multiply_add(key, guesses.powers[pieces[piece, SIZE]], pieces[piece, KEY])
    return joined


@inline
def _may_join(text: Buffer, pieces: Buffer, piece: int, guesses: Guesses) -> bool:
    """Rule out most neighbours, with no branch that the processor would mispredict."""
    letters = pieces[piece, SIZE] + pieces[piece + 1, SIZE] == 2
    both = _cost(pieces, piece, guesses) + _cost(pieces, piece + 1, guesses)
    begins = may_begin_word(_joined_key(pieces[piece, KEY], pieces, piece + 1, guesses), guesses)
    marked = text[pieces[piece, END]] > SPACE
    close = pieces[piece + 1, START] - pieces[piece, END] <= 1
    possible = letters | (close & (both > SPLIT + LEAST_COST) & (begins | marked))
    return possible and _adjacent(pieces, piece, 3)


@inline
def _begins_letters(text: Buffer, pieces: Buffer, piece: int) -> bool:
    """Say whether a new run of single letters starts here, as after the "a" of "a b-i-t"."""
    singles = pieces[piece, SIZE] + pieces[piece + 1, SIZE] == 2
    return bool(singles and text[pieces[piece, END]] != text[pieces[piece - 1, END]])


@step
def _join(
    text: Buffer, first: int, total: int, reader: Reader, space: Workspace, count: int
) -> tuple[int, int]:
    """Read several pieces as one word. Return the last piece taken and the new count of tokens."""
    pieces, guesses = space.pieces, reader.guesses
    gap = pieces[first + 1, START] - pieces[first, END]
    mark = text[pieces[first, END]]

    # Spaced or dotted letters: "i d i o t". The run ends where the gap changes.
    last, apart = first, _cost(pieces, first, guesses)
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
        apart += _cost(pieces, last, guesses)
    if last - first >= 2:
        after = _repair(first, last, apart, reader, space, count)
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
            guise = guise_of(space.chars[pieces[first, CUT] + place])
            space.plain[place + (place >= head)] = guise
        space.plain[head] = STAR
        found, cost = by_stars(space.plain, size + 1, DASH_TRIES, guesses)
        apart = _cost(pieces, first, guesses) + _cost(pieces, first + 1, guesses)
        if cost + SPLIT + 2 * GUISE < apart:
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
    last, apart, key = first, _cost(pieces, first, guesses), pieces[first, KEY]
    while last + 1 < min(total, first + MAX_SPLIT_PIECES) and _adjacent(pieces, last, 1):
        last += 1
        if last + 1 < total and _begins_letters(text, pieces, last):
            break
        apart += _cost(pieces, last, guesses)
        key = _joined_key(key, pieces, last, guesses)
        if not may_begin_word(key, guesses):
            break
        found = common_word(key, guesses)
        if found >= 0 and apart - guesses.costs[found] - SPLIT > gain:
            word, taken, gain = found, last, apart - guesses.costs[found] - SPLIT
    return word, taken, gain


@step
def _repair(
    first: int, last: int, limit: float, reader: Reader, space: Workspace, count: int
) -> int:
    """Write the words that the pieces spell, if that costs under `limit`. Return the new count."""
    pieces, chars, plain, guesses = space.pieces, space.chars, space.plain, reader.guesses
    cut, flags = pieces[first, CUT], pieces[first, FLAGS]
    size = pieces[last, CUT] + pieces[last, SIZE] - cut
    start, end = pieces[first, START], pieces[last, END]
    if size < 2 or is_quantity(chars, cut, size):
        return count
    spaced = last > first
    strange = spaced or pieces[first, WORD] < 0
    stars = odd = 0
    for place in range(size):
        plain[place] = guise_of(chars[cut + place])
        stars += plain[place] == STAR
        odd |= chars[cut + place] & ODD
    price = GUISE * (odd != 0)

    if flags & HANDLE:
        word, cost = _unhandle(size, plain, guesses)
    elif stars:
        word, cost = _unstar(cut, size, stars, reader, space)
    else:
        word, cost = by_skeleton(plain, size, guesses)
    if spaced:
        whole = find(reader.known, extend_by(0, chars, cut, size))
        if whole >= 0 and not odd and guesses.costs[whole] < cost:
            word, cost = whole, float(guesses.costs[whole])
    if cost + price < limit:
        limit = cost + price
    else:
        word = -1

    if strange and not flags & HANDLE and (word < 0 or limit > CONVINCING):
        name = flags & NAME != 0 and word < 0 and not (odd or spaced)
        limit -= NAME_DISCOUNT * name
        if 4 <= size <= MAX_EDITED and not (stars or spaced):
            found, cost = by_edit(plain, size, guesses)
            if cost + price < limit:
                word, limit = found, cost + price
        bound = limit - price - RUN_TOGETHER * (not spaced)
        if size >= 4 - spaced:
            cost = by_parts(plain, chars, cut, size, bound, guesses, space.totals, space.path)
            if cost < bound:
                after = _put_parts(size, start, end, space, count)
                if (
                    not name
                    or after - count > 2
                    or cost < bound - NAME_DISCOUNT_OF_TWO + NAME_DISCOUNT
                ):
                    return after

    if word < 0:
        return count
    put(space.tokens, count, -1, word, 0, 0, start, end)
    return count + 1


@inline
def _unhandle(size: int, plain: Buffer, guesses: Guesses) -> tuple[int, float]:
    """Read the @ of a handle as an a, if that alone gives an everyday word: "@sshole"."""
    key = 0
    for place in range(size):
        key = extend(key, plain[place])
    word = common_word(key, guesses)
    cost = float(guesses.costs[word])
    return (word, cost) if word >= 0 and cost < MAX_COST_BEHIND_AT else (-1, NEVER)


@step
def _unstar(cut: int, size: int, stars: int, reader: Reader, space: Workspace) -> tuple[int, float]:
    """Guess a word with stars, which at its ends may be emphasis or a footnote: "*hit", "note*"."""
    plain = space.plain
    if stars == size:
        return -1, NEVER
    word, cost = by_stars(plain, size, STAR_TRIES, reader.guesses)
    lead = trail = 0
    while plain[lead] == STAR:
        lead += 1
    while plain[size - 1 - trail] == STAR:
        trail += 1
    bare = find(reader.known, extend_by(0, space.chars, cut + lead, size - stars))
    if bare >= 0 and lead + trail == stars and size > 2 * stars:
        bare_cost = float(reader.guesses.costs[bare])
        if bare_cost < cost + EDGE_STARS:
            return bare, bare_cost
    return word, cost


@step
def _put_parts(size: int, start: int, end: int, space: Workspace, count: int) -> int:
    """Write the words that `by_parts` found, sharing out the span among them."""
    after, place = count, size
    while place > 0:
        after += space.path[place, 1] >= 0
        place = space.path[place, 0]
    row, place, span = after, size, end - start
    while place > 0:
        begin, word = space.path[place, 0], space.path[place, 1]
        if word >= 0:
            row -= 1
            left = start + (begin * (span - 1) + size - 2) // (size - 1)
            right = start + (place - 1) * (span - 1) // (size - 1) + 1
            put(space.tokens, row, -1, word, 0, 0, left, right)
        place = begin
    return after
