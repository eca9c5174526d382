"""Simulates the figures' classifiers at each N."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.classifiers.reliability import reliability_curves
from shofar.papers.studies.store import load_seeds, tabulate_reading
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
variant, params = snakemake.wildcards.dataset, snakemake.params
arrays = load_seeds(snakemake.input.gram, snakemake.input.nominal, snakemake.input.robust)
study = partial(reliability_curves, **params)
write_csv(tabulate_reading(study, arrays, variant), snakemake.output.table)
