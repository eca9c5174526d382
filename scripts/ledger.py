"""Judges every claim of both papers, and the classifier paper's under each reading."""

from pathlib import Path

from shofar.files import write_csv
from shofar.papers.ledger.table import ledger_tables
from shofar.papers.workflow.job import log_to, read_yaml_files

log_to(snakemake.log[0])
published = read_yaml_files(snakemake.input.published)
for name, table in ledger_tables(Path("outputs"), published, snakemake.params.readings).items():
    write_csv(table, snakemake.output[name])
