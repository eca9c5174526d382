"""Summarises the frugal study over seeds."""

from shofar.files import write_csv
from shofar.papers.studies.frugal import summaries
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
runs, curves, plans = (read_tables(snakemake.input[key]) for key in ("savings", "curves", "plans"))
headline = snakemake.params.headline
summaries = {
    "summary": summaries.summary_table(runs, headline),
    "accuracy": summaries.accuracy_table(runs),
    "caps": summaries.caps_table(runs, headline),
    "ablation": summaries.ablation_table(runs, headline),
    "planner": summaries.planner_table(plans),
    "plans": summaries.plans_table(plans),
    "savings": summaries.savings_figure(runs, headline),
    "accuracy_curves": summaries.curve_figure(curves, "accuracy"),
    "reliability_curves": summaries.curve_figure(curves, "reliability"),
}
for name, table in summaries.items():
    write_csv(table, snakemake.output[f"frugal_{name}"])
