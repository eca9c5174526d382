"""Medians and spreads over seeds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def over_seeds(table: pd.DataFrame, by: Sequence[str], value: str = "value") -> pd.DataFrame:
    """The median, quartiles and range of `value` for each group, in order of first appearance.

    Infinity stands for a target that was not reached, so quartiles are not interpolated.
    """
    return (
        table.groupby(list(by), sort=False)[value]
        .agg(
            median="median",
            min="min",
            q25=lambda values: np.quantile(values, 0.25, method="lower"),
            q75=lambda values: np.quantile(values, 0.75, method="higher"),
            max="max",
        )
        .reset_index()
    )
