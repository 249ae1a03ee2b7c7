"""Add up the scores of tokenised posts."""

from typing import NamedTuple

from offenseval_features.text.kernels import Buffer, Kernel
from offenseval_features.text.keys import find
from offenseval_features.text.ngrams import MAX_LENGTH, ngram_keys, pair_key
from offenseval_features.text.norms import norm_of
from offenseval_features.text.scan import CUT, MAX_WORD, SIZE, WORD

UNKNOWN, MUTED = -1, -2  # in place of a word's number
MAX_NGRAMS = 2 * MAX_WORD * MAX_LENGTH  # of one word
BIAS, HIGHEST, LOWEST = range(3)  # the rows of a model's `terms`


class Weights(NamedTuple):
    """A `Table`, indexed."""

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
    scores: Buffer,
    shares: Buffer,
) -> int:
    """Write each post's scores, and each token's share of them if `shares` has rows.

    A score is the bias, plus the sum over words and pairs divided by the norm, plus multiples of
    the highest and the lowest word's own score.
    """
    explain = len(shares) > 0
    for post in range(len(offsets) - 1):
        first, stop = offsets[post], offsets[post + 1]
        norm = float(norm_of(stop - first, weights.offset, weights.knee))
        for score in range(terms.shape[1]):
            total = highest = lowest = 0.0
            at_highest = at_lowest = first
            previous = UNKNOWN
            for token in range(first, stop):
                word, own, shared = tokens[token, WORD], 0.0, 0.0
                if word >= 0:
                    own = float(weights.words[word, score])
                    if previous >= 0:
                        pair = find(weights.pair_index, pair_key(previous, word))
                        shared = float(weights.pairs[pair, score]) if pair >= 0 else 0.0
                elif word == UNKNOWN:
                    cut, size = tokens[token, CUT], tokens[token, SIZE]
                    count = ngram_keys(chars, cut, size, weights.shortest, weights.longest, keys, 0)
                    for place in range(count):
                        ngram = find(weights.ngram_index, keys[place])
                        if ngram >= 0:
                            own += weights.ngrams[ngram, score]
                previous = word
                total += own + shared
                if own > highest:
                    highest, at_highest = own, token
                if own < lowest:
                    lowest, at_lowest = own, token
                if explain:
                    shares[token, score] = (own + shared / 2) / norm
                    if token > first:
                        shares[token - 1, score] += shared / 2 / norm
            highest *= terms[HIGHEST, score]
            lowest *= terms[LOWEST, score]
            scores[post, score] = terms[BIAS, score] + total / norm + highest + lowest
            if explain and stop > first:
                shares[at_highest, score] += highest
                shares[at_lowest, score] += lowest
    return 0
