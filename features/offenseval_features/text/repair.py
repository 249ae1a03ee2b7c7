"""Choose the likeliest reading of one word: as typed, respelt, or as several words."""

from offenseval_features.text.buffers import Reader, Workspace
from offenseval_features.text.characters import CODE, DIGIT, LETTER, ODD, STAR, UPPER, reading_of
from offenseval_features.text.codes import is_hexadecimal, is_quantity
from offenseval_features.text.compiling import INDEX, Buffer, inline, step
from offenseval_features.text.compounds import (
    RUN_TOGETHER,
    by_capitals,
    by_parts,
    count_parts,
    put_parts,
)
from offenseval_features.text.keys import extend, find
from offenseval_features.text.names import splits_like_name
from offenseval_features.text.respell import (
    NEVER,
    Guesses,
    by_consonants,
    by_edit,
    by_skeleton,
    by_slip,
    by_stars,
    word_cost,
)
from offenseval_features.text.scan import (
    CUT,
    END,
    FLAGS,
    KEY,
    NAME,
    SIZE,
    START,
    WORD,
    extend_by,
    put,
)

# Costs in nats, as in `respell`.
NAME_DISCOUNT = 2.0  # a word with a capital may be a name, and is less readily respelt
NAME_DISCOUNT_OF_TWO = 6.0  # many names are two words: "Dickson"
CONVINCING = 15.0  # a respelling this cheap ends the search
SUBSTITUTION = 2.0  # for any digits, signs or look-alike letters
PER_DIGIT = 1.0  # more for each digit among the letters, if the word has a second disguise too
STRAY_SIGNS = 5.0
CLEAR_PART = 11.0  # words this cheap on average, split at capitals, end the search
RARE = 12.0  # a known word that costs more may be a misspelling which the lexicon picked up
MIN_MEAN_PART = 2.5  # letters: shorter parts are random capitals, as in "iDiOt"
BENEFIT_OF_DOUBT = (2.5, 1.5, 0.5)  # for such a word of three, four, and more letters
STAR_TRIES = 1_000
MAX_EDITED = 14  # letters
MAX_ACRONYM = 4  # letters
RESPELT, TYPO = -1, -2  # in place of a token's key
BAR = ord("|")


@step
def repair(
    text: Buffer, first: int, last: int, limit: float, reader: Reader, space: Workspace, count: int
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
    stars = bars = odd = digits = inner_digits = 0
    for place in range(size):
        entry = chars[cut + place]
        plain[place] = reading_of(entry)
        stars += plain[place] == STAR
        bars += entry & CODE == BAR
        odd |= entry & ODD
        digits += entry & DIGIT != 0
        inner_digits = digits if entry & LETTER else inner_digits
    price, how = SUBSTITUTION * (odd != 0), RESPELT

    if stars:
        word, cost = by_stars(plain, size, STAR_TRIES * (stars < size), guesses)
    else:
        word, cost = by_skeleton(plain, size, guesses)
    # With any second disguise, too many codes would spell something.
    like_code = digits > 0 and not spaced and is_hexadecimal(chars, cut, size)
    if (like_code or 2 * digits >= size) and word >= 0 and cost > word_cost(guesses.costs, word):
        cost = NEVER
    if stars or bars > 1:
        bare, bare_cost, lead, trail = _without_signs(chars, cut, size, reader.known, guesses.costs)
        if bare_cost < cost + STRAY_SIGNS * (lead + trail == stars + bars) and bare_cost < limit:
            put(space.tokens, count, RESPELT, bare, 0, 0, start + lead, end - trail)
            return count + 1
    if spaced:
        whole = find(reader.known, extend_by(0, chars, cut, size))
        if whole >= 0 and not odd and word_cost(guesses.costs, whole) < cost:
            word, cost = whole, word_cost(guesses.costs, whole)
    if cost + price < limit:
        limit = cost + price
    else:
        word = -1

    if strange and not like_code and (word < 0 or limit > CONVINCING):
        name = flags & NAME != 0 and word < 0 and not (odd or spaced)
        at_capitals = flags & (UPPER | NAME) == UPPER and not spaced
        price += PER_DIGIT * inner_digits
        cost, parts = _by_capitals(cut, size, reader, space) if at_capitals else (NEVER, 0)
        if cost >= CLEAR_PART * parts and 3 <= size <= MAX_EDITED and not (stars or spaced):
            found, typo_cost = _by_typo(plain, size, odd != 0, limit, guesses)
            if typo_cost + price + NAME_DISCOUNT * name < limit:
                word, limit = found, typo_cost + price + NAME_DISCOUNT * name
                how = RESPELT if name else TYPO
        bound = limit - price - RUN_TOGETHER * (not spaced)
        if cost < limit or (size >= 4 - spaced and _splits(cut, size, name, bound, reader, space)):
            return put_parts(text, start, end, cut, size, reader, space, count)

    if word < 0:
        return count
    put(space.tokens, count, how, word, 0, 0, start, end)
    return count + 1


@inline
def _by_typo(
    plain: Buffer, size: int, odd: bool, limit: float, guesses: Guesses
) -> tuple[int, float]:
    """Return the likeliest word that is one typo away, or that lost its vowels."""
    word, best = by_edit(plain, size, guesses) if size > 3 else (-1, NEVER)
    if not odd:
        found, cost = by_consonants(plain, size, guesses)
        if cost < best:
            word, best = found, cost
        found, cost = by_slip(plain, size, min(best, limit), guesses)
        if cost < best:
            word, best = found, cost
    return word, best


@inline
def _by_capitals(cut: int, size: int, reader: Reader, space: Workspace) -> tuple[float, int]:
    """Return the cost and the number of the words of "BigIdea", unless the capitals are random."""
    cost = by_capitals(space.chars, cut, size, reader.known, reader.guesses.costs, space.path)
    parts = count_parts(size, space.path)
    return (cost, parts) if 2 <= parts <= size / MIN_MEAN_PART else (NEVER, 0)


@inline
def _splits(
    cut: int, size: int, name: bool, bound: float, reader: Reader, space: Workspace
) -> bool:
    """Say whether a word splits into several for under `bound`."""
    chars, path, guesses = space.chars, space.path, reader.guesses
    cost = by_parts(space.plain, chars, cut, size, bound, guesses, space.totals, path)
    if cost < bound and name and splits_like_name(size, space.plain, path, reader.keywords):
        cost += NAME_DISCOUNT_OF_TWO
    return cost < bound


@step
def _without_signs(
    chars: Buffer, cut: int, size: int, known: Buffer, costs: Buffer
) -> tuple[int, float, int, int]:
    """Read stars and bars as emphasis or a footnote: "note*", "fu||ck||".

    Return the word, its cost, and the number of signs before and after it.
    """
    key = letters = lead = trail = 0
    for place in range(cut, cut + size):
        if reading_of(chars[place]) == STAR or chars[place] & CODE == BAR:
            lead, trail = lead + (letters == 0), trail + 1
        else:
            key, letters, trail = extend(key, chars[place] & CODE), letters + 1, 0
    word, inside = find(known, key), lead + letters + trail < size
    if word < 0 or letters < (3 if inside else min(size - letters + 1, 4)):
        return -1, NEVER, 0, 0
    return word, word_cost(costs, word) + STRAY_SIGNS * inside, lead, trail


@inline
def respell_rare(
    first: int, stop: int, tokens: Buffer, chars: Buffer, plain: Buffer, guesses: Guesses
) -> None:
    """Respell those of a post's tokens that are rare words of the lexicon, such as "stpid".

    Many are real words, as "foe" and "botch" are. They get the benefit of the doubt, unless the
    post has other typos.
    """
    typo = first  # the search for one has come so far
    for token in range(first & INDEX, stop):
        known = tokens[token, WORD]
        if known < 0 or word_cost(guesses.costs, known) <= RARE or tokens[token, KEY] < 0:
            continue
        cut, size, limit = tokens[token, CUT], tokens[token, SIZE], word_cost(guesses.costs, known)
        if not 3 <= size <= MAX_EDITED or (chars[cut + 1] & UPPER and size <= MAX_ACRONYM):
            continue
        for place in range(size):
            plain[place] = chars[cut + place] & CODE
        while typo < stop and tokens[typo & INDEX, KEY] != TYPO:
            typo += 1
        limit -= 0.0 if typo < stop else BENEFIT_OF_DOUBT[min(size, 5) - 3]
        word, cost = by_consonants(plain, size, guesses)
        if word < 0 and not chars[cut] & ~chars[cut + 1] & UPPER:
            word, cost = by_slip(plain, size, limit, guesses)
        if cost < limit:
            tokens[token, KEY], tokens[token, WORD], typo = TYPO, word, token
