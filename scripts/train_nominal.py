"""Trains the nominal SVM."""

from shofar.papers.studies.fits import train_nominal
from shofar.papers.studies.store import load_seeds, save_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
arrays = load_seeds(snakemake.input.gram)
save_seeds(
    {seed: train_nominal(arrays[seed], snakemake.params.C) for seed in arrays},
    snakemake.output.fits,
)
