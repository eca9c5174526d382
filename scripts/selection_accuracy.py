"""Compares the selectors on held-out rows of public tables."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.selection.accuracy import accuracy_tables, held_out_accuracy
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params = snakemake.params
seeds = pd.concat(held_out_accuracy(name, **params.settings) for name in params.datasets)
for name, table in (accuracy_tables(seeds) | {"seeds": seeds}).items():
    write_csv(table, snakemake.output[name])
