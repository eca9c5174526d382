"""Summarises solver quality over seeds."""

from shofar.files import write_csv
from shofar.papers.studies.selection.solvers import enumeration_table, solver_table
from shofar.papers.studies.store import read_tables
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
inputs, output = snakemake.input, snakemake.output
write_csv(enumeration_table(read_tables(inputs.enumerated)), output.selection_breast_cancer)
write_csv(
    solver_table(read_tables([inputs.best]), read_tables(inputs.runs)), output.selection_solvers
)
