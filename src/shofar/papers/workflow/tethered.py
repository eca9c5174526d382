"""Snakemake, tied to the command that started it: `python -P tethered.py PIPE LOCK ARGUMENTS...`.

It imports nothing of the library, so that a Snakefile can still choose its own copy.
"""

import os
import runpy
import signal
import sys
import threading
import time

from filelock import FileLock

# Time for Snakemake to cancel its jobs on a cluster.
GRACE_SECONDS = 3.0


def _end_with_the_launcher(pipe: int) -> None:
    """The system closes the pipe however the launcher ends, even by `kill -9`."""
    os.read(pipe, 1)
    os.killpg(0, signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    pipe, lock = int(sys.argv.pop(1)), FileLock(sys.argv.pop(1))
    threading.Thread(target=_end_with_the_launcher, args=[pipe], daemon=True).start()
    with lock:
        runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
