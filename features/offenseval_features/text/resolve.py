"""The tokeniser's kernel: it strips a post's markup, cuts it into pieces, and reads each piece."""

import numpy as np

from offenseval_features.text.buffers import Reader, Workspace
from offenseval_features.text.characters import DIGIT, IN_WORD, LETTER, MASK, ODD
from offenseval_features.text.codes import is_code
from offenseval_features.text.compiling import INDEX, Buffer, Kernel, inline, prefetch
from offenseval_features.text.joins import cost_of, join, mark_joins
from offenseval_features.text.keys import find
from offenseval_features.text.markup import may_have_markup, strip_markup
from offenseval_features.text.names import is_name, read_handle
from offenseval_features.text.repair import repair, respell_rare
from offenseval_features.text.scan import (
    CUT,
    END,
    ENDS_SENTENCE,
    FLAGS,
    HANDLE,
    HANDLE_CUT,
    HANDLE_KEY,
    HANDLE_SIZE,
    KEY,
    LINK_CUT,
    LINK_SIZE,
    MAY_JOIN,
    NAME,
    SIZE,
    START,
    STRETCHED,
    WORD,
    put,
    scan,
)

STOPS = np.array([chr(code) in ".!?\n" for code in range(128)])


@Kernel
def read_posts(
    text: Buffer, bounds: Buffer, reader: Reader, space: Workspace, offsets: Buffer
) -> int:
    """Tokenise the posts at `bounds`. Post i gets the tokens from `offsets[i]` to the next."""
    tokens = space.tokens
    used, count = LINK_CUT + LINK_SIZE, 0
    offsets[0] = 0
    for number in range(len(bounds) - 1):
        begin = bounds[number]
        post = text[begin : bounds[number + 1]]
        size = strip_markup(post, reader, space) if may_have_markup(post) else -1
        shown = space.unmarked[:size] if size >= 0 else post
        total = scan(shown, reader.table, reader.known, space.chars, used, space.pieces)
        count = _read_pieces(shown, total, reader, space, count)
        respell_rare(offsets[number], count, tokens, space.chars, space.plain, reader.guesses)
        for token in range(offsets[number] & INDEX, count):
            start, end = tokens[token, START], tokens[token, END]
            tokens[token, FLAGS] = ENDS_SENTENCE * _is_before_stop(shown, end)
            if size >= 0:
                start, end = space.origins[start, 0], space.origins[end - 1, 1]
            tokens[token, START], tokens[token, END] = begin + start, begin + end
            if tokens[token, WORD] < 0:
                used = _keep_spelling(tokens, token, space.chars, used)
        offsets[number + 1] = count
    return count


@inline
def _is_before_stop(text: Buffer, at: int) -> bool:
    """Say whether a sentence ends here, or just after a space, a quotation mark or the like."""
    last = len(text) - 1
    here, beyond = text[min(at, last) & INDEX], text[min(at + 1, last) & INDEX]
    return bool(STOPS[min(here & INDEX, 127)] | STOPS[min(beyond & INDEX, 127)])


@inline
def _keep_spelling(tokens: Buffer, token: int, chars: Buffer, used: int) -> int:
    """Move an unknown word's characters down to `used`, and return how many are then in use.

    The next post overwrites all the others, so the buffer stays in the processor's cache.
    """
    cut, size = tokens[token, CUT], tokens[token, SIZE]
    if cut < used:  # a placeholder
        return used
    for place in range(size):
        chars[used + place] = chars[cut + place]
    tokens[token, CUT] = used
    return int(used + size)


@inline
def _read_pieces(text: Buffer, total: int, reader: Reader, space: Workspace, count: int) -> int:
    """Write the tokens of one post's pieces, and return the new count of tokens."""
    pieces, guesses, first = space.pieces, reader.guesses, count
    for piece in range(total):
        pieces[piece, WORD] = word = find(reader.known, pieces[piece, KEY])
        prefetch(guesses.costs, word)
    if reader.repairs:
        mark_joins(text, pieces, total, guesses)
    piece = 0
    while piece < total:
        piece, count = piece & INDEX, count & INDEX
        last, after = piece, count
        if reader.repairs and pieces[piece, FLAGS] & IN_WORD and pieces[piece, KEY] != HANDLE_KEY:
            if pieces[piece, FLAGS] & MAY_JOIN:
                last, after = join(text, piece, total, reader, space, count)
            if after == count:
                after = _undisguise(text, piece, total, reader, space, count)
        if after == count:
            after = _keep(text, piece, total, first, reader, space, count)
        piece, count = last + 1, after
    return count


@inline
def _undisguise(
    text: Buffer, piece: int, total: int, reader: Reader, space: Workspace, count: int
) -> int:
    """Write what a piece stands for, if it is a disguise. Return the new count of tokens."""
    flags, word = space.pieces[piece, FLAGS], space.pieces[piece, WORD]
    if word >= 0 and not flags & (ODD | STRETCHED):
        return count
    if flags & HANDLE:
        return read_handle(text, piece, reader, space, count)
    if not flags & (LETTER | MASK) or (
        flags & DIGIT and is_code(text, piece, total, reader, space)
    ):
        return count
    limit = cost_of(space.pieces, piece, reader.guesses)
    return repair(text, piece, piece, limit, reader, space, count)


@inline
def _keep(
    text: Buffer, piece: int, total: int, first: int, reader: Reader, space: Workspace, count: int
) -> int:
    """Write a piece as it stands. `first` is the post's first token."""
    pieces, tokens = space.pieces, space.tokens
    key, word = pieces[piece, KEY], pieces[piece, WORD]
    cut, size = pieces[piece, CUT], pieces[piece, SIZE]
    if pieces[piece, FLAGS] & HANDLE:
        key, word, cut, size = HANDLE_KEY, find(reader.known, HANDLE_KEY), HANDLE_CUT, HANDLE_SIZE
    elif (
        pieces[piece, FLAGS] & NAME
        and reader.name >= 0
        and is_name(text, piece, total, reader, pieces)
    ):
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
