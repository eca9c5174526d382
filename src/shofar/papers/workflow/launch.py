"""Starts Snakemake in a run's folder, one live run at a time."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from shofar.papers.workflow.paths import ORIGIN_VARIABLE, PROFILES, SNAKEFILE


class RunError(RuntimeError):
    """A run cannot start or go on, for a reason that the message gives in full."""


@contextmanager
def locked(folder: Path) -> Iterator[int]:
    """Hold the folder's lock, and yield its descriptor.

    Snakemake's own lock outlives a killed run. The system frees this one with its last holder.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunError(f"another run is still working in {folder}") from None
        yield lock.fileno()


def run_workflow(
    folder: Path,
    arguments: Sequence[str],
    *,
    snakefile: Path = SNAKEFILE,
    on_line: Callable[[str], None] | None = None,
) -> int:
    """Run, or resume, the workflow in `folder`, and return Snakemake's exit status.

    With `on_line`, Snakemake's output goes there, line by line, and not to the terminal.
    """
    command = [
        *(sys.executable, "-m", "snakemake"),
        *("--snakefile", str(snakefile), "--directory", str(folder.resolve())),
        *("--workflow-profile", str(PROFILES / "default"), "--nolock", "--rerun-incomplete"),
        *arguments,
    ]
    # Without cached bytecode, each job takes three times as long to start.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment[ORIGIN_VARIABLE] = str(Path.cwd())
    with (
        locked(folder) as lock,
        subprocess.Popen(
            command,
            env=environment,
            pass_fds=[lock],
            text=True,
            stdout=subprocess.PIPE if on_line else None,
            stderr=subprocess.STDOUT if on_line else None,
        ) as process,
    ):
        if on_line and process.stdout:
            for line in process.stdout:
                on_line(line.rstrip("\n"))
    return process.returncode
