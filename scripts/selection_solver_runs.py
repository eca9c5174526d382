"""Runs the default solver and neal on a block of seeds."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.selection.solvers import neal_against_enumeration, solver_runs
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params = snakemake.params
runs = (solver_runs(params.seeds, name, k, **params.effort) for name, k in params.problems.items())
write_csv(pd.concat(runs), snakemake.output.runs)
write_csv(neal_against_enumeration(params.seeds, params.enumerated_k), snakemake.output.enumerated)
