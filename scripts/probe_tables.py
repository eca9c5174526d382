"""Summarises the probe study over seeds."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.errors import with_errors
from shofar.papers.studies.probes import summaries
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
runs = read_tables(snakemake.input.runs)
write_csv(runs, snakemake.output.seeds)
tables = {
    "summary": partial(summaries.summary_table, train_rows=snakemake.params.train_rows),
    "datasets": summaries.datasets_table,
    "paper": summaries.paper_table,
    "ablation": summaries.ablation_table,
    "curves": summaries.curves_table,
    "equal_accuracy": summaries.equal_accuracy_table,
    "wide": summaries.wide_table,
    "headline": summaries.headline_figure,
}
for name, summarise in tables.items():
    write_csv(with_errors(summarise, runs), snakemake.output[f"probes_{name}"])
