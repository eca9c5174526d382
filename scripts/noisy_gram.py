"""Estimates each training matrix from finitely many shots."""

from shofar.papers.studies.fits import estimated_matrices
from shofar.papers.studies.store import dataset_of, load_seeds, save_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
dataset, params = dataset_of(snakemake.wildcards.dataset), snakemake.params
estimates = {
    seed: estimated_matrices(arrays, seed, dataset, params.confidence_interval, params.delta)
    for seed, arrays in load_seeds(snakemake.input.gram).items()
}
save_seeds(estimates, snakemake.output.estimates)
