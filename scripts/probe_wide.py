"""Trains and runs the probe classifier on wide circuits with readout errors."""

from itertools import product

import pandas as pd

from shofar.files import write_csv
from shofar.papers.studies.probes.names import REAL
from shofar.papers.studies.probes.wide import wide
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
params = dict(snakemake.params.wide)
cases = product(params.pop("datasets"), params.pop("embeddings"), range(params.pop("seeds")))
table = pd.concat(wide(*case, **params) for case in cases)
write_csv(table.assign(data=REAL), snakemake.output.runs)
