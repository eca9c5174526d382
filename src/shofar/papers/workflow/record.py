"""Records what only the driver knows about a run: its commit and its graph of rules."""

import json
import os
import shutil
import subprocess
from importlib.metadata import version
from typing import Any

from shofar.files import write_text
from shofar.papers.workflow.paths import ROOT

LAUNCH_RECORD = "work/launch.json"


def record_launch(dag: Any) -> None:
    edges = {
        (source.rule.name, job.rule.name)
        for job in dag.jobs
        if job.output
        for source in dag.dependencies[job]
    }
    record = {
        "commit": _commit(),
        "cores": os.cpu_count(),
        "snakemake": version("snakemake"),
        "edges": sorted(edges),
    }
    write_text(json.dumps(record), LAUNCH_RECORD)


def _commit() -> str:
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        return "unknown: not run from a git checkout"
    command = ["git", "-C", str(ROOT), "describe", "--always", "--abbrev=12", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or "unknown"
