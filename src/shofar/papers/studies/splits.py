"""From a dataset's entry in the config to its training and test sets."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from shofar.datasets.real import load_real
from shofar.datasets.split import split_points
from shofar.datasets.synthetic import make_split
from shofar.papers.studies.store import Arrays


def draw_split(spec: Mapping[str, Any], seed: int, table: Mapping[str, np.ndarray]) -> Arrays:
    """`table` holds the `points` and `labels` of a user's file, if the entry names one."""
    options = dict(spec)
    generator, name = options.pop("generator"), options.pop("name", "")
    if generator == "real":
        return asdict(split_points(*load_real(name), seed, **options))
    if generator == "table":
        return asdict(split_points(table["points"], table["labels"], seed, **options))
    return asdict(make_split(generator, seed, **options))
