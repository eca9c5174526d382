"""Writes Tables 1 to 6, and every seed's cells."""

from pathlib import Path

import yaml

from shofar.files import write_csv
from shofar.papers.studies.classifiers.printed_tables import beside_published, seed_cells
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
published = yaml.safe_load(Path(snakemake.input.published).read_bytes())["tables"]
cells = seed_cells(
    *(read_tables(snakemake.input[name]) for name in ("bounds", "perfect", "device"))
)
write_csv(cells, snakemake.output.cells)
for name, table in cells.groupby("table"):
    write_csv(beside_published(table, published[name]), snakemake.output[name])
