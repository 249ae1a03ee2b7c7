"""The model file: a ZIP of `model.json` and NumPy arrays. docs/data.md describes each member."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offenseval.model.kernel import TERMS
from offenseval.model.scoring import Model
from offenseval.model.table import Table
from offenseval.model.unfolded import Unfolded
from offenseval_features.exceptions import InputError
from offenseval_features.text.keys import MAX_VALUE, Strings
from offenseval_features.text.ngrams import MAX_LENGTH
from offenseval_features.text.norms import Norm
from offenseval_features.text.tokeniser import ARRAYS, Tokeniser

FORMAT = "offenseval-model"
VERSION = 1
HEADER = "model.json"
MAX_UNPACKED = 2 * 2**30  # bytes
MAX_HEADER = 32 * 2**20

Arrays = dict[str, NDArray[Any]]

_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, OverflowError,
    ValueError, LookupError, TypeError, AttributeError, SyntaxError,
)  # fmt: skip


def write_model(model: Model, path: Path) -> None:
    """Write a model, whole or not at all. The same model gives the same bytes."""
    from offenseval.data.output import check_output
    from offenseval_features.storage import atomic

    if model.allow or model.deny:
        raise InputError("A model is stored without its word lists. Save it before adding them.")
    check_output(path)
    table = model.table
    arrays = table.tokeniser.export() | {
        "word_scores": table.word_scores,
        "pairs": table.pairs,
        "pair_scores": table.pair_scores,
        "ngrams": np.frombuffer(table.ngram_lines.encode(), np.uint8),
        "ngram_scores": table.ngram_scores,
        "terms": model.terms,
        "offsets": model.offsets,
    }
    for number, group in enumerate(model.unfolded):
        _require_known(group.name)
        arrays[f"coef/{number}"] = group.coef
        arrays |= {f"groups/{number}/{name}": array for name, array in group.arrays.items()}
    _require_size(sum(array.nbytes for array in arrays.values()), path)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "labels": model.classes_.tolist(),
        "positive": model.positive,
        "norm": table.norm._asdict(),
        "groups": [
            {"name": group.name, "parameters": group.parameters} for group in model.unfolded
        ],
        "card": model.card,
    }
    with (
        atomic(path.resolve()) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as file,
    ):
        with file.open(HEADER, "w") as member:
            member.write(json.dumps(header, indent=1).encode())
        for name, array in arrays.items():
            with file.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def read_model(path: Path, tokeniser: Tokeniser | None = None) -> Model:
    """Read a model. Nothing in the file is run. `tokeniser` is its own, if that is at hand."""
    if not path.is_file():
        raise InputError(f"There is no model at {path}. `offenseval train` writes one.")
    with path.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as file:
                _require_size(sum(member.file_size for member in file.infolist()), path)
                with file.open(HEADER) as member:
                    header = json.loads(member.read(MAX_HEADER))
                _require(header["format"] == FORMAT, "it is another kind of archive")
                if header["version"] > VERSION:
                    raise InputError(
                        f"{path} has model format {header['version']}, and this release reads "
                        f"formats up to {VERSION}. Upgrade offenseval."
                    )
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(file.open(name))
                    for name in file.namelist()
                    if name.endswith(".npy") and not (tokeniser and name[:-4] in ARRAYS)
                }
            return _assemble(header, arrays, tokeniser or Tokeniser.restore(arrays))
        except InputError:
            raise
        except (*_DAMAGE, OSError) as error:
            raise InputError(
                f"{path} is damaged, or is not an offenseval model ({error}). "
                "Copy it again, or train a new one."
            ) from error


def _assemble(header: dict[str, Any], arrays: Arrays, tokeniser: Tokeniser) -> Model:
    """Build the model, and check every size and number that a kernel will trust."""
    classes = np.array(header["labels"])
    positive, width = header["positive"], 1 if len(classes) == 2 else len(classes)
    _require(classes.ndim == 1 and len(classes) >= 2, "its labels are wrong")
    _require(positive in ((0, 1) if width == 1 else (None,)), "its positive label is wrong")
    ngrams, pairs = arrays["ngrams"].tobytes().decode(), arrays["pairs"]
    sizes = Strings.parse(ngrams).sizes()
    _require(sizes.min(initial=1) > 0 and sizes.max(initial=0) <= MAX_LENGTH, "an n-gram is wrong")
    _require(pairs.dtype == np.int32 and pairs.shape[1:] == (2,), "its pairs are wrong")
    _require(np.all((pairs >= 0) & (pairs < len(tokeniser.lexicon))), "a pair has no word")
    _require(max(len(pairs), len(sizes)) <= MAX_VALUE, "it has too many features")

    def numbers(name: str, *rows: int) -> NDArray[Any]:
        array = arrays[name]
        _require(array.dtype.kind == "f" and array.shape == (*rows, width), f"{name} is misshapen")
        _require(np.isfinite(array).all(), f"{name} is not finite")
        return array

    norm = Norm(float(header["norm"]["offset"]), float(header["norm"]["knee"]))
    _require(norm.knee > 0 and np.isfinite(norm).all(), "its norm is wrong")
    words = numbers("word_scores", len(tokeniser.lexicon))
    pair_scores, ngram_scores = (
        numbers("pair_scores", len(pairs)),
        numbers("ngram_scores", len(sizes)),
    )
    unfolded = []
    for number, group in enumerate(header["groups"]):
        _require_known(group["name"])
        folder, coef = f"groups/{number}/", f"coef/{number}"
        own = {name[len(folder) :]: arrays[name] for name in arrays if name.startswith(folder)}
        weights = numbers(coef, len(arrays[coef]))
        unfolded.append(Unfolded(group["name"], dict(group["parameters"]), own, weights))
    return Model(
        classes,
        positive,
        Table(tokeniser, norm, words, pairs, pair_scores, ngrams, ngram_scores),
        np.ascontiguousarray(numbers("terms", len(TERMS)), np.float64),
        numbers("offsets"),
        tuple(unfolded),
        dict(header["card"]),
    )


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _require_size(size: int, path: Path) -> None:
    if size > MAX_UNPACKED:
        raise InputError(
            f"{path} unpacks to {size / 2**30:.1f} GiB, and a model's limit is "
            f"{MAX_UNPACKED // 2**30} GiB."
        )


def _require_known(group: str) -> None:
    """Refuse a group that is not installed, since a file must not choose what is imported."""
    from offenseval_features.groups import ENTRY_POINTS, known_groups

    if group not in known_groups():
        raise InputError(
            f"The model uses the feature group {group!r}, which no installed package provides. "
            f"Install one that lists it under the entry point {ENTRY_POINTS}."
        )
