"""Standard errors from shot noise. A column `X_se` gives column `X` its allowance in `verify`."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from shofar.streams import stream

_REDRAWS = 16


def mean_with_error(name: str, values: np.ndarray) -> dict[str, float]:
    """The mean of counts or booleans, and its standard error.

    With the shape (repeats, points), differences between points are no part of the error. One
    count is added to the spread, so that a mean of equal values has an error too.

    >>> mean_with_error("certified", np.ones((2, 50), dtype=bool))
    {'certified': 1.0, 'certified_se': 0.01}
    """
    repeated = values.ndim == 2 and len(values) > 1
    variance = values.var(axis=0, ddof=1).mean() if repeated else values.var()
    error = math.sqrt(variance * values.size + 1) / values.size
    return {name: float(values.mean()), f"{name}_se": error}


def expected_with_error(name: str, chances: np.ndarray) -> dict[str, float]:
    """The share of points that are expected to succeed, and the standard error of one trial's.

    >>> expected_with_error("accuracy", np.full(12, 0.5))
    {'accuracy': 0.5, 'accuracy_se': 0.1666...}
    """
    error = math.sqrt(np.sum(chances * (1 - chances)) + 1) / chances.size
    return {name: float(chances.mean()), f"{name}_se": error}


def error_rates(cases: pd.DataFrame) -> pd.DataFrame:
    """Cases of so many `wrong` among their `predictions`, with that rate beside their `delta`."""
    rate, error = cases["wrong"] / cases["predictions"], np.sqrt(cases["wrong"] + 1).round(1)
    return cases.assign(
        wrong_se=error,
        error_rate=rate,
        error_rate_se=error / cases["predictions"],
        within_delta=rate <= cases["delta"],
    )


def with_errors(
    summarise: Callable[[pd.DataFrame], pd.DataFrame], runs: pd.DataFrame
) -> pd.DataFrame:
    """`summarise(runs)`, with an `X_se` after each column `X` that the noise in `runs` reaches.

    The errors are the spread of the summary when each cell of `runs` is redrawn within its own.
    The summary's rows must not depend on the noise.

    >>> runs = pd.DataFrame({"rows": [40, 40], "shots": [90.0, 110.0], "shots_se": [3.0, 3.0]})
    >>> list(with_errors(lambda table: table[["rows", "shots"]].agg(["mean"]), runs))
    ['rows', 'shots', 'shots_se']
    """
    table, rng = summarise(runs), stream(0, "standard errors")
    errors = {name: runs[f"{name}_se"].fillna(0) for name in runs if f"{name}_se" in runs}
    numbers = table.select_dtypes("number")
    moves = []
    for _ in range(_REDRAWS):
        redrawn = {k: runs[k] + se * rng.standard_normal(len(runs)) for k, se in errors.items()}
        moves.append((summarise(runs.assign(**redrawn))[numbers.columns] - numbers).to_numpy())
    for name, spread in zip(numbers, np.sqrt(np.mean(np.square(moves), axis=0)).T, strict=True):
        if np.nansum(spread):
            rounded = [float(f"{error:.2g}") for error in spread]
            table.insert(list(table).index(name) + 1, f"{name}_se", rounded)
    return table
