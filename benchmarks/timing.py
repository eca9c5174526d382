"""How everything is timed, and what a measurement holds."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

MOST_REPEATS = 7
REPEAT_SECONDS = 2.0


@dataclass(frozen=True)
class Row:
    """One line of the page. `target` is the least ratio to the peer, or else the most gigabytes."""

    case: str
    seconds: float
    peer: str | None = None
    peer_seconds: float | None = None
    difference: float | None = None
    gigabytes: float | None = None
    target: float | None = None


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """The least CPU time of as many runs as fit in two seconds, and the job's result."""
    times: list[float] = []
    while len(times) < MOST_REPEATS and sum(times) < REPEAT_SECONDS:
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result


def agreement(case: str, difference: float, tolerance: float) -> float:
    """A time is worth nothing if the answers differ, so that ends the run."""
    if not difference <= tolerance:
        sys.exit(f"{case}: the answers differ by {difference:.2g}, more than {tolerance:g}")
    return float(difference)


def versioned(package: str) -> str:
    return f"{package} {version(package)}"


def run_process(command: Sequence[Any], **environment: Any) -> tuple[float, float, str]:
    """Wall-clock seconds, the largest process's peak gigabytes, and the output of a command."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output}")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9, output
