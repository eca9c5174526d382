"""A file's cells as text, before anything is known of its header or its columns' types."""

import csv
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import chardet
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

MAX_BYTES = 2**30
MAX_CELLS = 10**8
SEPARATORS = ",;\t|"
_TEXT = "string[pyarrow]"
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# A table has too few words to tell one legacy code page from another, so only one is offered.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SNIFFED_LINES = 40
_ROWS_AT_ONCE = 5000


@dataclass(frozen=True)
class Grid:
    """Cells indexed by line number. A cell is "" if it is empty, and NA if its line ended before.

    `writes_points` says that the format itself suggests a decimal point.
    """

    cells: pd.DataFrame
    writes_points: bool
    sheet: str | None = None


def read_grids(path: Path, encoding: str | None, separators: str = SEPARATORS) -> list[Grid]:
    """One grid for each sheet of a workbook, or the only grid of any other file."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"the file is over the limit of {MAX_BYTES >> 30} GB; save fewer rows")
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            return _sheets(path)
        if suffix in {".parquet", ".pq"}:
            return [_parquet(path)]
    except (CalamineError, pa.ArrowException) as error:
        raise ValueError(f"this is not a readable {suffix} file ({error})") from error
    return [_delimited(_decode(path.read_bytes(), encoding), separators)]


def _decode(raw: bytes, encoding: str | None) -> str:
    if encoding is None:
        encoding = chardet.detect(raw, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)[
            "encoding"
        ]
        if encoding is None:
            raise ValueError("this is not a text file; use CSV, TSV, .xlsx or .parquet")
        if not encoding.lower().startswith("utf") and not raw.isascii():
            warnings.warn(
                f"read as {encoding}; pass --encoding if letters look wrong", stacklevel=2
            )
    try:
        return raw.decode(encoding)
    except (UnicodeDecodeError, LookupError) as error:
        raise ValueError(f"{error}; pass --encoding, or save the file as UTF-8") from error


def _delimited(text: str, separators: str) -> Grid:
    lines = io.StringIO(text.replace("\0", "").removeprefix("\ufeff"), newline=None)
    sample = "".join(islice(filter(str.strip, lines), _SNIFFED_LINES))
    lines.seek(0)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=separators)
    # A file of one column has no separator.
    delimiter = (dialect and dialect.delimiter) or "\0"
    records = _records(lines, delimiter)
    blocks = [pd.DataFrame(dtype=_TEXT)]
    while block := dict(islice(records, _ROWS_AT_ONCE)):
        columns = dict(enumerate(zip_longest(*block.values())))
        blocks.append(pd.DataFrame(columns, index=list(block), dtype=_TEXT))
    return Grid(pd.concat(blocks), writes_points=delimiter in ", \0")


def _records(lines: io.StringIO, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray or unclosed quote ({error})") from error


def _sheets(path: Path) -> list[Grid]:
    grids = []
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        _check_size(sheet.total_height, sheet.total_width)
        rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        grids.append(Grid(pd.DataFrame(rows, range(1, len(rows) + 1), dtype=_TEXT), True, name))
    return grids


def _cell_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _parquet(path: Path) -> Grid:
    """Column names become line 0, so that each row's line is its number."""
    with path.open("rb") as file:
        source = pyarrow.parquet.ParquetFile(file)
        _check_size(source.metadata.num_rows, source.metadata.num_columns)
        table = source.read()
    columns = {}
    for position, (name, values) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if pa.types.is_nested(values.type):
            warnings.warn(f"left out column {name!r}, whose cells are nested", stacklevel=2)
        elif not name.startswith("__index_level_"):
            cells = pa.chunked_array([[name], *values.cast(pa.string()).fill_null("").chunks])
            columns[position] = pd.array(cells, dtype=_TEXT)
    return Grid(pd.DataFrame(columns), writes_points=True)


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"{rows:,} rows by {columns:,} columns is over the limit of {MAX_CELLS:,} cells"
        )
