"""Take the small install's metadata from the full project's, so that it is written once."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class FromFullProject(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        path = Path(self.root).parents[1] / "pyproject.toml"
        full = tomllib.loads(path.read_text(encoding="utf-8"))["project"]
        requirements = {Requirement(line).name: line for line in full["dependencies"]}
        metadata["dependencies"] = [requirements[name] for name in self.config["libraries"]]
        metadata.update({key: full[key] for key in ("license", "classifiers", "scripts")})
