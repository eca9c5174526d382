"""Runs the adiabatic paper's model, as printed and as corrected, on a block of seeds."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.adiabatic.paper import one_seed
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params = snakemake.params
seeds = {seed: one_seed(seed, params.rows, params.published) for seed in params.seeds}
for name, path in snakemake.output.items():
    write_csv(pd.concat(seeds[seed][name].assign(seed=seed) for seed in seeds), path)
