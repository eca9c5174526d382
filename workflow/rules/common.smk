import os
import shlex
import sys
from pathlib import Path

from shofar.papers.workflow.imports import library_files
from shofar.papers.workflow.paths import LIBRARY, ROOT, origin

COMPUTE = str(ROOT / "envs" / "compute.yaml")
REPORT = str(ROOT / "envs" / "report.yaml")
ORIGIN = origin()

# Snakemake leaves this path unquoted in each job's command, so the shell gets it from the PATH.
if shlex.quote(sys.executable) != sys.executable:
    python_folder, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([python_folder, *os.get_exec_path()]))


def code(script):
    """The script and the library files that it uses: an edit to any of them reruns the rule."""
    path = ROOT / "scripts" / script
    return [str(file) for file in (path, *library_files(path))]


def library_folder():
    """A folder that holds the library alone, so that no other package leaks into environments."""
    link = Path(".snakemake/library/shofar").absolute()
    if link.resolve() != LIBRARY:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(LIBRARY)
    return link.parent


def literal(text):
    """Text that survives Snakemake's formatting of braces."""
    return str(text).replace("{", "{{").replace("}", "}}")


# Snakemake strips PYTHONPATH from conda jobs.
shell.prefix(
    literal(f"set -euo pipefail; export PYTHONPATH={shlex.quote(str(library_folder()))}; ")
)
