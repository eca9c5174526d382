"""Summarises the frugal study over seeds."""

from shofar.files import write_csv
from shofar.studies.frugal import tables
from shofar.studies.store import read_tables
from shofar.workflow.job import log_to

log_to(snakemake.log[0])
runs, curves, plans = (read_tables(snakemake.input[key]) for key in ("savings", "curves", "plans"))
headline = snakemake.params.headline
summaries = {
    "summary": tables.summary_table(runs, headline),
    "accuracy": tables.accuracy_table(runs),
    "caps": tables.caps_table(runs, headline),
    "ablation": tables.ablation_table(runs, headline),
    "planner": tables.planner_table(plans),
    "plans": tables.plans_table(plans),
    "savings": tables.savings_figure(runs, headline),
    "accuracy_curves": tables.curve_figure(curves, "accuracy"),
    "reliability_curves": tables.curve_figure(curves, "reliability"),
}
for name, table in summaries.items():
    write_csv(table, snakemake.output[f"frugal_{name}"])
