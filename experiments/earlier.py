"""The code of an earlier commit, to run beside the present code."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "4a347c2"  # 0.1.0


def unpacked(commit):
    """Return a folder with that commit's files."""
    git = ["git", "-C", ROOT]
    name = subprocess.check_output([*git, "rev-parse", "--short", commit], text=True).strip()
    folder = ROOT / "experiments" / "work" / "earlier" / name
    if not folder.exists():
        with tarfile.open(
            fileobj=io.BytesIO(subprocess.check_output([*git, "archive", name]))
        ) as t:
            t.extractall(folder.with_suffix(".partial"), filter="data")
        folder.with_suffix(".partial").rename(folder)
    return folder


def environment(folder):
    """Return the variables that make Python run the code in a folder."""
    folders = [folder, folder / "features", *filter(None, [os.environ.get("PYTHONPATH")])]
    path = {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    return (
        os.environ | path | ({} if folder == ROOT else {"OFFENSEVAL_CACHE": str(folder / "cache")})
    )
