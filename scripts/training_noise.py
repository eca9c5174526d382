"""Trains the nominal SVM on estimated matrices, and simulates it."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.classifiers.noise import training_noise_curves
from shofar.papers.studies.fits import shot_sweep
from shofar.papers.studies.store import load_seeds, tabulate_reading
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
variant, params = snakemake.wildcards.dataset, snakemake.params
arrays = load_seeds(snakemake.input.gram, snakemake.input.nominal)
study = partial(
    training_noise_curves,
    sweep=shot_sweep(params.max_log2_shots),
    C=params.C,
    trials=params.trials,
    **params.training_noise,
)
write_csv(tabulate_reading(study, arrays, variant), snakemake.output.table)
