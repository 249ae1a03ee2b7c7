"""Write tables whole or not at all, and never over an input."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from offenseval_features.exceptions import InputError
from offenseval_features.storage import atomic


def check_output(path: Path | str, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse an output that is one of `inputs` or has no folder. Call it before long work."""
    path = Path(path)
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Create it first.")
    for source in inputs:
        if source and path.exists() and Path(source).exists() and path.samefile(source):
            raise InputError(f"{path} is also an input. Choose another name for the output.")


def write_table(
    frames: pd.DataFrame | Iterable[pd.DataFrame],
    path: Path | str,
    inputs: Iterable[Path | str | None] = (),
) -> None:
    """Write a frame, or its chunks, in the format that the path's ending names."""
    path = Path(path)
    check_output(path, inputs)
    frame = frames if isinstance(frames, pd.DataFrame) else pd.concat(frames)
    with atomic(path) as partial:
        frame.to_csv(partial, index=False, sep="\t" if path.suffix == ".tsv" else ",")
