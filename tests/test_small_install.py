"""What the small install rests on. `.ci/lite` installs and runs the real thing."""

import os
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from offenseval_features.full_install import LEFT_OUT

ROOT = Path(__file__).parents[1]
FULL = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
LITE = tomllib.loads((ROOT / "packaging/lite/pyproject.toml").read_text())
LIBRARIES = LITE["tool"]["hatch"]["metadata"]["hooks"]["custom"]["libraries"]


def with_dependencies(names):
    for name in names:
        yield name
        needs = map(Requirement, distribution(name).requires or ())
        yield from with_dependencies(
            need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})
        )


@pytest.fixture(scope="module")
def small_python(tmp_path_factory):
    """Run Python with only the small install's libraries in sight."""
    folder, site = tmp_path_factory.mktemp("lite"), Path(sysconfig.get_path("platlib"))
    files = (
        file for name in set(with_dependencies(LIBRARIES)) for file in distribution(name).files
    )
    for top in {file.parts[0] for file in files} - {"..", "__pycache__"}:
        (folder / top).symlink_to(site / top)
    path = os.pathsep.join(map(str, [ROOT, ROOT / "features", folder]))

    def run(*arguments, input=""):
        return subprocess.run(
            [sys.executable, "-S", *arguments],
            input=input,
            env=os.environ | {"PYTHONPATH": path},
            cwd=folder,
            capture_output=True,
            text=True,
        )

    return run


def test_each_library_is_in_the_small_install_or_known_to_be_left_out():
    owners = packages_distributions()
    left_out = {canonicalize_name(name) for module in LEFT_OUT for name in owners.get(module, ())}
    full = {Requirement(line).name for line in FULL}
    assert full - left_out == set(LIBRARIES)


def test_predict_scores_arguments_and_lines_with_word_lists(small_python, tmp_path):
    (tmp_path / "deny.txt").write_text("teapot\n")
    predict = ("-m", "offenseval", "predict", "--deny", str(tmp_path / "deny.txt"))
    for done in (
        small_python(*predict, "--explain", "a teapot"),
        small_python(*predict, "--format", "jsonl", input="a teapot\n"),
    ):
        assert "OFF" in done.stdout, done.stderr


def test_every_command_shows_its_help(small_python):
    assert "ablate" in small_python("-m", "offenseval", "--help").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ("-m", "offenseval", "ablate", "--task", "A"),
        ("-c", "import offenseval; offenseval.OffenseClassifier"),
        ("-c", "import offenseval_features.groups.words"),
    ],
)
def test_anything_else_names_the_full_install(small_python, arguments):
    done = small_python(*arguments)
    assert done.returncode != 0
    assert "needs the full install" in done.stderr.splitlines()[-1]
    assert ("Traceback" in done.stderr) == (arguments[0] == "-c")


def test_other_programs_imports_fail_as_usual(small_python):
    program = "import offenseval, importlib.util as u; print(u.find_spec('pandas')); import pandas"
    done = small_python("-c", program)
    assert done.stdout == "None\n"
    assert done.stderr.endswith("No module named 'pandas'\n")
