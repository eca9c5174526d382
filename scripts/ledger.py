"""Judges every claim of both papers."""

from pathlib import Path

from shofar.files import write_csv
from shofar.papers.ledger.table import ledger
from shofar.papers.workflow.job import log_to, read_yaml_files

log_to(snakemake.log[0])
published = read_yaml_files(snakemake.input.published)
write_csv(ledger(Path("outputs"), published), snakemake.output.ledger)
