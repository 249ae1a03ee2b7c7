"""Read word vectors from a spaCy pipeline, or from a GloVe, word2vec or fastText file."""

import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import Pipeline, unpacked

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
ZIP_MAGIC = b"PK\x03\x04"
PICKLE_MAGIC = b"\x80"
HEAD_BYTES = 1 << 16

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
    """Return the words and vectors of a file, text or binary, gzipped or not."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_any

    log.info("Converting the vectors in %s, once.", path)
    try:
        with open_any(str(path), "rb") as file:
            head = file.read(HEAD_BYTES)
        if head.startswith(ZIP_MAGIC):
            raise ValueError("it is a ZIP archive, so unpack it first")
        if head.startswith(PICKLE_MAGIC):
            raise ValueError("it is a pickle, so export it with gensim's save_word2vec_format")
        if head.startswith(FASTTEXT_MAGIC):
            vectors = load_facebook_vectors(str(path))
        else:
            first, _, rest = head.removeprefix(b"\xef\xbb\xbf").partition(b"\n")
            header = len(first.split()) == 2 and all(map(bytes.isdigit, first.split()))
            vectors = KeyedVectors.load_word2vec_format(
                str(path),
                binary=header and not _is_text_row(rest, int(first.split()[1])),
                no_header=not header,
                encoding="utf-8-sig",
                unicode_errors="replace",  # word2vec's own tool cuts long words mid-character
            )
        # gensim keeps the first of a repeated word, and leaves an empty slot at the end.
        count = len(vectors.key_to_index)
        words, matrix = vectors.index_to_key[:count], vectors.vectors[:count]
        if not matrix.size or not np.isfinite(matrix.sum(dtype=np.float64)):
            raise ValueError("it is empty, or holds a value that is not a number")
        if matrix.shape[1] > 1 and matrix[-1, 0] and not np.ptp(matrix[-1]):
            raise ValueError("its last line is cut short")  # gensim repeats a lone value
    except (ValueError, EOFError, TypeError, NotImplementedError, struct.error) as error:
        raise InputError(
            f"{path} cannot be read as GloVe, word2vec or fastText vectors: {str(error)[:200]}."
        ) from error
    return words, matrix


def _is_text_row(data: bytes, dimensions: int) -> bool:
    """Tell whether `data` starts with a word and numbers in writing, and not with raw floats."""
    values = data.partition(b" ")[2][: 2 * dimensions].partition(b"\n")[0]
    return len(values) >= 2 * dimensions - 1 and not values.translate(None, b"0123456789.eE+- \r")
