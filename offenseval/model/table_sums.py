"""The compiled loop that adds up a table's scores for tokenised posts."""

from typing import NamedTuple

from offenseval.model.scorer import UNKNOWN
from offenseval_features.text.compiling import INDEX, Buffer, Kernel, inline, prefetch, step
from offenseval_features.text.keys import expect, find
from offenseval_features.text.ngrams import MAX_LENGTH, ngram_keys, pair_key
from offenseval_features.text.norms import norm_of
from offenseval_features.text.scan import CUT, MAX_WORD, SIZE, WORD

MAX_NGRAMS = 2 * MAX_WORD * MAX_LENGTH  # of one word
PASSAGE = 5  # words
AHEAD = 16  # tokens, between `expect` and `find`
NO_PASSAGE = 1e6  # a handicap that no passage overcomes
TERMS = HIGHEST, LOWEST, HANDICAP = range(3)  # the rows of a table's `terms`


class Indexed(NamedTuple):
    """A `Table` as the loop reads it. Scores are columns × features, in units of `step`."""

    words: Buffer
    pair_index: Buffer
    pairs: Buffer
    ngram_index: Buffer
    ngrams: Buffer
    terms: Buffer
    step: float
    shortest: int
    longest: int
    offset: float
    knee: float
    start: int


@Kernel
def add_up(
    tokens: Buffer,
    offsets: Buffer,
    chars: Buffer,
    table: Indexed,
    posts: Buffer,
    first_column: int,
    stop_column: int,
    found: Buffer,
    own: Buffer,
    logits: Buffer,
    shares: Buffer,
) -> int:
    """Add some posts' scores to `logits`, and each token's part to `shares` if that has rows.

    The sum over words and pairs is divided by the norm. The strongest passage, read as a post by
    itself less a handicap, takes that sum's place if it is higher, so polite words cannot bury an
    insult. Multiples of the highest and the lowest word's own score are added.

    `found` and `own` are scratch space: for one word's n-grams followed by one post's pairs, and
    for each token's own score. `own` is left with those of the first column.
    """
    passage_norm = float(norm_of(PASSAGE, table.offset, table.knee))
    first_score = (first_column - table.start) * table.words.shape[1]
    for post in posts:
        first, stop = offsets[post & INDEX] & INDEX, offsets[(post + 1) & INDEX]
        norm = float(norm_of(stop - first, table.offset, table.knee))
        pairs_end = MAX_NGRAMS
        for token in range(first, stop):
            coming = min(token + AHEAD, len(tokens) - 1) & INDEX
            expect(table.pair_index, _pair_at(tokens, coming))
            prefetch(table.words, first_score + tokens[coming, WORD])
            found[pairs_end & INDEX] = pair = find(table.pair_index, _pair_at(tokens, token))
            pairs_end += (pair >= 0) & (token > first)
        for column in range(stop_column - 1, first_column - 1, -1):
            row = (column - table.start) & INDEX
            total = highest = lowest = passage = best = 0.0
            for token in range(first, stop):
                own[token] = _word_score(tokens, token, chars, table, row, found)
                total += own[token]
                passage += own[token] - (own[token - PASSAGE] if token - first >= PASSAGE else 0.0)
                highest = own[token] if own[token] > highest else highest
                lowest = own[token] if own[token] < lowest else lowest
                best = passage if passage > best else best
            for place in range(MAX_NGRAMS, pairs_end):
                total += table.pairs[row, found[place] & INDEX] * table.step
            lift = max(0.0, best / passage_norm - table.terms[HANDICAP, row] - total / norm)
            lift *= best > 0
            highest *= table.terms[HIGHEST, row]
            lowest *= table.terms[LOWEST, row]
            logits[post, column] += total / norm + lift + highest + lowest
            if len(shares) and stop > first:
                _share_sum(tokens, own, first, stop, norm, table, column, shares)
                _share_peaks(own, first, stop, lift, highest, lowest, column, shares)
    return 0


@inline
def _word_score(
    tokens: Buffer, token: int, chars: Buffer, table: Indexed, row: int, keys: Buffer
) -> float:
    """Return a known word's score, the sum of an unknown one's n-grams, or 0 for a muted one."""
    word, score = tokens[token, WORD], 0.0
    if word >= 0:
        score += table.words[row, word]
    elif word == UNKNOWN:
        cut, size = tokens[token, CUT], tokens[token, SIZE]
        hits, count = 0, ngram_keys(chars, cut, size, table.shortest, table.longest, keys, 0)
        for place in range(count):
            expect(table.ngram_index, keys[place])
        for place in range(count):
            keys[hits] = ngram = find(table.ngram_index, keys[place])
            hits += ngram >= 0
        for place in range(hits):
            score += table.ngrams[row, keys[place] & INDEX]
    return score * table.step


@inline
def _pair_at(tokens: Buffer, token: int) -> int:
    """Return the key of the pair that ends at a token."""
    key: int = pair_key(tokens[max(token - 1, 0), WORD], tokens[token, WORD])
    return key


@step
def _share_sum(
    tokens: Buffer,
    own: Buffer,
    first: int,
    stop: int,
    norm: float,
    table: Indexed,
    column: int,
    shares: Buffer,
) -> None:
    """Give each word its own score and half of each of its pairs'."""
    for token in range(first, stop):
        shares[token, column] += own[token] / norm
        pair = find(table.pair_index, _pair_at(tokens, token)) if token > first else -1
        if pair >= 0:
            half = table.pairs[column - table.start, pair] * table.step / 2 / norm
            shares[token - 1, column] += half
            shares[token, column] += half


@step
def _share_peaks(
    own: Buffer,
    first: int,
    stop: int,
    lift: float,
    highest: float,
    lowest: float,
    column: int,
    shares: Buffer,
) -> None:
    """Credit the two strongest words, and the strongest passage's words by their scores."""
    at_highest = at_lowest = end = first
    passage = best = 0.0
    for token in range(first, stop):
        at_highest = token if own[token] > own[at_highest] else at_highest
        at_lowest = token if own[token] < own[at_lowest] else at_lowest
        passage += own[token] - (own[token - PASSAGE] if token - first >= PASSAGE else 0.0)
        if passage > best:
            best, end = passage, token + 1
    shares[at_highest, column] += highest
    shares[at_lowest, column] += lowest
    for token in range(max(first, end - PASSAGE), end):
        shares[token, column] += lift * own[token] / best
