"""Keep the chunks and fits of large designs in the cache, so that they take no memory and resume.

An entry is a set of named arrays in one Arrow file, which is read by mapping it.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

import joblib
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from offenseval.svm.extraction import FeatureChunk, Words
from offenseval_features.group import FeatureGroup
from offenseval_features.storage import (
    cache_folder,
    entry_key,
    is_intact,
    mark_used,
    modules_of,
    new_entry,
)

Entry = tuple[dict[str, NDArray[Any]], Any]  # arrays, and a JSON value that describes them


def digest(*values: Any) -> str:
    """Return a name for strings, numbers, arrays and containers of them."""
    return str(joblib.hash(values, "sha1"))


def digest_of_groups(groups: Mapping[str, Any]) -> str:
    """Return a name for fitted groups, and for the code that computes their features."""
    states = [(name, type(group).__qualname__, _state(group)) for name, group in groups.items()]
    return entry_key(digest(states), code=modules_of(groups.values()))


def digest_of_posts(before: str, texts: list[str]) -> str:
    """Return a name for some posts, and for all that came before them."""
    found = hashlib.sha1(before.encode(), usedforsecurity=False)
    found.update(np.fromiter(map(len, texts), np.int64, len(texts)).data)
    found.update("".join(texts).encode(errors="surrogatepass"))
    return found.hexdigest()


def write(section: str, name: str, arrays: Mapping[str, NDArray[Any]], about: Any = None) -> None:
    """Store arrays, whole or not at all."""
    columns = {
        key: pa.LargeListArray.from_arrays([0, array.size], pa.array(array.ravel()))
        for key, array in arrays.items()
    }
    table = pa.table(columns, metadata={"about": json.dumps(about)})
    with (
        new_entry(section, f"{name}.arrow") as partial,
        partial.open("wb") as file,
        pa.ipc.new_file(file, table.schema) as writer,
    ):
        writer.write_table(table)


def read(section: str, name: str) -> Entry | None:
    """Return flat, read-only arrays, or None if the entry is absent or damaged."""
    path = cache_folder(section) / f"{name}.arrow"
    if not is_intact(path):  # the compiled loops would follow a damaged index out of the array
        return None
    try:
        with pa.memory_map(str(path)) as file:  # the mapping outlives the descriptor
            table = pa.ipc.open_file(file).read_all()
    except OSError:  # another run has just removed it
        return None
    mark_used(path)
    arrays = {key: table[key].chunk(0).values.to_numpy() for key in table.column_names}
    return arrays, json.loads(table.schema.metadata[b"about"])


def write_chunk(name: str, chunk: FeatureChunk, new_words: Words) -> None:
    """Store a chunk, with the words that no chunk before it has."""
    arrays: dict[str, NDArray[Any]] = {}
    shapes = {}
    for key, matrix in _matrices(chunk):
        shapes[key] = matrix.shape
        if sparse.issparse(matrix):
            arrays |= {f"{key} {part}": getattr(matrix, part) for part in _SPARSE_PARTS}
        else:
            arrays[key] = matrix
    arrays["words"] = np.frombuffer(json.dumps(new_words).encode(), np.uint8)
    write("blocks", name, arrays, {"size": chunk.size, "shapes": shapes})


def read_chunk(name: str) -> tuple[FeatureChunk, Words] | None:
    """Undo `write_chunk`."""
    if (entry := read("blocks", name)) is None:
        return None
    arrays, about = entry
    chunk = FeatureChunk(about["size"], {}, {})
    for key, shape in about["shapes"].items():
        kind, _, group = key.partition(" ")
        getattr(chunk, kind)[group] = (
            arrays[key].reshape(shape)
            if key in arrays
            else sparse.csr_matrix(tuple(arrays[f"{key} {p}"] for p in _SPARSE_PARTS), tuple(shape))
        )
    return chunk, json.loads(arrays["words"].tobytes())


_SPARSE_PARTS = ("data", "indices", "indptr")


def _matrices(chunk: FeatureChunk) -> Iterable[tuple[str, Any]]:
    for kind in ("counts", "direct"):
        for name, matrix in getattr(chunk, kind).items():
            yield f"{kind} {name}", matrix


def _state(group: Any) -> Any:
    if isinstance(group, FeatureGroup) and type(group).__module__.startswith("offenseval"):
        return group.get_params(), dict(group.export())
    return group  # a user's own transformer need not export all that it has learnt
