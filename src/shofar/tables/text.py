"""Text files as grids: separated, aligned with spaces, or Weka's ARFF."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4 import UnicodeDammit

from shofar.notes import note
from shofar.tables.grids import TEXT, Grid, check_size, check_width, columns_of
from shofar.tables.names import fold
from shofar.tables.values import looks_like_number

# In the order in which a tie is settled: commas occur inside cells most often.
_SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_SAMPLE_LINES = 200
_SAMPLE_BYTES = 50_000
_REGULAR = 0.7
_ARFF = re.compile(rb"(?im)^[ \t]*@relation\s")
_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:(['"])((?:\\.|[^\\])*?)\1|([^\s{]+))\s*(.*)""")


def text_grid(
    raw: bytes,
    wanted: Sequence[str],
    encoding: str | None,
    separator: str | None,
    most_columns: int | None,
) -> Grid:
    """The cells of a text file. The `wanted` names help to tell its separator."""
    data = _decode(raw, encoding).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if _ARFF.search(data, endpos=_SAMPLE_BYTES):
        return _arff(data)
    sample = _sample(data)
    separator = _guess_separator(sample, wanted) if separator is None else _named(separator)
    widths = (sum(map(bool, cells)) for cells in _split(sample, separator))
    check_width(max(widths, default=0), most_columns)
    columns, lines = _separated(data, separator)
    return Grid(
        columns,
        lines,
        writes_points=separator in ", " or len(columns) == 1,
        row_names=separator in " \t",
    )


def _decode(raw: bytes, encoding: str | None) -> str:
    # A table has too few words to tell one legacy code page from another, so only one is offered.
    decoded = UnicodeDammit(
        raw, [encoding] if encoding else [], user_encodings=["utf-8", "cp1252", "latin-1"]
    )
    text, used = (decoded.unicode_markup or "").rstrip("\0\x1a"), decoded.original_encoding
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"line {line} has a NUL byte, so this is not text in a usual encoding; save it as CSV, "
            ".xlsx or .parquet, or pass --encoding, such as utf-16-le"
        )
    if encoding and used and not _same_codec(encoding, used):
        raise ValueError(f"this is not {encoding} text; correct --encoding, or save it as UTF-8")
    if not encoding and used and not used.startswith("utf"):
        note(f"read as {used}; pass --encoding if letters look wrong")
    return text


def _same_codec(named: str, used: str) -> bool:
    try:
        return codecs.lookup(named).name == codecs.lookup(used).name
    except LookupError:
        return False


def _named(separator: str) -> str:
    separator = (_SEPARATORS | {"\\t": "\t"}).get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"the separator must be one character, or one of {list(_SEPARATORS)}")
    return separator


def _sample(data: bytes) -> list[str]:
    """The first lines that are not blank; fewer if they are long."""
    lines: list[str] = []
    stream = io.BytesIO(data)
    for line in islice(filter(bytes.strip, stream), _SAMPLE_LINES):
        lines.append(line.decode())
        if stream.tell() > _SAMPLE_BYTES and len(line) > 1000 and len(lines) > 4:
            break
    return lines


def _reader(lines: Iterator[str], separator: str, **dialect: Any) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def _split(sample: list[str], separator: str) -> list[list[str]]:
    """Each line by itself, so that a stray quote spoils no other."""
    try:
        return [next(_reader(iter([line]), separator), []) for line in sample]
    except csv.Error:  # A cell of a size that only a wrong separator gives.
        return [[line] for line in sample]


def _guess_separator(sample: list[str], wanted: Sequence[str]) -> str:
    """The one that shows the wanted names, then gives rows of one length, then gives numbers."""
    names = set(map(fold, wanted))

    def merit(separator: str) -> tuple[int, bool, float, int]:
        rows = _split(sample, separator) or [[]]
        found, width = max((len(names.intersection(map(fold, row))), len(row)) for row in rows)
        widths = Counter(map(len, rows))
        width = width if found else widths.most_common(1)[0][0]
        numbers = sum(looks_like_number(cell.strip()) for row in rows for cell in row)
        return found, width > 1, widths[width] / len(rows), numbers

    merits = {separator: merit(separator) for separator in _SEPARATORS.values()}
    spaced = merits.pop(" ")
    best = max(merits, key=merits.__getitem__)
    found, splits, share, numbers = merits[best]
    # Any text has spaces, so they separate only where nothing else does as well.
    regular = (spaced[1] and spaced[2] > _REGULAR, spaced[3])
    if spaced[0] > found or (not found and regular > (splits and share > _REGULAR, numbers)):
        return " "
    rivals = [other for other in merits if other != best and merits[other] == merits[best]]
    if splits and rivals:
        note(f"split the lines at {best!r}; pass --separator if it should be {rivals[0]!r}")
    return best


def _records(
    lines: Iterator[str], separator: str, numbers: list[int], first: int = 1, **dialect: Any
) -> Iterator[list[str]]:
    """Each record, whose line is added to `numbers`."""
    reader = _reader(lines, separator, strict=True, **dialect)
    line = first
    try:
        for record in reader:
            numbers.append(line)
            yield record
            line = first + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray or unclosed quote ({error})") from error


def _separated(data: bytes, separator: str) -> tuple[list[pa.Array], np.ndarray]:
    stream, lines = io.BytesIO(data), list[int]()
    records = _records(map(bytes.decode, stream), separator, lines)
    head = list(islice(records, _SAMPLE_LINES))
    width, start = max(map(len, head[-10:]), default=0), stream.tell()
    rest = _rectangle(data, start, separator, width)
    if rest is None:
        return columns_of(chain(head, records)), np.array(lines, int)
    top, below = columns_of(head), rest.columns
    if not data.isascii() or any(data.find(gap, start) >= 0 for gap in b" \t"):
        below = list(map(pc.utf8_trim_whitespace, below))
    below += [pa.chunked_array([pa.nulls(len(rest), TEXT)])] * (len(top) - width)
    numbers = np.append(lines, data.count(b"\n", 0, start) + 1 + np.arange(len(rest)))
    return [pa.chunked_array([a, *b.chunks]) for a, b in zip(top, below, strict=True)], numbers


def _rectangle(data: bytes, start: int, separator: str, width: int) -> pa.Table | None:
    """The data from `start`, if each line is one row of `width` cells.

    Arrow reads those several times as fast as `csv`, which reads the rest and places their faults.
    """
    # Arrow does not see a quote that follows a space.
    if start == len(data) or separator == " " or (b'"' in data and data.find(b' "', start) >= 0):
        return None
    rows = data.count(b"\n", start) + (not data.endswith(b"\n"))
    check_size(rows, width)
    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(memoryview(data)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**24),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
        )
    except ValueError:
        return None
    return table if len(table) == rows else None


def _arff(data: bytes) -> Grid:
    names, categorical = [], []
    lines = enumerate(map(bytes.decode, io.BytesIO(data)), 1)
    for _, line in lines:
        if attribute := _ATTRIBUTE.match(line):
            names.append(attribute[3] or re.sub(r"\\(.)", r"\1", attribute[2]))
            if attribute[4].lower().startswith(("{", "string")):
                categorical.append(names[-1])
        elif line.strip().lower().startswith("@data"):
            break
    rows = {at: line.strip() for at, line in lines if line.strip()[:1] not in ("", "%")}
    if sparse := [at for at, line in rows.items() if line.startswith("{")]:
        raise ValueError(f"line {sparse[0]} is sparse ARFF; save it with Weka's SparseToNonSparse")
    # Weka quotes with ', and other writers with ".
    quote = re.search(r"""(?m)(?:^|,) *(['"])""", "\n".join(rows.values()))
    numbers: list[int] = []
    spread = (rows.get(at, "") + "\n" for at in range(1, max(rows, default=0) + 1))
    records = _records(spread, ",", numbers, quotechar=quote[1] if quote else "'", escapechar="\\")
    columns = [pc.replace_substring_regex(cells, r"^\?$", "") for cells in columns_of(records)]
    return Grid(columns, np.array(numbers, int), names, categorical)
