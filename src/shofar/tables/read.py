"""Reads a user's table. What could be misread is refused, with its line, value and fix."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineError

from shofar.notes import note
from shofar.tables import workbooks
from shofar.tables.grids import MAX_BYTES, Grid, check_size, check_width, frame_grid, typed_grid
from shofar.tables.layout import table_columns
from shofar.tables.names import find_column, fold, is_rare, tidy
from shofar.tables.text import text_grid
from shofar.tables.values import MISSING, Column, Numerals

# The selector scores every pair of columns, and has the same limit.
MOST_FEATURES = 10_000
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (CalamineError, pa.ArrowException, zipfile.BadZipFile, lzma.LZMAError, zlib.error)

Source: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Format:
    """What a file may leave open. None has it found from the file.

    `decimal` is "." or ",". `separator` is one character or its name, such as "tab" or "space".
    With `header` False the columns are named "column1", "column2" and so on. True trusts a header
    that looks like data.

    >>> Format(separator="semicolon", header=False).encoding is None
    True
    """

    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    separator: str | None = None
    header: bool | None = None


DETECT = Format()


def read_table(
    source: Source,
    label: str | None = None,
    *,
    text: Sequence[str] = (),
    ignore: Sequence[str] = (),
    form: Format = DETECT,
) -> pd.DataFrame:
    """Read a file, or a DataFrame, into columns of floats or of text, indexed by line number.

    The `label` column and those in `text` are always text; those in `ignore` are left out.
    Names match in any letter case, and the result keeps the file's own: see `find_column`.
    Missing values are NaN. Whatever was skipped is told in a warning. Rows of Parquet and of a
    DataFrame are numbered from 1, and those that are wholly empty are left out.

    >>> frame = pd.DataFrame({"Debt": ["$1,200.50", "($30.00)", "n/a"], "y": [1, 0, 1]})
    >>> read_table(frame, "y")
         Debt  y
    1  1200.5  1
    2   -30.0  0
    3     NaN  1
    """
    with _naming_the_file(source):
        wanted, most = [] if label is None else [label], MOST_FEATURES + 1 + len(ignore)
        grid, columns = _open(source, wanted, form, most)
        check_width(len(columns), most)
        every = [column.name for column in columns]
        label = None if label is None else find_column(every, label)
        ignored = {fold(find_column(set(every), name)) for name in ignore}
        if label is not None and fold(label) in ignored:
            raise ValueError(f"the label {label!r} cannot be ignored")
        kept = {column.name: column for column in columns if fold(column.name) not in ignored}
        for name, count in Counter(every).items():
            if count > 1 and name in kept:
                find_column(every, name)

        words = {label, *(find_column(kept, name) for name in text), *map(tidy, grid.categorical)}
        numeric = {}
        for name in [name for name in kept if name not in words]:
            numerals = Numerals(kept[name])
            if numerals.numeric:
                numeric[name] = numerals
            else:
                numerals.explain_text()
        values = _numbers(numeric, grid, form)
        for name in [name for name in kept if name not in numeric]:
            values[name] = _labels(kept[name]) if name == label else kept[name].categories()
        return _frame({name: values[name] for name in kept}, columns[0].lines)


def read_columns(
    source: Source,
    *,
    numbers: Sequence[str],
    text: Sequence[str],
    verbatim: Sequence[str] = (),
    form: Format = DETECT,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read columns of known types under the names given, and the `verbatim` ones as they stand.

    Levels keep their letter case, for the caller to match with those that it knows.

    >>> frame = pd.DataFrame({"ID": ["007"], "Share": ["5%"], "Code": [10]})
    >>> table, copies = read_columns(frame, numbers=["share"], text=["code"], verbatim=["id"])
    >>> table.iloc[0].tolist(), copies.iloc[0].tolist()
    ([np.float64(0.05), '10'], ['007'])
    """
    with _naming_the_file(source):
        grid, columns = _open(source, [*numbers, *text], form)
        every, lines = [column.name for column in columns], columns[0].lines
        found = {
            name: columns[every.index(find_column(every, name))]
            for name in [*numbers, *text, *verbatim]
        }
        # Columns that are not wanted still show which decimal mark the file uses.
        others = [Numerals(Column(c.name, c.cells[:100], lines[:100])) for c in columns]
        values = _numbers({name: Numerals(found[name]) for name in numbers}, grid, form, others)
        values |= {name: found[name].categories(one_case=False) for name in text}
        copies = {name: pd.array(found[name].cells, "string[pyarrow]") for name in verbatim}
        return _frame(values, lines), pd.DataFrame(copies, lines)


def read_numbers(path: str | Path, form: Format = DETECT) -> np.ndarray:
    """Read a file that holds nothing but a rectangle of numbers: shape (rows, columns).

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     np.savetxt(f"{folder}/gram.txt", np.eye(3))
    ...     read_numbers(f"{folder}/gram.txt").shape
    (3, 3)
    """
    with _naming_the_file(path):
        grid = _file_grid(Path(path), [], form)
        rows, lines = pa.array(grid.rows), grid.lines[grid.rows]
        numerals = {
            str(at): Numerals(Column(str(at), cells.take(rows).fill_null(""), lines))
            for at, cells in enumerate(grid.columns, 1)
        }
        return _frame(_numbers(numerals, grid, form), lines).to_numpy(float)


@contextmanager
def _naming_the_file(source: Source) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if isinstance(source, pd.DataFrame):
            raise
        raise ValueError(f"{source}: {error}") from error


def _open(
    source: Source, wanted: Sequence[str], form: Format, most_columns: int | None = None
) -> tuple[Grid, list[Column]]:
    if isinstance(source, pd.DataFrame):
        check_width(source.shape[1], most_columns)
        grid = frame_grid(source)
    else:
        grid = _file_grid(Path(source), [] if form.header is False else wanted, form, most_columns)
    for text in grid.notes:
        note(text)
    return grid, table_columns(grid, wanted, form.header)


def _file_grid(
    path: Path, wanted: Sequence[str], form: Format, most_columns: int | None = None
) -> Grid:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"the file is over the limit of {MAX_BYTES >> 30} GB; save fewer rows")
    if not (raw := path.read_bytes()):
        raise ValueError("the file is empty")
    try:
        raw, suffix = _unpacked(raw, path)
        if suffix in workbooks.SUFFIXES:
            return workbooks.sheet_grid(raw, wanted, form.sheet)
        if form.sheet is not None:
            raise ValueError(f"no sheet is named {form.sheet!r}; this is not a workbook")
        if suffix in {".parquet", ".pq"}:
            file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            return typed_grid(file.read())
    except (*_DAMAGE, OSError, EOFError, RuntimeError) as error:
        raise ValueError(f"this is not a readable {path.suffix} file ({error})") from error
    return text_grid(raw, wanted, form.encoding, form.separator, most_columns)


def _unpacked(raw: bytes, name: PurePath) -> tuple[bytes, str]:
    """A packed file's contents, and the suffix of the file inside."""
    suffix = name.suffix.lower()
    if suffix == ".zip":
        archive = zipfile.ZipFile(io.BytesIO(raw))
        # macOS adds hidden files of its own.
        files = [PurePath(member.filename) for member in archive.infolist() if not member.is_dir()]
        files = [file for file in files if not file.name.startswith(".")]
        if len(files) != 1:
            raise ValueError(f"the archive holds {len(files)} files; unpack it, and name the table")
        stream, inner = archive.open(files[0].as_posix()), files[0]
    elif suffix in _OPENERS:
        stream, inner = _OPENERS[suffix](io.BytesIO(raw)), name.with_suffix("")
    else:
        return raw, suffix
    with stream:
        raw = stream.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise ValueError(f"the file unpacks to over {MAX_BYTES >> 30} GB; save fewer rows")
    return raw, inner.suffix.lower()


def _frame(values: dict[str, np.ndarray], lines: np.ndarray) -> pd.DataFrame:
    index = pd.Index(lines)
    columns = {name: pd.Series(cells, index, cells.dtype) for name, cells in values.items()}
    return pd.DataFrame(columns, index)


def _numbers(
    numerals: dict[str, Numerals], grid: Grid, form: Format, others: Sequence[Numerals] = ()
) -> dict[str, np.ndarray]:
    if form.decimal is not None:
        return {name: column.under(form.decimal) for name, column in numerals.items()}
    proofs = (column.marks for column in [*numerals.values(), *others])
    known = {mark for marks in proofs if len(marks) == 1 for mark in marks}
    return {name: column.parse(known, grid.writes_points) for name, column in numerals.items()}


def _labels(column: Column) -> np.ndarray:
    numerals = Numerals(column)
    if numerals.marks and len(numerals.cells):
        column = Column(column.name, pc.if_else(numerals.present, column.cells, ""), column.lines)
    labels = column.categories()
    counts = pd.Series(labels).value_counts()
    usual: dict[str, str] = {}
    for name, count in counts.items():
        twin = usual.setdefault(fold(name).rstrip("."), name)
        if twin != name and is_rare(count, counts[twin]):
            raise ValueError(
                f"line {column.lines[(labels == name).argmax()]}, column {column.name!r}: {name!r} "
                f"looks like another spelling of {twin!r}; spell them alike, or give them "
                "distinct names"
            )
        if twin != name or name.lower() in MISSING:
            note(f"the label {name!r} counts as a class of its own")
    return labels
