"""Trains the four ShofaR programs at each N."""

from shofar.papers.studies.fits import shot_sweep, train_robust
from shofar.papers.studies.store import load_seeds, save_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
arrays, params = load_seeds(snakemake.input.gram, snakemake.input.estimates), snakemake.params
sweep = shot_sweep(params.max_log2_shots)
fits = {seed: train_robust(arrays[seed], sweep, params.C, params.delta) for seed in arrays}
save_seeds(fits, snakemake.output.fits)
