"""Records the versions that computed the results."""

import json
import platform
from importlib.metadata import version

from shofar.files import write_text
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
packages = ["numpy", "scipy", "pandas", "scikit-learn", "numba", "pennylane", "cvxpy", "dimod"]
versions = {"python": platform.python_version()} | {name: version(name) for name in packages}
write_text(json.dumps(versions), snakemake.output.versions)
