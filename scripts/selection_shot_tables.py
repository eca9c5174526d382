"""Summarises accuracy and shots against k over folds."""

from shofar.files import write_csv
from shofar.papers.studies.selection.shots import shot_tables
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
seeds = read_tables(snakemake.input.seeds)
for name, table in (shot_tables(seeds) | {"seeds": seeds}).items():
    write_csv(table, snakemake.output[name])
