"""The official files of OLID, SOLID and OffensEval 2020, and where to find them."""

import filecmp
import os
from dataclasses import dataclass
from pathlib import Path

from offenseval_features.exceptions import InputError
from offenseval_features.storage import cache_folder


@dataclass(frozen=True)
class Official:
    """A data set as its authors named its files. `gold` holds the labels where `posts` has none."""

    title: str
    posts: str
    gold: str | None = None


SOLID = {task: Official(f"SOLID {task}", f"task_{task.lower()}_distant.tsv") for task in "ABC"}
OLID = Official("OLID", "olid-training-v1.0.tsv")
OLID_TEST = {
    task: Official(
        f"OLID test {task}", f"testset-level{task.lower()}.tsv", f"labels-level{task.lower()}.csv"
    )
    for task in "ABC"
}
DEVELOPMENT = {
    "A": Official("development set A", "ThresholdGold.tsv"),
    "B": Official("development set B", "ThresholdGold_TaskB.tsv"),
}
TEST_2020 = {
    task: Official(
        f"2020 test {task}", f"test_{task.lower()}_tweets.tsv", f"english{task}-goldlabels.csv"
    )
    for task in "ABC"
}


def fetched_folder() -> Path:
    """Return the folder that `offenseval fetch` puts data in."""
    return cache_folder("data")


def find(name: str, data: Path | str | None = None) -> Path | None:
    """Return the file of that name, gzipped or not, under `data` or else among those fetched."""
    if data is not None and not Path(data).is_dir():
        raise InputError(f"{data}: no such folder. Give --data the folder of the official files.")
    names = (name.lower(), f"{name.lower()}.gz")
    for folder in ([Path(data)] if data is not None else []) + [fetched_folder()]:
        found = sorted(_walk(folder, names), key=lambda path: (len(path.name), path))
        for other in found[1:]:
            if other.suffix == found[0].suffix and not filecmp.cmp(found[0], other, shallow=False):
                raise InputError(
                    f"{found[0]} and {other} have the same official name but differ. "
                    "Give --data a folder that holds one of them."
                )
        if found:
            return found[0]
    return None


def _walk(folder: Path, names: tuple[str, ...]) -> list[Path]:
    found: list[Path] = []
    seen = set()
    for root, folders, files in os.walk(folder, followlinks=True):
        place = Path(root).resolve()
        # Large data is often linked into place, and links may form a loop.
        folders[:] = [] if place in seen else [name for name in folders if name[0] != "."]
        seen.add(place)
        found += [Path(root, name) for name in files if name.lower() in names]
    return found
