"""Trains the frugal classifier, and measures it against the paper's classifiers."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.frugal.curves import curves
from shofar.papers.studies.frugal.savings import savings, train
from shofar.papers.studies.store import load_seeds, tabulate_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
dataset, params = snakemake.wildcards.dataset, snakemake.params
fits = load_seeds(snakemake.input.gram, snakemake.input.nominal, snakemake.input.robust)
fits = {seed: arrays | train(arrays) for seed, arrays in fits.items()}
studies = {
    snakemake.output.savings: partial(savings, dataset=dataset, **params),
    snakemake.output.curves: partial(curves, dataset=dataset, delta=params.delta),
}
for path, study in studies.items():
    write_csv(tabulate_seeds(study, fits, dataset), path)
