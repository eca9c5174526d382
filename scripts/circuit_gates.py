"""Lists the gates of the circuits that Figures 2 and 6 draw."""

from shofar.files import write_csv
from shofar.papers.studies.classifiers.circuit_gates import embedding_gates, overlap_gates
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
write_csv(overlap_gates(), snakemake.output.figure_2)
write_csv(embedding_gates(), snakemake.output.figure_6)
