"""Counts wrong certificates in the guarantees' hardest cases."""

from shofar.files import write_csv
from shofar.papers.studies.frugal.coverage import coverage
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
write_csv(coverage(**snakemake.params), snakemake.output.frugal_coverage)
