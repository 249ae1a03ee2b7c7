"""Word vectors, converted once to plain arrays and then memory-mapped."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval_features.exceptions import InputError
from offenseval_features.parsing.pretrained import (
    FOREIGN_VECTORS,
    VECTORS,
    Pipeline,
    file_checksum,
    pipeline_folder,
)
from offenseval_features.storage import cached, entry_key
from offenseval_features.vectors.files import read_pipeline_vectors, read_vector_file

# GloVe Twitter's spellings of the tokeniser's placeholders.
PLACEHOLDERS = {"@user": "<user>", "url": "<url>"}
NAMED = VECTORS | FOREIGN_VECTORS


class VectorStore:
    """A set of word vectors. `words[i]` is the word of `matrix[i]`, commonest first."""

    def __init__(self, source: str, folder: Path) -> None:
        self.source, self.folder = source, folder
        self.matrix: NDArray[np.float32] = np.asarray(np.load(folder / "matrix.npy", mmap_mode="r"))
        self.dimensions: int = self.matrix.shape[1]
        self.checksum = (folder / "checksum").read_text()

    @cached_property
    def words(self) -> list[str]:
        words: list[str] = json.loads((self.folder / "words.json").read_bytes())
        return words

    @cached_property
    def _index(self) -> dict[str, int]:
        index = dict(zip(self.words, range(len(self.words)), strict=True))
        index.update(self.aliases())
        return index

    def aliases(self) -> Iterator[tuple[str, int]]:
        """Yield each further word that shares a row of `matrix`, with that row."""
        words = json.loads((self.folder / "aliases.json").read_bytes())
        return zip(words, np.load(self.folder / "alias_rows.npy").tolist(), strict=True)

    def rows(self, words: Iterable[str]) -> NDArray[np.int64]:
        """Return each word's row of `matrix`, or -1.

        A lower-case word that is absent finds its commonest cased form.
        """
        return np.fromiter(map(self._index.get, words, repeat(-1)), np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_vectors, (self.source,)  # the receiver opens them from its own cache

    def reduce_with_files(self) -> tuple[Any, ...]:
        """Pickle for a cluster's worker, which can download a named set but has no user's file."""
        if self.source in NAMED:
            return self.__reduce__()
        files = {path.name: path.read_bytes() for path in self.folder.iterdir()}
        return _receive, (self.source, self.folder.name, files)


def load_vectors(source: str | Path) -> VectorStore:
    """Return a named set of vectors, or those of a GloVe, word2vec or fastText file."""
    if isinstance(source, str) and (pipeline := NAMED.get(source)):
        # A new key means a large download, so the key covers only the functions that convert.
        code = read_pipeline_vectors, _write
        key = entry_key(pipeline.sha256, PLACEHOLDERS, code=code, libraries=[])
        folder = cached("vectors", f"{pipeline.label}-{key}", partial(_from_spacy, pipeline))
        return _open(source, folder)
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise InputError(
            f"There are no vectors at {source}. Give a GloVe, word2vec or fastText file, "
            f"or one of: {', '.join(NAMED)}."
        )
    # The file may take gigabytes, so its size and time of change identify its content.
    status = path.stat()
    stamp = path.as_uri(), status.st_size, status.st_mtime_ns
    name = entry_key(stamp, code=["offenseval_features.vectors"], libraries=["gensim"])
    return _open(str(path), cached("vectors", name, partial(_from_file, path)))


_open = cache(VectorStore)


def _receive(source: str, name: str, files: Mapping[str, bytes]) -> VectorStore:
    def write(folder: Path) -> None:
        folder.mkdir()
        for file, content in files.items():
            (folder / file).write_bytes(content)

    return _open(source, cached("vectors", name, write))


def _from_spacy(pipeline: Pipeline, folder: Path) -> None:
    if pipeline.name in FOREIGN_VECTORS:
        pipeline_folder(pipeline)  # it is the parser too, so it is kept
    with read_pipeline_vectors(pipeline) as (words, matrix, aliases):
        _write(folder, words, matrix, aliases, pipeline.sha256)


def _from_file(path: Path, folder: Path) -> None:
    _write(folder, *read_vector_file(path), {}, file_checksum(path))


def _write(
    folder: Path,
    words: Sequence[str],
    matrix: NDArray[np.float32],
    aliases: Mapping[str, int],
    checksum: str,
) -> None:
    """Store vectors. `aliases` are further words that share a row."""
    own = {word: row for row, word in enumerate(words)}
    index = {**own, **aliases}
    for word, row in list(index.items()):
        index.setdefault(word.lower(), row)
    index.update({ours: own[theirs] for ours, theirs in PLACEHOLDERS.items() if theirs in own})
    extra = {word: row for word, row in index.items() if own.get(word) != row}
    folder.mkdir()
    np.save(folder / "matrix.npy", matrix.astype(np.float32, copy=False))
    np.save(folder / "alias_rows.npy", np.fromiter(extra.values(), np.int32))
    (folder / "words.json").write_text(json.dumps(list(words)))
    (folder / "aliases.json").write_text(json.dumps(list(extra)))
    (folder / "checksum").write_text(checksum)
