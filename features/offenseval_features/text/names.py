"""Names and handles, in which rude letters mostly mean nothing."""

from offenseval_features.text.buffers import Reader, Workspace
from offenseval_features.text.characters import ODD, reading_of
from offenseval_features.text.compiling import Buffer, inline, step
from offenseval_features.text.compounds import (
    BEGIN,
    PART,
    RUN_TOGETHER,
    SKIPPED,
    by_capitals,
    by_parts,
    count_parts,
    put_parts,
    roles_of_part,
)
from offenseval_features.text.keys import extend, find
from offenseval_features.text.keywords import (
    ABUSIVE,
    NAME_ENDING,
    PROPER_NAME,
    RUDE_NAME,
    RUDE_NAME_KEYS,
    roles_of,
)
from offenseval_features.text.respell import common_word, word_cost
from offenseval_features.text.scan import (
    CUT,
    DOT,
    END,
    FLAGS,
    HANDLE_CUT,
    HANDLE_KEY,
    HANDLE_SIZE,
    KEY,
    NAME,
    SIZE,
    SPACE,
    START,
    WORD,
    put,
    read_label,
)

LEAST_PART = 4  # letters
MAX_NAME = 12  # letters
MAX_COST_BEHIND_AT = 11.0  # nats


@inline
def is_name(text: Buffer, piece: int, total: int, reader: Reader, pieces: Buffer) -> bool:
    """Say whether a capitalised piece is an unknown name, or the "Dick" of "Dick Van Dyke"."""
    if pieces[piece, WORD] < 0:
        if pieces[piece, SIZE] > MAX_NAME or pieces[piece, FLAGS] & ODD:
            return False
        return not _is_abuse_and_word(text, pieces[piece, START], pieces[piece, END], reader)
    rude = False
    for key in RUDE_NAME_KEYS:  # with no branch, many are compared at once
        rude |= key == pieces[piece, KEY]
    if not rude:
        return False
    return _has_name_beside(text, piece, -1, total, reader.keywords, pieces) or _has_name_beside(
        text, piece, 1, total, reader.keywords, pieces
    )


@step
def _is_abuse_and_word(text: Buffer, start: int, end: int, reader: Reader) -> bool:
    """Find an abusive word before one that is too rare to be split off, as in "Shitgibbon"."""
    head = 0
    for cut in range(start + 1, min(end - LEAST_PART, start + MAX_NAME) + 1):
        head = extend(head, text[cut - 1] | 32)  # in lower case
        roles = roles_of(reader.keywords, head) if cut - start >= LEAST_PART else 0
        if roles & ABUSIVE and not roles & RUDE_NAME:
            _, tail = read_label(text, cut, end, 0)
            if find(reader.known, tail) >= 0 and not roles_of(reader.keywords, tail) & NAME_ENDING:
                return True
    return False


@step
def _has_name_beside(
    text: Buffer, piece: int, side: int, total: int, keywords: Buffer, pieces: Buffer
) -> bool:
    """Say whether the word before (-1) or after (1) a piece, past any initials, is a name."""
    for other in (piece + side, piece + 2 * side, piece + 3 * side):
        if not (0 <= other < total and pieces[other, FLAGS] & NAME):
            break
        left = min(other, other - side)
        # A dot may follow an initial or a title, but otherwise ends the sentence.
        gap = pieces[left, END] + (text[pieces[left, END]] == DOT and pieces[left, SIZE] <= 3)
        if pieces[left + 1, START] != gap + 1 or text[gap] != SPACE:
            break
        if pieces[other, SIZE] > 1:
            roles = roles_of(keywords, pieces[other, KEY])
            return roles & (PROPER_NAME | ABUSIVE | RUDE_NAME) == PROPER_NAME
    return False


@inline
def splits_like_name(size: int, plain: Buffer, path: Buffer, keywords: Buffer) -> bool:
    """Say whether the words of `path` may well be one name, as in "Dickson" and "Ashit"."""
    last = path[size, BEGIN]
    return bool(
        size - last <= 2
        or (last <= 2 and count_parts(size, path) == 2)
        or roles_of_part(plain, size, path, keywords) & NAME_ENDING
    )


@step
def read_handle(text: Buffer, piece: int, reader: Reader, space: Workspace, count: int) -> int:
    """Write the words of a handle that is abusive, or is a word. Return the new count of tokens."""
    pieces, plain, guesses, path = space.pieces, space.plain, reader.guesses, space.path
    cut, size = pieces[piece, CUT], pieces[piece, SIZE]
    start, end = pieces[piece, START], pieces[piece, END]

    # The @ may stand for an a: "@sshole".
    key = 0
    for place in range(size):
        key = extend(key, reading_of(space.chars[cut + place]))
    word = common_word(key, guesses)
    if word >= 0 and word_cost(guesses.costs, word) < MAX_COST_BEHIND_AT:
        put(space.tokens, count, -1, word, 0, 0, start, end)
        return count + 1

    cut, size = cut + 1, size - 1
    for place in range(size):
        plain[place] = reading_of(space.chars[cut + place])
    cost = by_capitals(space.chars, cut, size, reader.known, guesses.costs, path)
    if not _is_abusive(size, plain, path, reader.keywords):
        bound = cost - RUN_TOGETHER
        if by_parts(plain, space.chars, cut, size, bound, guesses, space.totals, path) >= bound:
            return count
        if not _is_abusive(size, plain, path, reader.keywords):
            return count
    user = find(reader.known, HANDLE_KEY)
    put(space.tokens, count, HANDLE_KEY, user, HANDLE_CUT, HANDLE_SIZE, start, start + 1)
    return put_parts(text, start + 1, end, cut, size, reader, space, count + 1)


@step
def _is_abusive(size: int, plain: Buffer, path: Buffer, keywords: Buffer) -> bool:
    """Say whether `path` has an abusive word, other than a name that stands with another name."""
    rude_name = other_name = False
    while size > 0:
        roles = roles_of_part(plain, size, path, keywords) if path[size, PART] != SKIPPED else 0
        if roles & ABUSIVE and not roles & RUDE_NAME:
            return True
        rude_name |= roles & ABUSIVE != 0
        other_name |= roles & (PROPER_NAME | NAME_ENDING) != 0 and not roles & ABUSIVE
        size = path[size, BEGIN]
    return rude_name and not other_name
