"""Print pip constraints that hold each of the project's libraries at its lower bound."""

import re
import tomllib
from pathlib import Path

text = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
project = tomllib.loads(text)["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["neural"], *extras["dask"]):
    if not (found := re.match(r"([\w.-]+)(?:\[.*\])?>=([\d.]+)", requirement)):
        raise SystemExit(f"{requirement} has no lower bound.")
    print(f"{found[1]}=={found[2]}")
