"""Read word vectors from a spaCy pipeline, or from a GloVe, word2vec or fastText file."""

import codecs
import logging
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import Pipeline, unpacked

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
ZIP_MAGIC = b"PK\x03\x04"
PICKLE_MAGIC = b"\x80"
HEAD_BYTES = 1 << 16
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)? *(\d+)[ \t]+(\d+)[ \t\r]*\n")  # words and dimensions
_ENDS_IN_NUMBER = re.compile(rb"\s[-+]?\d+(\.\d*)?(e[-+]?\d+)?$")

log = logging.getLogger(__name__)


@contextmanager
def read_pipeline_vectors(
    pipeline: Pipeline,
) -> Iterator[tuple[list[str], NDArray[np.float32], dict[str, int]]]:
    """Yield a word for each row, the matrix, and the further words that share a row."""
    from spacy.strings import StringStore
    from spacy.vectors import Vectors  # type: ignore[import-not-found]

    with unpacked(pipeline) as folder:
        vectors = Vectors(strings=StringStore())
        vectors.from_disk(folder / "vocab")
        index = {vectors.strings[key]: row for key, row in vectors.key2row.items()}
        first: dict[int, str] = {}
        for word, row in index.items():
            first.setdefault(row, word)
        rows = list(first)  # spaCy lists the words commonest first, but may shuffle the rows
        renumbered = {row: number for number, row in enumerate(rows)}
        aliases = {word: renumbered[row] for word, row in index.items() if first[row] != word}
        yield [first[row] for row in rows], np.asarray(vectors.data)[rows], aliases


def read_vector_file(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    """Return the words and vectors of a file, text or binary, compressed or not."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_any

    log.info("Converting the vectors in %s, once.", path)
    try:
        with open_any(str(path), "rb") as file:
            head = file.read(HEAD_BYTES)
        header = _HEADER.match(head)
        shape = (int(header[1]), int(header[2])) if header else None
        if head.startswith(ZIP_MAGIC):
            raise ValueError("it is a ZIP archive, so unpack it first")
        if head.startswith(PICKLE_MAGIC):
            raise ValueError("it is a pickle, so export it with gensim's save_word2vec_format")
        if head.startswith(FASTTEXT_MAGIC):
            words, matrix = _from_gensim(load_facebook_vectors(str(path)))
        elif header and not _is_text_row(head[header.end() :], int(header[2])):
            load = KeyedVectors.load_word2vec_format
            words, matrix = _from_gensim(load(str(path), binary=True, unicode_errors="replace"))
        else:
            with open_any(str(path), "rb") as file:
                words, matrix = _read_text(file, shape)
        if not matrix.size or not np.isfinite(matrix.sum(dtype=np.float64)):
            raise ValueError("it is empty, or holds a value that is not a number")
        # word2vec's own tool cuts a few long words in the middle of a character.
        if sum("\ufffd" in word.rstrip("\ufffd") for word in words) > len(words) / 1000:
            raise ValueError("its words are not UTF-8, so save it as UTF-8")
    except (ValueError, EOFError, TypeError, NotImplementedError, struct.error) as error:
        raise InputError(
            f"{path} cannot be read as GloVe, word2vec or fastText vectors: {str(error)[:200]}."
        ) from error
    return words, matrix


def _from_gensim(vectors: Any) -> tuple[list[str], NDArray[np.float32]]:
    count = len(vectors.key_to_index)  # a repeated word leaves an empty slot at the end
    return vectors.index_to_key[:count], vectors.vectors[:count]


def _read_text(
    lines: Iterable[bytes], shape: tuple[int, int] | None
) -> tuple[list[str], NDArray[np.float32]]:
    """Read a word and its numbers from each line, below a header if that gave the `shape`.

    gensim's reader takes a tab for part of the word, and fills a short row with its one value.
    """
    words: dict[str, None] = {}
    numbers, rows, width = bytearray(), 0, shape[1] if shape else 0
    for number, line in enumerate(lines, 1):
        if not line.strip() or (shape and number == 1):
            continue
        # A word may be blank, or hold spaces as some of GloVe's do. The underscore keeps its place.
        line = b"_" + (line.removeprefix(codecs.BOM_UTF8) if number == 1 else line)
        width = width or len(line.split()) - 1
        start, *values = line.rsplit(None, width)
        try:
            if not values or len(values) != width or _ENDS_IN_NUMBER.search(start):
                raise ValueError("another count of numbers")
            row = np.array(values, np.float32)
        except ValueError as error:
            raise ValueError(f"line {number} is not a word and {width or 'its'} numbers") from error
        rows += 1
        if (word := start[1:].decode(errors="replace")) not in words:
            words[word] = None
            numbers += row.tobytes()
    if shape and rows != shape[0]:
        raise ValueError(f"its first line promises {shape[0]:,} words, and it has {rows:,}")
    return list(words), np.frombuffer(numbers, np.float32).reshape(len(words), width)


def _is_text_row(data: bytes, dimensions: int) -> bool:
    """Tell whether `data` starts with a word and numbers in writing, and not with raw floats."""
    values = re.split(rb"[ \t]", data, maxsplit=1)[-1][: 2 * dimensions].partition(b"\n")[0]
    written = not values.translate(None, b"0123456789.,eE+- \t\r")
    return written and len(values) >= min(2 * dimensions - 1, 5)
