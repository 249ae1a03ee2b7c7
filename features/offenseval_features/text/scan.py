"""Cut a post into pieces: words as typed, emoji, handles and links, in their normal form."""

from offenseval_features.text.characters import (
    CODE,
    IGNORED,
    IN_WORD,
    LETTER,
    MASK,
    NOT_FIRST,
    NOT_LAST,
    SEVERAL,
    STAR,
    SYMBOL,
    UPPER,
    entry_of,
    reading_of,
)
from offenseval_features.text.compiling import INDEX, Buffer, inline, step
from offenseval_features.text.keys import expect, extend, key_of

# The columns of a row of pieces or of tokens. CUT and SIZE place its characters in the buffer,
# START and END place it in the text, and WORD is its number in the lexicon, or -1.
KEY, WORD, CUT, SIZE, START, END, FLAGS = range(7)
COLUMNS = 7

MAX_WORD = 64  # a longer run is cut, which keeps every repair's cost bounded
# A piece's FLAGS are those of all its characters, and these.
STRETCHED = 1 << 52  # it has a letter three times running
HANDLE = 1 << 53
NAME = 1 << 54  # written with one capital, at its start
CLITIC = 1 << 55  # such as 's and 'll
LINK = 1 << 56
MAY_JOIN = 1 << 57  # it and the next piece may be one word
ENDS_SENTENCE = 1  # the only one of a token's FLAGS

# Every buffer of characters starts with these.
PLACEHOLDERS = "@userurl"
HANDLE_CUT, HANDLE_SIZE, HANDLE_KEY = 0, 5, key_of("@user")
LINK_CUT, LINK_SIZE, LINK_KEY = 5, 3, key_of("url")

SPACE = ord(" ")
AT, APOSTROPHE, COLON, DOT, SLASH, UNDERSCORE = map(ord, "@':./_")
LETTER_A, LETTER_Z, ZERO, NINE = map(ord, "az09")
OPENING, CLOSING = map(ord, "()")
MAX_ASIDE = 200  # characters between brackets
SCHEMES = tuple(map(key_of, ("http", "https", "ftp")))
DOMAINS = tuple(map(key_of, ("com", "org", "net", "edu", "gov")))
NEVER_IN_LINKS = tuple(map(ord, '"<>|`'))
OPENERS, CLOSERS = tuple(map(ord, "([")), tuple(map(ord, ")]"))
WWW = key_of("www")


@inline
def put(
    rows: Buffer, row: int, key: int, word: int, cut: int, size: int, start: int, end: int
) -> None:
    """Write a row of pieces or of tokens."""
    row &= INDEX
    rows[row, KEY] = key
    rows[row, WORD] = word
    rows[row, CUT] = cut
    rows[row, SIZE] = size
    rows[row, START] = start
    rows[row, END] = end


@inline
def extend_by(key: int, chars: Buffer, cut: int, size: int) -> int:
    """Return a key extended by characters of the buffer."""
    for place in range(cut, cut + size):
        key = extend(key, chars[place] & CODE)
    return key


@step
def scan(
    text: Buffer, table: Buffer, known: Buffer, chars: Buffer, used: int, pieces: Buffer
) -> int:
    """Fill `pieces` from a post, and `chars` from `used` on. Return the number of pieces."""
    at, stop, count = 0, len(text), 0
    while at < stop:
        at, used, count = at & INDEX, used & INDEX, count & INDEX
        entry = entry_of(table, text[at])
        start, cut = at, used
        if entry & SYMBOL:
            chars[used] = entry
            used += 1
            at += 1
            put(pieces, count, entry & CODE, -1, cut, 1, start, at)
            pieces[count, FLAGS] = SYMBOL
            count += 1
            continue
        if not entry & (IN_WORD | SEVERAL):
            at += 1
            continue

        at, key, later = _plain_word(text, start, entry, table, chars, cut)
        used, flags = cut + at - start, 0
        if at == start:
            at, used, key, later, flags = _any_word(text, start, table, chars, cut)
        at, used = at & INDEX, used & INDEX
        flags |= chars[cut] | later
        end = at

        if flags & MASK:
            lead, trail = _punctuation(chars, cut, used - cut)
            if lead and chars[cut + lead - 1] & CODE == OPENING and trail < used - cut - lead:
                lead -= not _is_closed(text, at, stop)
            start, end, used = start + lead, end - trail, used - lead - trail
            if used == cut:
                continue
            flags, later = flags & STRETCHED, 0
            for place in range(cut, used):
                chars[place] = chars[place + lead]
                later |= chars[place] * (place > cut)
            flags |= chars[cut] | later
            key = extend_by(0, chars, cut, used - cut)
            if chars[cut] & CODE == AT and used - cut > 1 and not later & MASK:
                flags |= HANDLE
        elif chars[cut] & UPPER and not later & UPPER:
            flags |= NAME

        if at + 2 < stop and (text[at] == DOT or text[at] == COLON):
            link_end = _past_link(text, at, stop, key)
            if link_end > at:
                used, at = cut, link_end
                put(pieces, count, LINK_KEY, -1, LINK_CUT, LINK_SIZE, start, at)
                pieces[count, FLAGS] = LINK
                count += 1
                continue

        # 's, 're and 'll keep their apostrophe, which tells "who're" from a word split in two.
        if (
            count > 0
            and entry_of(table, text[(start - 1) & INDEX]) == APOSTROPHE
            and used - cut <= 2
            and pieces[count - 1, END] == start - 1
        ):
            for place in range(used, cut, -1):
                chars[place] = chars[place - 1]
            chars[cut] = APOSTROPHE
            used, start, flags = used + 1, start - 1, CLITIC
            key = extend_by(0, chars, cut, used - cut)

        expect(known, key)
        put(pieces, count, key, -1, cut, used - cut, start, end)
        pieces[count, FLAGS] = flags
        count += 1
        at += at < stop and text[at & INDEX] == SPACE
    return count


@inline
def _plain_word(
    text: Buffer, start: int, first: int, table: Buffer, chars: Buffer, cut: int
) -> tuple[int, int, int]:
    """Do as `_any_word` in half of the time, if each character stays one. Else end at `start`."""
    at, stop, later, before = start + 1, min(len(text), start + MAX_WORD), 0, 0
    entry = chars[cut] = first
    key = last = first & CODE
    while at < stop:
        entry = entry_of(table, text[at])
        code = entry & CODE
        if not entry & IN_WORD or (code ^ last) | (code ^ before) == 0:
            break
        chars[cut + at - start] = entry
        at, key, later, before, last = at + 1, extend(key, code), later | entry, last, code
    goes_on = at < len(text) and (entry & (IN_WORD | SEVERAL | IGNORED) or entry == UNDERSCORE)
    return start if goes_on or first & SEVERAL else at, key, later


@step
def _any_word(
    text: Buffer, at: int, table: Buffer, chars: Buffer, cut: int
) -> tuple[int, int, int, int, int]:
    """Write a word's characters at `cut`.

    Return its ends in the text and in `chars`, its key, the flags of all its characters but the
    first, and `STRETCHED` or 0.
    """
    joiner = UNDERSCORE if entry_of(table, text[at]) & CODE == AT else -1
    used, key, later, flags, repeats, previous = cut, 0, 0, 0, 0, 0
    while at < len(text) and used - cut < MAX_WORD:
        entry = entry_of(table, text[at])
        if entry & IN_WORD or entry == joiner:
            code = entry & CODE
            repeats = repeats + 1 if code == previous else 0
            previous = code
            if repeats >= 2 and entry & LETTER:
                flags = STRETCHED
            if repeats <= 2 or not entry & LETTER:
                later |= entry * (used > cut)
                chars[used] = entry
                used, key = used + 1, extend(key, code)
        elif entry & SEVERAL:
            for place in range(entry & CODE, (entry & CODE) + reading_of(entry)):
                chars[used] = table[place]
                used, key = used + 1, extend(key, table[place] & CODE)
            later |= chars[used - 1] & ~UPPER
            previous = 0
        elif not entry & IGNORED:
            break
        at += 1
    return at, used, key, later, flags


@step
def _punctuation(chars: Buffer, cut: int, size: int) -> tuple[int, int]:
    """Count the signs at each end that are no part of the word: "#tag", "wow!", "*this*"."""
    lead = trail = 0
    while lead < size and chars[cut + lead] & NOT_FIRST:
        lead += 1
    while lead + trail < size and chars[cut + size - 1 - trail] & NOT_LAST:
        trail += 1
    while (
        lead + trail + 2 < size
        and chars[cut + lead] & CODE == STAR
        and chars[cut + size - 1 - trail] & CODE == STAR
    ):
        lead += 1
        trail += 1
    return lead, trail


@step
def _is_closed(text: Buffer, at: int, stop: int) -> bool:
    """Say whether a bracket is closed soon. If not, it may stand for a c."""
    limit = min(stop, at + MAX_ASIDE)
    while at < limit and text[at] != CLOSING:
        at += 1
    return at < limit


@inline
def is_digit(code: int) -> bool:
    """Say whether a character is an ASCII digit."""
    return ZERO <= code <= NINE


@inline
def is_alphanumeric(code: int) -> bool:
    """Say whether a character is an ASCII letter or digit."""
    return LETTER_A <= code | 32 <= LETTER_Z or is_digit(code)


@step
def read_label(text: Buffer, at: int, stop: int, key: int) -> tuple[int, int]:
    """Return the end of a short run of ASCII letters and digits, and `key` extended by them."""
    limit = min(stop, at + MAX_WORD)
    while at < limit and is_alphanumeric(text[at]):
        key = extend(key, text[at] | 32)  # in lower case
        at += 1
    return at, key


@step
def _past_link(text: Buffer, at: int, stop: int, key: int) -> int:
    """Return where a link ends whose first word has `key` and ends at `at`, or else `at`."""
    end = at
    if text[at] == COLON:
        if text[at + 1] != SLASH or key not in SCHEMES:
            return at
    elif key != WWW:
        found = False
        for _ in range(4):
            if end + 2 >= stop or text[end] != DOT:
                break
            dot = end
            end, label = read_label(text, dot + 1, stop, 0)
            has_path = end + 1 < stop and text[end] == SLASH and text[end + 1] > SPACE
            found = label in DOMAINS or (has_path and end - dot == 3 and text[dot + 1] > NINE)
            if found or end == dot + 1:
                break
        if not found:
            return at
        if end == stop or text[end] != SLASH:
            return end
    depth = 0  # of brackets: a link's own are in pairs
    while end < stop and SPACE < text[end] < 127 and text[end] not in NEVER_IN_LINKS:
        depth += (text[end] in OPENERS) - (text[end] in CLOSERS)
        if depth < 0:
            break
        end += 1
    return end
