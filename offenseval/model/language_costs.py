"""The compiled loops that find the posts which may not be English, and then their language."""

from typing import NamedTuple

from offenseval.model.scorer import UNKNOWN
from offenseval.model.table_sums import AHEAD
from offenseval.model.vocabularies import LEAD_ZERO, Vocabularies, place_of
from offenseval_features.text.characters import CODE, DIGIT, LETTER, MASK, ODD, UPPER, reading_of
from offenseval_features.text.compiling import INDEX, Buffer, Kernel, inline, step
from offenseval_features.text.keys import expect, extend, find
from offenseval_features.text.keywords import ABUSIVE
from offenseval_features.text.ngrams import EDGE
from offenseval_features.text.scan import (
    CUT,
    END,
    HANDLE_KEY,
    KEY,
    LINK_KEY,
    SIZE,
    SPACE,
    START,
    WORD,
)

# Costs, as in `vocabularies`. A word's lead is how much less it costs in English than elsewhere.
# The first four are the leads of words that `english_leads` lacks.
REPAIRED_LEAD = -1
RARE_LEAD = -4  # the English lexicon has it
UNKNOWN_LEAD = -8
OTHER_SCRIPT_LEAD = -40
FOREIGN_RUN = -88  # a run of words with this lead makes any post doubtful
UNSEEN_TRIGRAM = 64
OTHER_SCRIPT = 24  # a letter of an unseen trigram, in the list for other scripts
NEVER = 1_000_000
FIRST_ACCENTED, LAST_LATIN = 0xC0, 0x2FF
FIRST_IDEOGRAPH, LAST_IDEOGRAPH = 0x3400, 0x9FFF
NO_WORD = 255  # in place of a piece's first cost
DISGUISED = 1 << 62  # in place of the holders of a word with digits or signs
MOST_PER_LETTER = 24  # the most that a word counts against a language, for each of its letters
FEWEST_WORDS = 4  # a post with this many is unsure if its list has under half of them


class Typed(NamedTuple):
    """Some posts as they were typed, and as the English tokeniser read them."""

    pieces: Buffer  # these three are a `Batch` with no word repaired
    offsets: Buffer
    chars: Buffer
    tokens: Buffer  # the English tokens, and where each post's begin
    firsts: Buffer
    shifts: Buffer  # for each post, how much further on its tokens' spans lie than its pieces'
    word_costs: Buffer  # of the English lexicon


class Findings(NamedTuple):
    """What `find_languages` writes."""

    lists: Buffer  # for each post: the list that fits best
    mixed: Buffer  # whether it has both English words and others
    unsure: Buffer  # whether that list lacks most of its words
    text: Buffer  # the posts, in which it blanks the words that are not English
    costs: Buffer  # the others are scratch space: pieces × lists, less each piece's least
    own: Buffer  # for each list: the cost of one word, and of one post
    totals: Buffer
    holders: Buffer  # for each piece: a bit for each list that has it, and its lead
    leads: Buffer


@Kernel
def find_doubtful(
    tokens: Buffer, offsets: Buffer, chars: Buffer, leads: Buffer, doubtful: Buffer
) -> int:
    """Flag the posts that English does not lead, or with a foreign run. Return their number."""
    count = 0
    for post in range(len(offsets) - 1):
        lead = run = worst = 0
        for token in range(offsets[post], offsets[post + 1]):
            expect(leads, tokens[min(token + AHEAD, len(tokens) - 1) & INDEX, KEY])
            key, word = tokens[token & INDEX, KEY], tokens[token & INDEX, WORD]
            found, other = find(leads, key), REPAIRED_LEAD if key < 0 else RARE_LEAD
            if word == UNKNOWN:
                latin = chars[tokens[token, CUT]] & CODE <= LAST_LATIN
                other = UNKNOWN_LEAD if latin else OTHER_SCRIPT_LEAD
            own = found - LEAD_ZERO if found >= 0 else other
            lead, run = lead + own, min(run + own, 0)
            worst = min(worst, run)
        doubtful[post] = (lead < 0) | (worst < FOREIGN_RUN)
        count += doubtful[post]
    return count


@Kernel
def find_languages(typed: Typed, known: Vocabularies, found: Findings) -> int:
    """Find the list in which each post's words cost least, as naive Bayes does."""
    costs, totals = found.costs, found.totals
    for post in range(len(found.lists)):
        for column in range(len(totals)):
            totals[column] = known.priors[column]
        first, stop, token = typed.offsets[post], typed.offsets[post + 1], typed.firsts[post]
        for piece in range(first, stop):
            token, repaired = _repaired_cost(typed, post, piece, token, known)
            if not _weigh(typed, piece, repaired, known, found):
                costs[piece, 0] = NO_WORD
            elif piece == first or typed.pieces[piece, KEY] != typed.pieces[piece - 1, KEY]:
                for column in range(len(totals)):
                    totals[column] += costs[piece, column]
        rival, words, listed = 1, 0, 0
        for column in range(1, len(totals)):
            rival = column if totals[column] < totals[rival] else rival
        best = rival if totals[rival] < totals[0] else 0
        for piece in range(first, stop):
            if costs[piece, 0] not in (0, NO_WORD):  # 0 is an English word
                words, listed = words + 1, listed + (found.holders[piece] >> best & 1)
        found.lists[post], found.unsure[post] = best, words >= FEWEST_WORDS and 2 * listed < words
        close = best > 0 and totals[0] - totals[best] < known.prices.doubt
        found.mixed[post] = close or _keep_english(typed, post, rival, known, found)
    return 0


@step
def _repaired_cost(
    typed: Typed, post: int, piece: int, token: int, known: Vocabularies
) -> tuple[int, int]:
    """Return the first token that reaches a piece, and the cost of the words read behind it."""
    tokens, pieces, shift = typed.tokens, typed.pieces, typed.shifts[post]
    start, end = pieces[piece, START] + shift, pieces[piece, END] + shift
    while token < typed.firsts[post + 1] and tokens[token, END] <= start:
        token += 1
    price = known.prices.typo
    for place in range(pieces[piece, CUT], pieces[piece, CUT] + pieces[piece, SIZE]):
        entry = typed.chars[place]
        if entry & (DIGIT | MASK) or (entry & ODD and entry & CODE > LAST_LATIN):
            price = known.prices.disguise
    cost, last = 0, token
    while last < typed.firsts[post + 1] and tokens[last, START] < end:
        if tokens[last, KEY] == pieces[piece, KEY]:
            return token, NEVER
        word, size = tokens[last, WORD], tokens[last, END] - tokens[last, START]
        if word < 0:
            return token, NEVER
        if size > end - start:  # pieces that were joined share their word's cost
            whole = typed.word_costs[word] + known.prices.disguise
            return token, whole * (end - start + 1) // (size + 1)
        cost += typed.word_costs[word]
        last += 1
    return token, cost + price if last > token else NEVER


@step
def _weigh(typed: Typed, piece: int, repaired: int, known: Vocabularies, found: Findings) -> bool:
    """Write what a piece costs in each list, above the least. Return whether it is a word."""
    key, prices, own = typed.pieces[piece, KEY], known.prices, found.own
    cut, size = typed.pieces[piece, CUT], typed.pieces[piece, SIZE]
    if key in (HANDLE_KEY, LINK_KEY):
        return False
    flags = holders = 0
    for place in range(cut, cut + size):
        flags |= typed.chars[place]
    if not (flags & LETTER or FIRST_IDEOGRAPH <= key <= LAST_IDEOGRAPH):
        return False

    bucket, check = place_of(key)
    first, stop, cheapest = known.starts[bucket], known.starts[bucket + 1], NEVER
    for entry in range(first, stop):
        if known.checks[entry] == check:
            cheapest = min(cheapest, known.costs[entry])
    # A common word rules out the lists that lack it, however it is spelt.
    common = cheapest + prices.foreign_word <= prices.least_unlisted
    _spell(typed.chars, cut, -1 if common else size, known, own)
    for entry in range(first, stop):
        if known.checks[entry] == check:
            own[known.lists[entry]] = known.costs[entry]
            holders |= 1 << int(known.lists[entry])
    found.holders[piece], accented = DISGUISED if flags & (DIGIT | MASK) else holders, False
    for place in range(typed.pieces[piece, START], typed.pieces[piece, END]):
        accented |= FIRST_ACCENTED <= found.text[place] <= LAST_LATIN
    own[0] = min(own[0], repaired) + prices.disguise * accented
    least = NEVER
    for column in range(len(own)):
        least = min(least, own[column])
    if own[0] < prices.everyday:
        own[0] = min(own[0], least + prices.everyday_word)
    like_name = typed.chars[cut] & UPPER or not holders
    most = prices.foreign_name if like_name and flags & CODE <= LAST_LATIN else prices.foreign_word
    most = min(most, MOST_PER_LETTER * size, own[0] - least + prices.english_word)
    for column in range(len(own)):
        found.costs[piece, column] = min(own[column] - least, most)
    return True


@inline
def _spell(chars: Buffer, cut: int, size: int, known: Vocabularies, own: Buffer) -> None:
    """Write what a word costs in each list that lacks it. A size of -1 gives the least."""
    other, unseen, strange = len(own) - 1, 0, 0
    for column in range(len(own)):
        own[column] = known.prices.unlisted
    first = second = EDGE
    for place in range(cut, cut + size + 1):
        third = chars[place] & CODE if place < cut + size else EDGE
        row = find(known.trigram_index, extend(extend(first, second), third))
        if row >= 0:
            for column in range(len(own)):
                own[column] += known.trigrams[row, column]
        else:
            unseen += 1
            strange += place < cut + size and reading_of(chars[place]) > LAST_LATIN
        first, second = second, third
    own[other] -= strange * (UNSEEN_TRIGRAM - OTHER_SCRIPT)
    for column in range(len(own)):
        own[column] = max(own[column] + unseen * UNSEEN_TRIGRAM, known.prices.least_unlisted)


@step
def _keep_english(typed: Typed, post: int, best: int, known: Vocabularies, found: Findings) -> bool:
    """Blank a post's words outside its runs of English, and return whether it has both kinds.

    Each word's lead takes in those of its neighbours, as far as a switch of language would cost
    more. That is the Viterbi path over two states.
    """
    first, stop, switch = typed.offsets[post], typed.offsets[post + 1], known.prices.switch
    english = found.lists[post] == 0
    before = after = 0 if english else -switch
    for piece in range(first, stop):
        found.leads[piece] = before
        before = min(max(before + _lead(typed, piece, best, known, found), -switch), switch)
    kept = blanked = 0
    for piece in range(stop - 1, first - 1, -1):
        after += _lead(typed, piece, best, known, found)
        if found.costs[piece, 0] != NO_WORD:
            if found.leads[piece] + after > 0:
                kept += 1
            else:
                blanked += 1
                for place in range(typed.pieces[piece, START], typed.pieces[piece, END]):
                    found.text[place] = SPACE
        after = min(max(after, -switch), switch)
    return kept > 0 and (blanked > 2 or not english)  # two strange words are mostly a name


@inline
def _lead(typed: Typed, piece: int, best: int, known: Vocabularies, found: Findings) -> int:
    """Return how much likelier a piece is in English than in the post's language.

    A stray English word makes no run, unless it is abusive or disguised.
    """
    if found.costs[piece, 0] == NO_WORD:
        return 0
    lead = int(known.prices.benefit + found.costs[piece, best] - found.costs[piece, 0])
    roles = find(known.keywords, typed.pieces[piece, KEY])
    abusive = (roles > 0 and roles & ABUSIVE != 0) or found.holders[piece] == DISGUISED
    return lead + known.prices.switch * (abusive and lead > known.prices.switch)
