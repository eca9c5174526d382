"""Finds the N at which each classifier is perfectly reliable."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.classifiers.reliability import perfect_shots
from shofar.papers.studies.store import dataset_of, load_seeds, tabulate_reading
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
variant, params = snakemake.wildcards.dataset, snakemake.params
arrays = load_seeds(snakemake.input.gram, snakemake.input.nominal, snakemake.input.robust)
study = partial(perfect_shots, dataset=dataset_of(variant), **params)
write_csv(tabulate_reading(study, arrays, variant), snakemake.output.table)
