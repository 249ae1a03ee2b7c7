"""What the scripts of this folder share."""

import argparse
import logging
from pathlib import Path

WORK = Path(__file__).parents[1] / "work" / "paper2020"


def arguments(description, parts=()):
    """Read the data folder and, if the script has parts, which of them to run."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    if parts:
        parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    logging.basicConfig(format="%(message)s")
    WORK.mkdir(parents=True, exist_ok=True)
    return parser.parse_args()
