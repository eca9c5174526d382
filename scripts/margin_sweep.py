"""Bounds N over a range of margins."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.classifiers.shot_bounds import FIGURE_MARGINS, bounds_at_margins
from shofar.papers.studies.store import load_seeds, tabulate_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
dataset, params = snakemake.wildcards.dataset, snakemake.params
arrays = load_seeds(snakemake.input.gram, snakemake.input.nominal)
study = partial(bounds_at_margins, dataset=dataset, margins=FIGURE_MARGINS, **params)
write_csv(tabulate_seeds(study, arrays, dataset), snakemake.output.table)
