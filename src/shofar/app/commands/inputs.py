"""The files that the commands read, as their options describe them."""

from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from shofar.tables.names import find_column
from shofar.tables.read import Format, read_numbers, read_table


def file_format(options: Namespace) -> Format:
    mark = {"point": ".", "comma": ",", None: None}[options.decimal]
    return Format(options.encoding, mark, options.sheet)


def labelled_table(options: Namespace) -> tuple[pd.DataFrame, str]:
    """The table, and its own name for the label column."""
    form = file_format(options)
    table = read_table(
        options.data, options.label, text=options.text, ignore=options.ignore, form=form
    )
    return table, find_column(table.columns, options.label)


def forced_features(options: Namespace, features: pd.DataFrame) -> tuple[str, ...]:
    if features.columns.empty:
        raise ValueError(f"{options.data} has no column to use beside the label")
    return tuple(dict.fromkeys(find_column(features.columns, name) for name in options.include))


def read_matrix(path: Path, form: Format) -> np.ndarray:
    """A kernel matrix, from a .npy file or from a table of nothing but numbers."""
    if path.suffix.lower() != ".npy":
        matrix = read_numbers(path, form)
    else:
        try:
            matrix = np.load(path, allow_pickle=False).astype(float, casting="same_kind")
        except (ValueError, TypeError, EOFError, AttributeError) as error:
            raise ValueError(f"{path} is not a NumPy array of real numbers") from error
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"{path} has shape {matrix.shape}, but should be a matrix")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0] + 1
        raise ValueError(f"{path} has no finite number in row {row}, column {column}")
    return matrix
