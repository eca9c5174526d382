"""Reads a user's table once, for all seeds."""

import numpy as np

from shofar.files import replacing
from shofar.papers.studies.user_table import labelled_points
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
with replacing(snakemake.output.points) as scratch:
    np.savez(scratch, **labelled_points(snakemake.input.table, snakemake.params.label))
