"""Compute the chunks of a design on all cores or a cluster, and number their words alike."""

import logging
import time
from collections.abc import Iterator, Mapping
from itertools import accumulate

import numpy as np
from scipy import sparse

from offenseval.svm import store
from offenseval.svm.extraction import Extractor, FeatureChunk, Words
from offenseval_features.group import FeatureGroup, Matrix
from offenseval_features.parsing.parse_cache import parse, parse_ahead
from offenseval_features.progress import track
from offenseval_features.storage import trim
from offenseval_features.text.text_column import TextColumn
from offenseval_features.workers import distribute, on_cluster

logger = logging.getLogger(__name__)

CHUNK_POSTS = 25_000
STORED_POSTS = 100_000  # the chunks of more posts are kept on disk
LOCAL_POSTS = 2_000  # fewer are done before a cluster could be sent the groups


def build_chunks(
    groups: Mapping[str, FeatureGroup], extractor: Extractor, texts: TextColumn
) -> tuple[list[FeatureChunk], Words, str | None]:
    """Return the chunks, the columns of their counts, and their name if the cache holds them."""
    started = time.time()
    starts = range(0, max(1, len(texts)), CHUNK_POSTS)
    names: list[str] = []
    if len(texts) > STORED_POSTS:
        origin = store.digest_of_groups(groups)
        names = [*accumulate(texts.slices(CHUNK_POSTS), store.digest_of_posts, initial=origin)][1:]
    kept = [store.read_chunk(name) for name in names] or [None] * len(starts)
    missing = [start for start, found in zip(starts, kept, strict=True) if found is None]
    if names:
        trim(started)
        if len(missing) < len(starts):
            logger.info(f"The cache has {len(starts) - len(missing)} of {len(starts)} chunks.")

    fresh = _extract(extractor, texts, missing)
    numbers: dict[str, dict[str, int]] = {source: {} for source in extractor.kinds_of_counts}
    chunks = []
    for place in track(range(len(starts)), "Features", len(starts)):
        found, kept[place] = kept[place], None
        if found:
            chunk, new_words = found
            for source, known in numbers.items():
                known.update({word: n for n, word in enumerate(new_words[source], len(known))})
        else:
            chunk, words = next(fresh)
            new_words = {s: _renumber(chunk.counts[s], words[s], numbers[s]) for s in numbers}
            _widen(chunk, numbers)
            if names:
                store.write_chunk(names[place], chunk, new_words)
                # Another run may have cleared the cache already.
                chunk, _ = store.read_chunk(names[place]) or (chunk, words)
        chunks.append(chunk)
    next(fresh, None)  # ends the iterator, which releases the workers
    for chunk in chunks:
        _widen(chunk, numbers)
    if names:
        trim(started)
    words = {source: list(known) for source, known in numbers.items()}
    return chunks, words, names[-1] if names else None


def _extract(
    extractor: Extractor, texts: TextColumn, starts: list[int]
) -> Iterator[tuple[FeatureChunk, Words]]:
    if not starts:
        return iter(())
    language = extractor.parsed_language
    if language and len(starts) > 1:
        # In one pass, because a single chunk is too little to keep a cluster busy.
        wanted = np.isin(np.arange(len(texts)) // CHUNK_POSTS * CHUNK_POSTS, starts)
        parse_ahead(texts.take(np.flatnonzero(wanted)), language)
    slices = (texts[start : start + CHUNK_POSTS] for start in starts)
    # Send the parses with the posts, since a worker's cache does not have them.
    parts = ((own, parse(own, language) if language else None) for own in slices)
    if len(starts) == 1 and (len(texts) < LOCAL_POSTS or not on_cluster()):
        return map(extractor, parts)
    return distribute(extractor, parts, threads=True)


def _renumber(counts: Matrix, words: list[str], known: dict[str, int]) -> list[str]:
    """Give the columns of `counts` the numbers in `known`, and return the words that were new."""
    before = len(known)
    columns = np.array([known.setdefault(word, len(known)) for word in words], np.int32)
    counts.indices = columns[counts.indices]
    return [words[place] for place in np.flatnonzero(columns >= before).tolist()]


def _widen(chunk: FeatureChunk, numbers: Mapping[str, dict[str, int]]) -> None:
    for source, counts in chunk.counts.items():
        entries = (counts.data, counts.indices, counts.indptr)
        chunk.counts[source] = sparse.csr_matrix(entries, (chunk.size, len(numbers[source])))
