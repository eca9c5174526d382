"""Bounds N at the best margin."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.classifiers.shot_bounds import bounds_at_best_margin
from shofar.papers.studies.store import dataset_of, load_seeds, tabulate_reading
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
variant, params = snakemake.wildcards.dataset, snakemake.params
arrays = load_seeds(snakemake.input.gram, snakemake.input.nominal)
study = partial(bounds_at_best_margin, dataset=dataset_of(variant), **params)
write_csv(tabulate_reading(study, arrays, variant), snakemake.output.table)
