"""Reads a user's table. What could be misread is refused, with its line, value and fix."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shofar.tables.grids import SEPARATORS, Grid, read_grids
from shofar.tables.layout import choose_grid, filled_cells, table_body
from shofar.tables.names import find_column, fold
from shofar.tables.values import MISSING, Numerals, categories

_RARE_SPELLING = 0.2


@dataclass(frozen=True)
class Format:
    """What a file may leave open: its encoding, its decimal mark ("." or ",") and its sheet."""

    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None


DETECT = Format()


def read_table(
    path: str | Path,
    label: str | None = None,
    *,
    text: Sequence[str] = (),
    ignore: Sequence[str] = (),
    form: Format = DETECT,
) -> pd.DataFrame:
    """Read CSV, TSV, Excel or Parquet into columns of floats or of text, indexed by line number.

    The `label` column and those in `text` are always text; those in `ignore` are left out.
    Names match in any letter case, and the result keeps the file's own: see `find_column`.
    Missing values are NaN. Whatever was skipped is told in a warning.
    """
    with _naming_the_file(path):
        grid, body = _open(path, [] if label is None else [label], form)
        label = None if label is None else find_column(body.columns, label)
        ignored = {fold(name) for name in ignore}
        for name in ignore:
            find_column(set(body.columns), name)
        if label is not None and fold(label) in ignored:
            raise ValueError(f"the label {label!r} cannot be ignored")
        names = [name for name in body.columns if fold(name) not in ignored]
        for name in body.columns[body.columns.duplicated()].intersection(names):
            find_column(body.columns, name)
        words = {label, *(find_column(names, name) for name in text)}
        numerals = {name: Numerals.of(body[name]) for name in names if name not in words}
        numeric = {name: column for name, column in numerals.items() if column.numeric}
        columns = _numbers(numeric, grid, form)
        if label is not None:
            columns[label] = _labels(body[label])
        columns |= {name: categories(body[name]) for name in names if name not in columns}
        return pd.DataFrame(columns, body.index)[names]


def read_columns(
    path: str | Path,
    *,
    numbers: Sequence[str],
    text: Sequence[str],
    verbatim: Sequence[str] = (),
    form: Format = DETECT,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read columns of known types under the names given, and the `verbatim` ones as they stand."""
    with _naming_the_file(path):
        grid, body = _open(path, [*numbers, *text], form)
        cells = {
            name: body[find_column(body.columns, name)] for name in [*numbers, *text, *verbatim]
        }
        # Columns that are not wanted still show which decimal mark the file uses.
        others = [Numerals.of(column) for _, column in body.head(100).items()]
        columns = _numbers({name: Numerals.of(cells[name]) for name in numbers}, grid, form, others)
        columns |= {name: categories(cells[name]) for name in text}
        copies = {name: cells[name] for name in verbatim}
        return pd.DataFrame(columns, body.index), pd.DataFrame(copies, body.index)


def read_numbers(path: str | Path, form: Format = DETECT) -> np.ndarray:
    """Read a file that holds nothing but a full rectangle of numbers."""
    with _naming_the_file(path):
        # NumPy separates numbers by spaces.
        grids = read_grids(Path(path), form.encoding, SEPARATORS + " ")
        grid = choose_grid(grids, [], form.sheet)
        cells = filled_cells(grid.cells).fillna("")
        numerals = {str(at + 1): Numerals.of(cells[at].rename(str(at + 1))) for at in cells.columns}
        return pd.DataFrame(_numbers(numerals, grid, form), cells.index).to_numpy(float)


@contextmanager
def _naming_the_file(path: str | Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _open(path: str | Path, wanted: Sequence[str], form: Format) -> tuple[Grid, pd.DataFrame]:
    grid = choose_grid(read_grids(Path(path), form.encoding), wanted, form.sheet)
    return grid, table_body(grid.cells, wanted)


def _numbers(
    numerals: dict[str, Numerals], grid: Grid, form: Format, others: Sequence[Numerals] = ()
) -> dict[str, pd.Series]:
    if form.decimal is not None:
        return {name: column.under(form.decimal) for name, column in numerals.items()}
    proofs = (column.marks for column in [*numerals.values(), *others])
    known = {mark for marks in proofs if len(marks) == 1 for mark in marks}
    return {name: column.parse(known, grid.writes_points) for name, column in numerals.items()}


def _labels(column: pd.Series) -> pd.Series:
    numerals = Numerals.of(column)
    if numerals.marks and len(numerals.cells):
        column = numerals.cells
    labels = categories(column)
    counts = labels.value_counts()
    usual: dict[str, str] = {}
    for name, count in counts.items():
        twin = usual.setdefault(fold(name).rstrip("."), name)
        if twin != name and (count == 1 or count <= _RARE_SPELLING * counts[twin]):
            raise ValueError(
                f"line {(labels == name).idxmax()}, column {column.name!r}: {name!r} looks like "
                f"another spelling of {twin!r}; spell them alike, or give them distinct names"
            )
        if twin != name or name.lower() in MISSING:
            warnings.warn(f"the label {name!r} counts as a class of its own", stacklevel=2)
    return labels
