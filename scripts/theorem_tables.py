"""Writes the tables that test the classifier paper's mathematics."""

from shofar.files import write_csv
from shofar.papers.studies.classifiers.theorems import coverage_table, identities
from shofar.papers.studies.store import read_tables
from shofar.papers.studies.summary import over_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
coverage = read_tables(snakemake.input.coverage)
write_csv(coverage, snakemake.output.coverage_by_seed)
write_csv(coverage_table(coverage), snakemake.output.theorem_coverage)
write_csv(identities(snakemake.params.depolarizing), snakemake.output.identities)
convexity = read_tables(snakemake.input.convexity)
write_csv(convexity, snakemake.output.by_seed)
write_csv(
    over_seeds(convexity, ["program", "train_shots"], "implied_delta"), snakemake.output.convexity
)
