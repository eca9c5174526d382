"""Independent computations on all cores, with the same results on any number of them."""

import atexit
import gc
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

from shofar.notes import note, recording

Progress = Callable[[str, int, int], None]
# A worker takes seconds to start, and hundreds of megabytes, and no stage has more tasks.
_MOST = 12


@dataclass(frozen=True)
class Workers:
    """Processes and not threads, since PennyLane records circuits in a global queue."""

    cores: int | None = None
    progress: Progress | None = None

    def run(self, stage: str, tasks: Sequence[Callable[[], Any]]) -> list[Any]:
        """The tasks' results, in order. Their warnings are raised here."""
        count = min(self.cores or cpu_count(), _MOST) if len(tasks) > 1 else 1
        options = {"initializer": _follow, "initargs": (os.getpid(),)} if count > 1 else {}
        results: list[Any] = []
        self.report(stage, 0, len(tasks))
        # One thread each, since the order of a sum would otherwise depend on the machine.
        with parallel_config("loky", inner_max_num_threads=1), threadpool_limits(1):
            pool = Parallel(count, return_as="generator", batch_size=1, max_nbytes=None, **options)
            for result, caught in pool(delayed(_noting)(task) for task in tasks):
                results.append(result)
                self.report(stage, len(results), len(tasks))
                for message in caught:
                    note(message)
        return results

    def report(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)


def _noting(task: Callable[[], Any]) -> tuple[Any, list[str]]:
    with recording() as notes:
        return task(), notes


def _follow(parent: int) -> None:
    """End this worker with its parent, which cannot do so if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    atexit.register(gc.freeze)  # for a quick exit, which the parent waits for
    threading.Thread(target=watch, daemon=True).start()
