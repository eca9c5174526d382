"""What every script does first."""

import os
from pathlib import Path


def log_to(path: str | Path) -> None:
    """Send this process's output, tracebacks included, to the job's log."""
    with Path(path).open("w") as log:
        for descriptor in (1, 2):
            os.dup2(log.fileno(), descriptor)
