"""Measures the probe classifier and its rivals on one real dataset."""

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.probes.cases import real_case
from shofar.papers.studies.probes.certified import certified
from shofar.papers.studies.probes.curves import curves
from shofar.papers.studies.probes.names import REAL
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params, tables = snakemake.params, []
for embedding in params.embeddings:
    cases = [
        real_case(snakemake.wildcards.table, embedding, seed, **params.split)
        for seed in range(params.seeds)
    ]
    tables += [certified(case, params.delta) for case in cases]
    tables.append(curves(cases, params.prediction_shots, params.training_shots))
write_csv(pd.concat(tables).assign(data=REAL), snakemake.output.runs)
