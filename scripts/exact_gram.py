"""Computes each split's exact kernel matrices."""

import sys

from shofar.papers.studies.gram import exact_matrices
from shofar.papers.studies.store import load_seeds, save_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
sys.path += snakemake.params.import_from
splits, embedding = load_seeds(snakemake.input.split), snakemake.params.embedding
save_seeds(
    {seed: exact_matrices(splits[seed], embedding) for seed in splits}, snakemake.output.gram
)
