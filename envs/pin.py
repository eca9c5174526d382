"""Writes the pinned environments in this folder from the ranges in pyproject.toml.

Run it with the development environment's Python after changing a dependency.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ENVS = Path(__file__).resolve().parent
HEADER = "# Written by envs/pin.py from pyproject.toml.\n"
CONDA_PYTHON = "3.13"
OLDEST_PYTHON = "3.11"
CONDA_FILE = """\
channels:
  - conda-forge
dependencies:
  - python={python}
  - pip
  - pip:
"""


def requirements() -> dict[str, list[Requirement]]:
    """The ranges that each environment's file must satisfy, by file name."""
    settings = tomllib.loads((ENVS.parent / "pyproject.toml").read_text(encoding="utf-8"))
    project = settings["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    ranges = [Requirement(line) for group in groups for line in group]
    by_name = {requirement.name: requirement for requirement in ranges}
    environments = settings["tool"]["shofar"]["environments"].items()
    return {"dev.txt": ranges} | {
        file: [by_name[name] for name in names] for file, names in environments
    }


def resolve(ranges: list[Requirement], python: str) -> list[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--python-version", python]
    options = ["--universal", "--no-header", "--no-annotate", "--quiet"]
    wanted = "\n".join(map(str, ranges))
    return subprocess.check_output([*command, *options], input=wanted, text=True).splitlines()


if __name__ == "__main__":
    for file, ranges in requirements().items():
        if file.endswith(".yaml"):
            pins = "".join(f"      - {pin}\n" for pin in resolve(ranges, CONDA_PYTHON))
            text = CONDA_FILE.format(python=CONDA_PYTHON) + pins
        else:
            text = "\n".join(resolve(ranges, OLDEST_PYTHON)) + "\n"
        (ENVS / file).write_text(HEADER + text, encoding="utf-8")
