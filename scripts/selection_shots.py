"""Selects k features, then trains and measures the quantum classifiers on them."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.selection.shots import one_fold
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params, dataset = snakemake.params, snakemake.wildcards.dataset
tables = (one_fold(seed, dataset, **params.settings).assign(seed=seed) for seed in params.seeds)
write_csv(pd.concat(tables), snakemake.output.table)
