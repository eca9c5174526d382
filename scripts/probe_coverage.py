"""Counts the probes' wrong certificates and missed intervals in their hardest cases."""

from shofar.files import write_csv
from shofar.papers.studies.probes.coverage import coverage
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
write_csv(coverage(**snakemake.params), snakemake.output.probes_coverage)
