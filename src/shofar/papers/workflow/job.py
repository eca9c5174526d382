"""What the workflow's scripts share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml


def log_to(path: str | Path) -> None:
    """Send this process's output, tracebacks included, to the job's log."""
    with Path(path).open("w") as log:
        for descriptor in (1, 2):
            os.dup2(log.fileno(), descriptor)


def read_yaml_files(paths: Iterable[str]) -> dict[str, Any]:
    """Each file's contents, by its name without the suffix."""
    return {path.stem: yaml.safe_load(path.read_bytes()) for path in map(Path, paths)}
