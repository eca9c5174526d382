"""Sweeps the corrected model over n, k and the penalty."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.adiabatic.scaling import sweeps
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params, dataset = snakemake.params, snakemake.wildcards.dataset
tables = (sweeps(seed, dataset, **params.settings).assign(seed=seed) for seed in params.seeds)
write_csv(pd.concat(tables), snakemake.output.table)
