"""The model file: a ZIP of `model.json` and NumPy arrays. docs/data.md describes each member."""

import json
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offenseval.model.context import Context
from offenseval.model.derived import Derived
from offenseval.model.head import Head
from offenseval.model.migration import from_format_1
from offenseval.model.scorer import Arrays, Scorer, require
from offenseval.model.table import Table
from offenseval.model.unfolded import Unfolded
from offenseval_features.exceptions import InputError
from offenseval_features.text.tokeniser import Tokeniser

FORMAT = "offenseval-model"
VERSION = 2
HEADER = "model.json"
MAX_UNPACKED = 2 * 2**30  # bytes
MAX_HEADER = 32 * 2**20

KINDS: dict[str, type[Scorer]] = {own.kind: own for own in (Table, Context, Derived, Unfolded)}

_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError, OverflowError,
    ValueError, LookupError, TypeError, AttributeError, SyntaxError, OSError,
)  # fmt: skip


class Contents(NamedTuple):
    """What a model file holds: the fields of a `Model`."""

    tokeniser: Tokeniser
    scorers: tuple[Scorer, ...]
    heads: tuple[Head, ...]
    allow: tuple[str, ...]


def check_path(path: Path, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse to write a model under a table's name, or over a file that is not a model."""
    from offenseval.data.formats.stream import ending
    from offenseval.data.output import FORMS, check_output

    check_output(path, inputs)
    if ending(path) in (*FORMS, "txt", "xls", "ndjson"):
        raise InputError(f"{path} is a name for a table, not a model. End the name in .model.")
    if path.suffix == ".model" or not path.exists() or not path.stat().st_size:
        return
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as file:
        if HEADER in file.namelist():
            return
    raise InputError(f"{path} exists and is not a model. Choose another name.")


def write(contents: Contents, path: Path) -> None:
    """Write a model, whole or not at all. The same model gives the same bytes."""
    from offenseval_features.storage import atomic

    check_path(path)
    header, arrays = take_apart(contents)
    _require_size(sum(array.nbytes for array in arrays.values()), path)
    with (
        atomic(path.resolve()) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as file,
    ):
        with file.open(HEADER, "w") as member:
            member.write(json.dumps(header, indent=1).encode())
        for name, array in arrays.items():
            with file.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def take_apart(contents: Contents) -> tuple[dict[str, Any], Arrays]:
    """Return a model's header and arrays."""
    arrays, scorers = contents.tokeniser.export(), []
    for number, scorer in enumerate(contents.scorers):
        settings, own = scorer.export()
        scorers.append({"kind": scorer.kind, "start": scorer.start, "settings": settings})
        arrays |= {f"scorers/{number}/{name}": array for name, array in own.items()}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "scorers": scorers,
        "allow": contents.allow,
        "heads": [head.export() for head in contents.heads],
    }
    return header, arrays


def as_arrays(contents: Contents) -> Arrays:
    """Return a model as arrays alone, for a feature group that holds one."""
    header, arrays = take_apart(contents)
    return arrays | {"header": np.array(json.dumps(header))}


def read(path: Path) -> Contents:
    """Read a model of this format or an earlier one. Nothing in the file is run."""
    if not path.is_file():
        raise InputError(f"There is no model at {path}. `offenseval train` writes one.")
    with path.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as file:
                _require_size(sum(member.file_size for member in file.infolist()), path)
                with file.open(HEADER) as member:
                    header = json.loads(member.read(MAX_HEADER))
                require(header["format"] == FORMAT, "it is another kind of archive")
                if header["version"] > VERSION:
                    raise InputError(
                        f"{path} has model format {header['version']}, and this release reads "
                        f"formats up to {VERSION}. Upgrade offenseval."
                    )
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(file.open(name))
                    for name in file.namelist()
                    if name.endswith(".npy")
                }
            if header["version"] == 1:
                header, arrays = from_format_1(header, arrays)
            return assemble(header, arrays)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or is not an offenseval model ({error}). "
                "Copy it again, or train a new one."
            ) from error


def assemble(header: dict[str, Any], arrays: Arrays) -> Contents:
    """Undo `take_apart`, and check the result."""
    tokeniser, heads = Tokeniser.restore(arrays), tuple(map(Head.restore, header["heads"]))
    width, labels = 0, dict[str, list[Any]]()
    for head in sorted(heads, key=lambda head: head.start):
        require(head.start == width and head.name not in labels, "its heads overlap")
        if head.condition:
            require(head.condition.label in labels[head.condition.head], "a condition is wrong")
        width, labels[head.name] = head.columns.stop, head.labels.tolist()
    require(heads, "it has no head")

    scorers = []
    for number, entry in enumerate(header["scorers"]):
        if entry["kind"] not in KINDS:
            raise InputError(
                f"The model has a scorer of the kind {entry['kind']!r}, which this release does "
                "not know. Upgrade offenseval."
            )
        folder, start = f"scorers/{number}/", int(entry["start"])
        own = {name[len(folder) :]: arrays[name] for name in arrays if name.startswith(folder)}
        scorers.append(KINDS[entry["kind"]].restore(entry["settings"], own, tokeniser, start))
        require(0 <= start < start + scorers[-1].width <= width, "a scorer's columns have no head")
    return Contents(tokeniser, tuple(scorers), heads, tuple(map(str, header["allow"])))


def _require_size(size: int, path: Path) -> None:
    if size > MAX_UNPACKED:
        raise InputError(
            f"{path} unpacks to {size / 2**30:.1f} GiB, and a model's limit is "
            f"{MAX_UNPACKED // 2**30} GiB."
        )
