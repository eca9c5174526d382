"""Writes Tables 1 to 6, the data of the classifier paper's plots, and each seed's values."""

from pathlib import Path

import yaml

from shofar.files import write_csv
from shofar.papers.studies.classifiers.exhibits import (
    figure_tables,
    printed_tables,
    under,
    with_marks,
)
from shofar.papers.studies.store import MAIN, read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
files, params = snakemake.input, snakemake.params
published = yaml.safe_load(Path(files.published).read_bytes())
seeds = {name: read_tables(files[name]) for name in ("bounds", "perfect", "device")}
tables = printed_tables(list(seeds.values()), params.beside, published["tables"])

seeds |= {name: read_tables(files[name]) for name in ("curves", "training", "margins")}
main = {name: under(MAIN, seeds[name]) for name in ("curves", "device", "training")}
marks = published["marks"].get(params.dataset, {})
for name, figure in figure_tables(margins=seeds["margins"], **main).items():
    tables[name] = with_marks(figure, marks.get(name, []))

seeds["curves"] = read_tables([*files.curves, *files.poor_kernel])
for name, table in (tables | seeds).items():
    write_csv(table, snakemake.output[name])
