"""Finds each problem's best energy without the default solver."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.selection.solvers import best_energies
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params = snakemake.params
tables = (best_energies(name, k, params.anneal_steps) for name, k in params.problems.items())
write_csv(pd.concat(tables), snakemake.output.table)
