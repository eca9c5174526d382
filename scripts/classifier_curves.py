"""Writes the data of the classifier paper's plots, and the seeds' curves behind them."""

from shofar.files import write_csv
from shofar.papers.studies.classifiers.figure_data import figure_tables
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
seeds = {name: read_tables(snakemake.input[name]) for name in ("curves", "device", "training")}
figures = figure_tables(margins=read_tables(snakemake.input.margins), **seeds)
for name, table in (seeds | figures).items():
    write_csv(table, snakemake.output[name])
