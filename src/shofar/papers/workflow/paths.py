"""Where the workflow's files are, in a checkout or in an installed wheel."""

import os
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[2]
_BUNDLE = LIBRARY / "_bundle"
ROOT = _BUNDLE if _BUNDLE.is_dir() else LIBRARY.parents[1]

SNAKEFILE = ROOT / "Snakefile"
FULL_CONFIG = ROOT / "config" / "config.yaml"
QUICK_CONFIG = ROOT / "config" / "quick.yaml"
PROFILES = ROOT / "workflow" / "profiles"
SCHEMAS = ROOT / "workflow" / "schemas"
RESULTS = ROOT / "results"
README = ROOT / "README.md"

# Snakemake and its jobs work in the run's folder, so they are told where the command was typed.
ORIGIN_VARIABLE = "SHOFAR_ORIGIN"


def origin() -> Path:
    """The folder from which users' paths and modules are found."""
    return Path(os.environ.get(ORIGIN_VARIABLE, ".")).absolute()
