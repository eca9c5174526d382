"""How a job tells the command of its progress or failure: marked lines in Snakemake's output."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from shofar.papers.workflow.job import log_to
from shofar.papers.workflow.paths import origin

_MARK = "shofar-event "


def explain(error: BaseException) -> str:
    """An error in a line or two."""
    if isinstance(error, OSError) and error.filename:
        cause = f"{error.filename}: {error.strerror}"
    elif isinstance(error, ValueError) or type(error).__module__.startswith("shofar."):
        cause = str(error)
    else:
        cause = f"{type(error).__name__}: {error}"
    # A backend adds a note to any error after which it holds counts.
    if any("paid-for" in note for note in getattr(error, "__notes__", ())):
        cause += ". Paid-for counts are kept: repeat the command to resume"
    return " ".join(cause.split())


@contextmanager
def job(log: str) -> Iterator[Callable[[str, int, int], None]]:
    """Send output to `log`, and yield a function that reports (stage, steps done, steps)."""
    with os.fdopen(os.dup(1), "w") as channel:

        def send(**event: Any) -> None:
            print(_MARK + json.dumps(event), file=channel, flush=True)

        log_to(log)
        # A user's embedding or device is found from where the command was typed.
        sys.path.append(str(origin()))
        try:
            yield lambda stage, done, total: send(stage=stage, done=done, total=total)
        except Exception as error:
            send(error=explain(error))
            raise


def read_event(line: str) -> dict[str, Any]:
    """The event on a line of Snakemake's output, or an empty one."""
    return json.loads(line.removeprefix(_MARK)) if line.startswith(_MARK) else {}
