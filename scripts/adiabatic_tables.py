"""Writes the adiabatic study's tables and the data of its figures."""

from shofar.files import write_csv
from shofar.papers.studies.adiabatic.paper import publish
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
seeds = {name: read_tables(paths) for name, paths in snakemake.input.items() if name != "code"}
for name, table in publish(seeds, **snakemake.params).items():
    write_csv(table, snakemake.output[name])
