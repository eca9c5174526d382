import os
import signal
import subprocess
import sys
import time

import pytest

from shofar.papers.workflow.launch import RunError, run_workflow

# The job writes half of its output, then waits unless it is told to go on.
SNAKEFILE = """
rule all:
    output: "result"
    shell: "echo half > {output}; test -e go || sleep 60; echo whole >> {output}"
"""
LAUNCH = """
import sys
from pathlib import Path
from shofar.papers.workflow.launch import run_workflow
run_workflow(Path(sys.argv[1]), [], snakefile=Path(sys.argv[2]))
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_live_run_is_not_joined_and_a_killed_one_resumes(tmp_path):
    folder, snakefile = tmp_path / "a run", tmp_path / "Snakefile"
    snakefile.write_text(SNAKEFILE)
    first = subprocess.Popen([sys.executable, "-c", LAUNCH, folder, snakefile], process_group=0)
    try:
        wait_until((folder / "result").exists)
        with pytest.raises(RunError, match="another run"):
            run_workflow(folder, [], snakefile=snakefile)
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()

    def resumes():
        try:
            return run_workflow(folder, [], snakefile=snakefile) == 0
        except RunError:
            return False

    (folder / "go").touch()
    wait_until(resumes)
    assert (folder / "result").read_text() == "half\nwhole\n"
