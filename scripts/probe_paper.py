"""Measures the probe classifier against the paper's best, on one of the paper's datasets."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.probes.certified import against_paper
from shofar.papers.studies.store import load_seeds
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
files = snakemake.input
splits, fits = load_seeds(files.split), load_seeds(files.gram, files.nominal, files.robust)
tables = [
    against_paper(snakemake.wildcards.dataset, seed, splits[seed], fits[seed], **snakemake.params)
    for seed in splits
]
write_csv(pd.concat(tables), snakemake.output.runs)
