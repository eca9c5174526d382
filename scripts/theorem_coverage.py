"""Counts each theorem's failures in simulation."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.classifiers.theorems import convexity_cost, theorem_coverage
from shofar.papers.studies.store import load_seeds, tabulate_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
dataset, params = snakemake.wildcards.dataset, snakemake.params
arrays = load_seeds(
    snakemake.input.gram, snakemake.input.estimates, snakemake.input.nominal, snakemake.input.robust
)
study = partial(theorem_coverage, dataset=dataset, C=params.C, delta=params.delta, **params.sizes)
write_csv(tabulate_seeds(study, arrays, dataset), snakemake.output.table)
convexity = tabulate_seeds(lambda fits, _: convexity_cost(fits, params.delta), arrays, dataset)
write_csv(convexity, snakemake.output.convexity)
