"""A user's table as a dataset of the study."""

from pathlib import Path

import numpy as np

from shofar.papers.studies.store import Arrays
from shofar.tables.names import find_column
from shofar.tables.read import read_table


def labelled_points(path: str | Path, label: str) -> Arrays:
    """The numeric `points` and ±1 `labels` of a complete table with two classes."""
    table = read_table(path, label)
    classes = table.pop(find_column(table.columns, label))
    for name, column in [*table.items(), (classes.name, classes)]:
        if column.isna().any():
            raise ValueError(
                f"{path}, line {column.isna().idxmax()}: {name!r} has no value. "
                "The study needs a complete table; `shofar analyze` imputes."
            )
    if text := list(table.select_dtypes(exclude="number")):
        raise ValueError(
            f"{path}: columns {text} hold text. The study needs numbers; `shofar analyze` encodes."
        )
    if classes.nunique() != 2:
        raise ValueError(f"{path}: {label!r} has {classes.nunique()} classes; the study needs 2")
    return {"points": table.to_numpy(float), "labels": np.where(classes == classes.max(), 1, -1)}
