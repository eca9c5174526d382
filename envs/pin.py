"""Writes the pinned environments in this folder from the ranges in pyproject.toml.

Run it with the development environment's Python after changing a dependency. A pinned version stays
for as long as it fits, unless you pass --upgrade or --upgrade-package NAME.
"""

import re
import subprocess
import sys
import tempfile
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


def pinned(file: str) -> list[str]:
    """The file's requirements as they stand, without their hashes."""
    path = ENVS / file
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return re.findall(r"^(?: +- )?(\S+==.*?)(?: --hash.*)?$", text, re.MULTILINE)


def resolve(file: str, ranges: list[Requirement], python: str, options: list[str]) -> list[str]:
    """A line for each package, with the hashes of all its files."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--python-version", python]
    command += ["--universal", "--generate-hashes", "--no-header", "--no-annotate", "--quiet"]
    with tempfile.TemporaryDirectory() as folder:
        # uv prefers the versions that its output file already holds.
        output = Path(folder, "pins.txt")
        output.write_text("\n".join(pinned(file)), encoding="utf-8")
        command += ["--output-file", str(output), *options]
        subprocess.run(command, input="\n".join(map(str, ranges)), text=True, check=True)
        return re.sub(r" \\\n +", " ", output.read_text(encoding="utf-8")).splitlines()


if __name__ == "__main__":
    for file, ranges in requirements().items():
        is_conda = file.endswith(".yaml")
        pins = resolve(file, ranges, CONDA_PYTHON if is_conda else OLDEST_PYTHON, sys.argv[1:])
        head, indent = (
            (CONDA_FILE.format(python=CONDA_PYTHON), "      - ") if is_conda else ("", "")
        )
        text = HEADER + head + "".join(f"{indent}{pin}\n" for pin in pins)
        (ENVS / file).write_text(text, encoding="utf-8")
