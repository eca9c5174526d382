"""Cells as text, before anything is known of a table's header or its columns' types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MAX_BYTES = 2**30
MAX_CELLS = 2 * 10**8
TEXT = pa.large_string()
_ROWS_AT_ONCE = 200


@dataclass(frozen=True)
class Grid:
    """Columns of cells without outer spaces: "" if empty, and null past the end of a line.

    `lines` numbers the rows as the user's editor does. What the format itself says: `names` of the
    columns, which of them are `categorical`, and whether it `writes_points` as decimal marks.
    `row_names` allows a header that lacks the first column. `notes` are told if the grid is used.
    """

    columns: list[pa.Array | pa.ChunkedArray]
    lines: np.ndarray
    names: Sequence[str] | None = None
    categorical: Sequence[str] = ()
    writes_points: bool = True
    row_names: bool = False
    notes: Sequence[str] = ()

    @cached_property
    def filled(self) -> np.ndarray:
        """Whether each cell holds anything: shape (columns, rows)."""
        lengths = (pc.binary_length(column).fill_null(0).to_numpy() for column in self.columns)
        return np.array([n > 0 for n in lengths], bool).reshape(len(self.columns), len(self.lines))

    @cached_property
    def rows(self) -> np.ndarray:
        """The positions of the rows that are not blank."""
        return np.flatnonzero(self.filled.any(axis=0))

    def cells(self, rows: np.ndarray) -> np.ndarray:
        """These rows as strings, or None past a line's end: shape (rows, columns)."""
        taken, end = pa.array(rows), rows.max(initial=0) + 1
        found = [column[:end].take(taken).to_pylist() for column in self.columns]
        return np.array(found, object).reshape(len(self.columns), len(rows)).T


def columns_of(records: Iterable[Sequence[str]]) -> list[pa.Array]:
    """Rows of any lengths, turned into columns."""
    records, kind = iter(records), pa.large_list(TEXT)
    blocks = [pa.array([], kind)]
    while block := list(islice(records, _ROWS_AT_ONCE)):
        blocks.append(pa.array(block, kind))
    rows = pa.concat_arrays(blocks)
    offsets = rows.offsets.to_numpy()
    lengths = np.diff(offsets)
    width = lengths.max(initial=0)
    check_size(len(rows), width)
    cells = pc.utf8_trim_whitespace(rows.values)
    return [cells.take(pa.array(offsets[:-1] + at, mask=lengths <= at)) for at in range(width)]


def typed_grid(table: pa.Table) -> Grid:
    """The grid of a table whose columns have types. Its rows are numbered from 1."""
    check_size(table.num_rows, table.num_columns)
    columns, names, categorical, notes = [], [], [], []
    for name, values in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_nested(values.type):
            notes.append(f"left out column {name!r}, whose cells are nested")
        elif not name.startswith("__index_level_"):
            columns.append(pc.utf8_trim_whitespace(values.cast(TEXT).fill_null("")))
            names.append(name)
            if pa.types.is_dictionary(values.type):
                categorical.append(name)
    return Grid(columns, np.arange(table.num_rows) + 1, names, categorical, notes=notes)


def frame_grid(frame: pd.DataFrame) -> Grid:
    # A column of objects can mix types, which Arrow's cannot.
    columns = [c.astype("string") if c.dtype == object else c for _, c in frame.items()]
    return typed_grid(pa.table(list(map(pa.array, columns)), list(map(str, frame.columns))))


def check_size(rows: int, columns: int) -> None:
    if int(rows) * int(columns) > MAX_CELLS:
        raise ValueError(
            f"{rows:,} rows by {columns:,} columns is over the limit of {MAX_CELLS:,} cells"
        )


def check_width(columns: int, most: int | None) -> None:
    if most is not None and columns > most:
        raise ValueError(f"{columns:,} columns are over the limit of {most:,}; save fewer")
