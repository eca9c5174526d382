"""Draws and splits a dataset for each seed."""

import numpy as np

from shofar.papers.studies.splits import draw_split
from shofar.papers.studies.store import save_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
table = np.load(snakemake.input.table) if snakemake.input.table else {}
splits = {seed: draw_split(snakemake.params.spec, seed, table) for seed in snakemake.params.seeds}
save_seeds(splits, snakemake.output.split)
