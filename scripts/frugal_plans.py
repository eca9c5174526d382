"""Plans shots from the training rows, and checks each plan on the test rows."""

from functools import partial

from shofar.files import write_csv
from shofar.papers.studies.frugal.planning import planning
from shofar.papers.studies.store import load_seeds, tabulate_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
dataset, params = snakemake.wildcards.dataset, dict(snakemake.params.items())
matrices = load_seeds(snakemake.input.gram, snakemake.input.estimates)
matrices = dict(list(matrices.items())[:: params.pop("seed_step", 1)])
study = partial(planning, dataset=dataset, **params)
write_csv(tabulate_seeds(study, matrices, dataset), snakemake.output.table)
