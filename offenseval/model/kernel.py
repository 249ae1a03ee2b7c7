"""Add up the scores of tokenised posts."""

from typing import NamedTuple

from offenseval_features.text.compiling import INDEX, Buffer, Kernel, inline, step
from offenseval_features.text.keys import find
from offenseval_features.text.ngrams import MAX_LENGTH, ngram_keys, pair_key
from offenseval_features.text.norms import norm_of
from offenseval_features.text.scan import CUT, MAX_WORD, SIZE, WORD

UNKNOWN, MUTED = -1, -2  # in place of a word's number
MAX_NGRAMS = 2 * MAX_WORD * MAX_LENGTH  # of one word
PASSAGE = 5  # words
TERMS = BIAS, HIGHEST, LOWEST, HANDICAP = range(4)  # the rows of a model's `terms`


class Weights(NamedTuple):
    """A `Table`, indexed. Pairs and n-grams end with a row of zeros, for the -1 of a miss."""

    words: Buffer
    pair_index: Buffer
    pairs: Buffer
    ngram_index: Buffer
    ngrams: Buffer
    shortest: int
    longest: int
    offset: float
    knee: float


@Kernel
def add_up(
    tokens: Buffer,
    offsets: Buffer,
    chars: Buffer,
    weights: Weights,
    terms: Buffer,
    keys: Buffer,
    own: Buffer,
    scores: Buffer,
    shares: Buffer,
) -> int:
    """Write each post's scores, and each token's share of them if `shares` has rows.

    The sum over words and pairs is divided by the norm. The strongest passage, read as a post by
    itself less a handicap, takes that sum's place if it is higher, so polite words cannot bury an
    insult. The bias is added, and multiples of the highest and the lowest word's own score.
    """
    passage_norm = float(norm_of(PASSAGE, weights.offset, weights.knee))
    for score in range(terms.shape[1]):
        _look_up(tokens, chars, weights, score, keys, own)
        for post in range(len(offsets) - 1):
            first, stop = offsets[post] & INDEX, offsets[post + 1]
            norm = float(norm_of(stop - first, weights.offset, weights.knee))
            total = highest = lowest = passage = best = 0.0
            for token in range(first, stop):
                total += own[token]
                passage += own[token] - (own[token - PASSAGE] if token - first >= PASSAGE else 0.0)
                highest = own[token] if own[token] > highest else highest
                lowest = own[token] if own[token] < lowest else lowest
                best = passage if passage > best else best
            for token in range(first + 1, stop):
                total += _pair_score(tokens, token, weights, score)
            lift = max(0.0, best / passage_norm - terms[HANDICAP, score] - total / norm)
            lift *= best > 0
            highest *= terms[HIGHEST, score]
            lowest *= terms[LOWEST, score]
            scores[post, score] = terms[BIAS, score] + total / norm + lift + highest + lowest
            if len(shares) and stop > first:
                _share_sum(tokens, own, first, stop, norm, weights, score, shares)
                _share_peaks(own, first, stop, lift, highest, lowest, score, shares)
    return 0


@step
def _look_up(
    tokens: Buffer, chars: Buffer, weights: Weights, score: int, keys: Buffer, own: Buffer
) -> None:
    """Write each token's own score."""
    for token in range(len(tokens)):
        word, value = tokens[token, WORD], 0.0
        if word >= 0:
            value = float(weights.words[word, score])
        elif word == UNKNOWN:
            cut, size = tokens[token, CUT], tokens[token, SIZE]
            count = ngram_keys(chars, cut, size, weights.shortest, weights.longest, keys, 0)
            for place in range(count):
                value += weights.ngrams[find(weights.ngram_index, keys[place]), score]
        own[token] = value


@inline
def _pair_score(tokens: Buffer, token: int, weights: Weights, score: int) -> float:
    """Return the score of the pair that ends at a token."""
    left, right = tokens[token - 1, WORD], tokens[token, WORD]
    return float(weights.pairs[find(weights.pair_index, pair_key(left, right)), score])


@step
def _share_sum(
    tokens: Buffer,
    own: Buffer,
    first: int,
    stop: int,
    norm: float,
    weights: Weights,
    score: int,
    shares: Buffer,
) -> None:
    """Give each word its own score and half of each of its pairs'."""
    for token in range(first, stop):
        half = _pair_score(tokens, token, weights, score) / 2 / norm if token > first else 0.0
        shares[token, score] = own[token] / norm + half
        shares[max(first, token - 1), score] += half


@step
def _share_peaks(
    own: Buffer,
    first: int,
    stop: int,
    lift: float,
    highest: float,
    lowest: float,
    score: int,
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
    shares[at_highest, score] += highest
    shares[at_lowest, score] += lowest
    for token in range(max(first, end - PASSAGE), end):
        shares[token, score] += lift * own[token] / best
