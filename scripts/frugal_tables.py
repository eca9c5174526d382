"""Summarises the frugal study over seeds."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.errors import with_errors
from shofar.papers.studies.frugal import summaries
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
runs, curves, plans = (read_tables(snakemake.input[key]) for key in ("savings", "curves", "plans"))
runs = summaries.grouped(runs, snakemake.params.headline)
tables = {
    "seeds": runs,
    "summary": with_errors(summaries.summary_table, runs),
    "accuracy": with_errors(summaries.accuracy_table, runs),
    "caps": with_errors(summaries.caps_table, runs),
    "ablation": with_errors(summaries.ablation_table, runs),
    "savings": with_errors(summaries.savings_figure, runs),
    "planner": summaries.planner_table(plans),
    "plans": summaries.plans_table(plans),
}
for measure in ("accuracy", "reliability"):
    figure = partial(summaries.curve_figure, measure=measure)
    tables[f"{measure}_curves"] = with_errors(figure, curves)
for name, table in tables.items():
    write_csv(table, snakemake.output[f"frugal_{name}"])
