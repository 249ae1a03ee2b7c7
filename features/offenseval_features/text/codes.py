"""Tell a code, such as "A55" or a commit's hash, from a word that is written with digits."""

from offenseval_features.text.buffers import Reader, Workspace
from offenseval_features.text.characters import CODE, DIGIT, LETTER, MASK, UPPER
from offenseval_features.text.compiling import Buffer, inline, step
from offenseval_features.text.keywords import BEFORE_CODE, BEFORE_WORD, PROPER_NAME, roles_of
from offenseval_features.text.scan import AT, CUT, END, FLAGS, KEY, NAME, SIZE, SPACE, START

LETTER_A, LETTER_F = map(ord, "af")
MIN_HEX_GROUP = 4  # characters, as in a UUID


@inline
def is_quantity(chars: Buffer, cut: int, size: int) -> bool:
    """Tell a number, or one with a unit such as "45s", from a word in digits such as "a55"."""
    digits = 0
    while digits < size and (chars[cut + digits] & DIGIT or (digits == 0 and chars[cut] & MASK)):
        digits += 1
    if chars[cut] & MASK:
        return digits == size and chars[cut] & CODE != AT
    return digits == size or (digits >= 2 and size - digits <= 1)


@step
def is_hexadecimal(chars: Buffer, cut: int, size: int) -> bool:
    """Say whether these are all digits and letters from a to f."""
    for place in range(cut, cut + size):
        if not (chars[place] & DIGIT or LETTER_A <= chars[place] & CODE <= LETTER_F):
            return False
    return True


@inline
def is_code(text: Buffer, piece: int, total: int, reader: Reader, space: Workspace) -> bool:
    """Say whether a piece of letters and digits is a code, by its shape and its neighbours."""
    pieces, chars = space.pieces, space.chars
    cut, size, flags = pieces[piece, CUT], pieces[piece, SIZE], pieces[piece, FLAGS]
    letters = 0
    for place in range(cut, cut + size):
        letters += chars[place] & LETTER != 0
    mostly_digits = 2 * letters <= size
    if flags & MASK or not (mostly_digits or is_hexadecimal(chars, cut, size)):
        return False
    for other in (piece - 1, piece + 1):
        if 0 <= other < total and _continues_code(text, piece, other, pieces, chars):
            return True
    if not mostly_digits:
        return False
    roles = roles_of(reader.keywords, pieces[piece - 1, KEY]) if piece else 0
    if roles & (BEFORE_CODE | PROPER_NAME) and pieces[piece, START] - pieces[piece - 1, END] <= 2:
        return letters == 1 or flags & UPPER != 0
    shouted = piece > 0 and pieces[piece - 1, FLAGS] & (UPPER | NAME | DIGIT) == UPPER
    return letters == 1 and flags & UPPER != 0 and not (shouted or roles & BEFORE_WORD)


@step
def _continues_code(text: Buffer, piece: int, other: int, pieces: Buffer, chars: Buffer) -> bool:
    """Say whether a sign ties a piece to another part of a code: "SM-A55", "9f1c-a55e"."""
    gap = pieces[min(piece, other), END]
    if pieces[max(piece, other), START] != gap + 1 or text[gap] <= SPACE:
        return False
    size, flags = pieces[other, SIZE], pieces[other, FLAGS]
    if flags & (UPPER | NAME) == UPPER and (size < MIN_HEX_GROUP or flags & DIGIT):
        return True
    long_enough = size >= MIN_HEX_GROUP or not flags & LETTER
    return long_enough and is_hexadecimal(chars, pieces[other, CUT], size)
