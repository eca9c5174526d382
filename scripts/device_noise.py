"""Trains and simulates the classifiers under depolarizing noise."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.classifiers.noise import device_noise_curves
from shofar.papers.studies.fits import shot_sweep
from shofar.papers.studies.store import load_seeds, tabulate_reading
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
variant, params = snakemake.wildcards.dataset, snakemake.params
arrays = load_seeds(snakemake.input.gram, snakemake.input.nominal)
study = partial(
    device_noise_curves,
    sweep=shot_sweep(params.max_log2_shots),
    C=params.C,
    delta=params.delta,
    interval=params.confidence_interval["l2"],
    pruning=params.pruning,
    **params.device_noise,
)
write_csv(tabulate_reading(study, arrays, variant), snakemake.output.table)
