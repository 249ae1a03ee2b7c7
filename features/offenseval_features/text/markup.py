"""Take the markup out of a post: HTML, BBCode, Markdown, colour codes and emoji shortcodes.

Only known tags and signs go. Whatever else a tag holds is still read, since a site that renders no
markup shows it. The functions edit a copy of the post in place, and say whether they changed it.
"""

import numpy as np

from offenseval_features.text.buffers import Reader, Workspace
from offenseval_features.text.compiling import Buffer, inline, step
from offenseval_features.text.keys import extend, find
from offenseval_features.text.keywords import INLINE_TAG, SHOWN, STYLING
from offenseval_features.text.respell import cost_as_typed
from offenseval_features.text.scan import MAX_WORD, SPACE, is_alphanumeric, is_digit, read_label

HIDDEN = -1  # in place of a character of markup
CONTINUED = -2  # in place of the rest of an entity or a shortcode, whose span it extends

AMPERSAND, BACKTICK, BANG, BAR, CARET, COLON, COMMA, DASH, EQUALS = map(ord, "&`!|^:,-=")
HASH, SECTION, SEMICOLON, SLASH, STAR, TILDE, UNDERSCORE = map(ord, "#§;/*~_")
LESS, GREATER, BRACKET, CLOSING_BRACKET, NEWLINE = map(ord, "<>[]\n")
LETTER_A, LETTER_F, LETTER_M, LETTER_X = map(ord, "afmx")
ENDS_OF_STYLING = tuple(map(ord, "=:;\"']>"))
MINECRAFT_STYLES = tuple(map(ord, "klmnorx"))
ESCAPE, IRC_COLOUR = 0x1B, 0x03
IRC_STYLES = (0x02, 0x0F, 0x11, 0x16, 0x1D, 0x1E, 0x1F)
MAX_CODE_POINT = 0x10FFFF
MAX_EMPHASIS = 3  # signs, as in ***this***
MAX_COST_AFTER_AMPERSAND = 12.5  # nats: "&mass" is a word, and no colour code


@inline
def _is_sign(code: int) -> bool:
    """Say whether markup may start with this character. With no branch, many are tested at once."""
    return (
        ((code < SPACE) & (code != NEWLINE))
        | ((code >= CARET) & (code <= BACKTICK))
        | (code == AMPERSAND)
        | (code == STAR)
        | (code == COLON)
        | (code == LESS)
        | (code == GREATER)
        | (code == BRACKET)
        | (code == BAR)
        | (code == TILDE)
        | (code == SECTION)
    )


SIGNS = np.fromiter(map(_is_sign, range(256)), bool)  # quicker for one character at a time


@inline
def may_have_markup(post: Buffer) -> bool:
    """Rule out most posts quickly."""
    found = False
    for at in range(len(post)):
        found |= _is_sign(post[at])
    return found


@inline
def strip_markup(post: Buffer, reader: Reader, space: Workspace) -> int:
    """Fill `space.unmarked` and `space.origins`. Return their length, or -1 for no markup."""
    text = space.unmarked[: len(post)]
    for at in range(len(post)):
        text[at] = post[at]
    changed, previous = False, SPACE
    for at in range(len(text)):
        if SIGNS[text[at] & 255] and 0 <= text[at] < 256:
            changed |= _unmark(text, at, previous, reader)
        if text[at] >= 0:
            previous = text[at]
    if not changed:
        return -1
    size = 0
    for at in range(len(text)):
        code = text[at]
        if code >= 0:
            text[size], space.origins[size, 0] = code, at
            size += 1
        if code != HIDDEN and size:
            space.origins[size - 1, 1] = at + 1
    return size


@inline
def _unmark(text: Buffer, at: int, previous: int, reader: Reader) -> bool:
    """Remove the markup that starts at a sign. `previous` is the last character that stays."""
    sign = text[at]
    if sign == COLON:
        return not is_digit(previous) and _shortcode(text, at, reader.keywords)
    if sign == AMPERSAND:
        return _entity(text, at, reader.keywords) or (
            reader.repairs and _ampersand_colours(text, at, reader.known, reader.guesses.costs)
        )
    if sign in (LESS, BRACKET):
        return _tag(text, at, previous, reader.keywords) or _comment(text, at)
    if sign == GREATER:
        return _reddit_spoiler(text, at)
    if sign < SPACE or sign in (SECTION, CARET):
        return _fill(text, at, _past_colour(text, at), HIDDEN)
    return previous != sign and _emphasis(text, at, previous)


@step
def _at(text: Buffer, at: int) -> int:
    """Return a character, or a space past the end."""
    code: int = text[at] if at < len(text) else SPACE
    return code


@step
def _fill(text: Buffer, start: int, end: int, code: int) -> bool:
    for at in range(start, end):
        text[at] = code
    return end > start


@step
def _replace(text: Buffer, start: int, end: int, code: int) -> bool:
    """Let one character stand for all from `start` to `end`."""
    _fill(text, start, end, CONTINUED)
    text[start] = code
    return True


@step
def _hex_value(code: int) -> int:
    if is_digit(code):
        return code & 15
    return (code | 32) - LETTER_A + 10 if LETTER_A <= code | 32 <= LETTER_F else -1


@step
def _number(text: Buffer, at: int, base: int, max_digits: int) -> tuple[int, int]:
    """Return the end and the value of a number."""
    end, value = at, 0
    while end - at < max_digits and 0 <= _hex_value(_at(text, end)) < base:
        value = min(value * base + _hex_value(text[end]), MAX_CODE_POINT + 1)
        end += 1
    return end, value


@step
def _entity(text: Buffer, at: int, keywords: Buffer) -> bool:
    """Decode `&eacute;`, `&#233;` or `&#xE9;`, even if escaped again, as in `&amp;eacute;`."""
    end, code = at + 1, AMPERSAND
    while code == AMPERSAND:
        if _at(text, end) == HASH:
            in_hex = _at(text, end + 1) | 32 == LETTER_X
            stop, found = _number(text, end + 1 + in_hex, 16 if in_hex else 10, MAX_WORD)
        else:
            stop, key = end, AMPERSAND
            while stop - end < MAX_WORD and is_alphanumeric(_at(text, stop)):
                key = extend(key, text[stop])
                stop += 1
            found = find(keywords, extend(key, SEMICOLON))
        if _at(text, stop) != SEMICOLON or not 0 < found <= MAX_CODE_POINT:
            break
        end, code = stop + 1, found
    if end > at + 1:
        return _replace(text, at, end, code)
    # Minecraft's plugins write a colour as &#ff0000.
    is_colour = _at(text, at + 1) == HASH and _number(text, at + 2, 16, 6)[0] == at + 8
    return is_colour and _fill(text, at, at + 8, HIDDEN)


@step
def _shortcode(text: Buffer, at: int, keywords: Buffer) -> bool:
    """Turn `:middle_finger:` into its emoji."""
    end, key = read_label(text, at + 1, len(text), COLON)
    while end - at < MAX_WORD and _at(text, end) in (UNDERSCORE, DASH):
        end, key = read_label(text, end + 1, len(text), extend(key, UNDERSCORE))
    if _at(text, end) != COLON:
        return False
    code = find(keywords, key)
    return code > 0 and _replace(text, at, end + 1, code)


@step
def _tag(text: Buffer, at: int, previous: int, keywords: Buffer) -> bool:
    """Remove a tag of HTML or BBCode, and leave the values of its attributes to be read."""
    opener = text[at]
    closer = GREATER if opener == LESS else CLOSING_BRACKET
    first = at + 1 + (_at(text, at + 1) == SLASH)
    name_end, key = read_label(text, first, len(text), opener)
    kind = find(keywords, key)
    if kind < 0:
        return False
    end = name_end
    while end < len(text) and text[end] != closer and text[end] != opener:
        end += 1
    rest = name_end
    while rest < end and text[rest] in (SPACE, SLASH, NEWLINE):
        rest += 1
    if _at(text, end) != closer:
        return False
    if rest == end:
        # With no closing tag, one letter in brackets is a letter: "[s]he", "f[u]n".
        if name_end == at + 2 and kind == INLINE_TAG and not _is_closed(text, at):
            return False
        return _fill(text, at, end + 1, HIDDEN if kind == INLINE_TAG else SPACE)
    while rest < end and (is_alphanumeric(text[rest]) or text[rest] == DASH):
        rest += 1
    if text[rest] != EQUALS:
        return False  # "[i mean it]" is no tag
    only_styling = _blank_styling(text, name_end, end, keywords)
    in_word = is_alphanumeric(previous) and is_alphanumeric(_at(text, end + 1))
    if kind == INLINE_TAG and only_styling and in_word:
        return _fill(text, at, end + 1, HIDDEN)
    text[end] = SPACE
    return _fill(text, at, name_end, SPACE)


@step
def _is_closed(text: Buffer, at: int) -> bool:
    """Say whether a tag of one letter is closed before it is opened again."""
    for place in range(at + 3, len(text) - 2):
        closing = text[place + 1] == SLASH
        same = text[place] == text[at] and text[place + 1 + closing] | 32 == text[at + 1] | 32
        if same and not is_alphanumeric(_at(text, place + 2 + closing)):
            return bool(closing)
    return False


@step
def _blank_styling(text: Buffer, at: int, stop: int, keywords: Buffer) -> bool:
    """Blank out attributes' names and colours. Say whether the tag holds no text for readers."""
    only_styling = True
    while at < stop:
        end, key = read_label(text, at, stop, EQUALS)
        kind = find(keywords, key) if text[end] in ENDS_OF_STYLING else -1
        follows_space = text[at - 1] == SPACE and text[at - 2] not in (COLON, SEMICOLON)
        if kind == SHOWN or (end > at and follows_space and kind != STYLING):
            only_styling = False
        if kind > 0:
            _fill(text, at, end, SPACE)
        at = end + 1
    return only_styling


@step
def _comment(text: Buffer, at: int) -> bool:
    """Remove an empty HTML comment. The words of any other are read."""
    end = at + 2
    while _at(text, end - 1) in (BANG, DASH, SPACE) and end < len(text) and text[at + 1] == BANG:
        if text[end] == GREATER:
            return _fill(text, at, end + 1, HIDDEN)
        end += 1
    return False


@step
def _reddit_spoiler(text: Buffer, at: int) -> bool:
    """Remove the signs of `>!this!<`."""
    if _at(text, at + 1) == BANG:
        for end in range(at + 2, len(text) - 1):
            if text[end] == BANG and text[end + 1] == LESS:
                return _fill(text, at, at + 2, HIDDEN) and _fill(text, end, end + 2, HIDDEN)
            if text[end] == GREATER:
                break
    return False


@step
def _emphasis(text: Buffer, at: int, previous: int) -> bool:
    """Remove a pair of Markdown's signs: `**bold**`, `||spoiler||`, `~~struck~~`, and backticks.

    Stars and bars also stand for letters, as in "f**k this s**t", so they must enclose whole words.
    """
    sign, size = text[at], _run(text, at)
    like_letters, opens_word = sign in (STAR, BAR), not is_alphanumeric(previous)
    if size > MAX_EMPHASIS or (size == 1 and sign not in (STAR, BACKTICK)):
        return False
    if _at(text, at + size) == SPACE or (like_letters and not opens_word):
        return False
    end, one_word = at + size, True
    while end < len(text) and text[end] != NEWLINE:
        run = _run(text, end) if text[end] == sign else 0
        if run == size:
            closes_word = not is_alphanumeric(_at(text, end + size))
            if text[end - 1] != SPACE and (
                closes_word or (not like_letters and (one_word or opens_word))
            ):
                return _fill(text, at, at + size, HIDDEN) and _fill(text, end, end + size, HIDDEN)
            if not (like_letters and is_alphanumeric(text[end - 1])):
                break
        one_word &= text[end] != SPACE
        end += max(run, 1)
    return False


@step
def _run(text: Buffer, at: int) -> int:
    """Return how many times a character stands in a row."""
    end = at + 1
    while end < len(text) and text[end] == text[at]:
        end += 1
    return end - at


@step
def _is_minecraft_code(code: int) -> bool:
    return _hex_value(code) >= 0 or code | 32 in MINECRAFT_STYLES


@step
def _past_colour(text: Buffer, at: int) -> int:
    """Return the end of a code of Minecraft (§c), Quake (^1), IRC or a terminal, or else `at`."""
    sign, following = text[at], _at(text, at + 1)
    if sign == SECTION:
        return at + 2 * _is_minecraft_code(following)
    if sign == CARET:
        return at + 2 * (is_digit(following) and is_alphanumeric(_at(text, at + 2)))
    if sign == IRC_COLOUR:
        end = _number(text, at + 1, 10, 2)[0]
        has_background = _at(text, end) == COMMA and is_digit(_at(text, end + 1))
        return _number(text, end + 1, 10, 2)[0] if has_background else end
    if sign == ESCAPE and following == BRACKET:
        end = at + 2
        while is_digit(_at(text, end)) or _at(text, end) == SEMICOLON:
            end += 1
        return end + 1 if _at(text, end) == LETTER_M else at
    return at + (sign in IRC_STYLES)


@step
def _ampersand_colours(text: Buffer, at: int, known: Buffer, costs: Buffer) -> bool:
    """Remove the colour codes of a word such as "&4mo&lron", but leave "rock&roll" as it is."""
    start = at
    while start > 0 and at - start < MAX_WORD and is_alphanumeric(text[start - 1]):
        start -= 1
    # Read the run of letters both ways: as one word without the codes, and as several with them.
    end, whole, letters, part, part_start = start, 0, 0, 0, start
    apart = dearest = 0.0
    while True:
        code = _at(text, end) if end - at < MAX_WORD else SPACE
        if is_alphanumeric(code):
            whole, part = extend(whole, code | 32), extend(part, code | 32)
            end, letters = end + 1, letters + 1
            continue
        if end > part_start:
            cost = cost_as_typed(find(known, part), end - part_start, costs)
            apart, dearest = apart + cost, max(dearest, cost)
        if code != AMPERSAND or not _is_minecraft_code(_at(text, end + 1)):
            break
        end, part, part_start = end + 2, text[end + 1] | 32, end + 1
    if end == at or dearest < MAX_COST_AFTER_AMPERSAND:
        return False
    if cost_as_typed(find(known, whole), letters, costs) >= apart:
        return False
    for place in range(at, end):
        if text[place] == AMPERSAND:
            _fill(text, place, place + 2, HIDDEN)
    return True
