"""How everything is timed, and what a measurement holds."""

import os
import resource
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


def fastest(
    case: str, seconds: float, results: list[tuple], tolerance: float, target: float | None
) -> Row:
    """The row against the fastest of (seconds, peer, errors), once every peer has agreed."""
    checked = [
        (peer_seconds, peer, agreement(f"{case}, {peer}", float(abs(errors).max()), tolerance))
        for peer_seconds, peer, errors in results
    ]
    peer_seconds, peer, difference = min(checked)
    return Row(case, seconds, peer, peer_seconds, difference, target=target)


def versioned(package: str) -> str:
    return f"{package} {version(package)}"


def run_process(command: Sequence[Any], **environment: Any) -> tuple[float, float]:
    """A command's wall-clock seconds, and the peak gigabytes of its largest process."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    # A child's peak memory starts at its parent's, so a small process stands in between.
    result = subprocess.run(
        [sys.executable, "-P", __file__, *command], env=variables, capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    seconds, gigabytes = map(float, result.stdout.split())
    return seconds, gigabytes


if __name__ == "__main__":
    began = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - began, peak * (1 if sys.platform == "darwin" else 1024) / 1e9)
    sys.exit(status)
