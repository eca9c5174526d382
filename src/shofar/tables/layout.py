"""Where the table lies in a grid: its header and its rows."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from shofar.notes import note
from shofar.tables.grids import TEXT, Grid
from shofar.tables.names import fold, numbered_names, tidy
from shofar.tables.values import FEW_LEVELS, MISSING, Column, looks_like_number

_DEPTH = 200
# So many columns are enough to tell names from values.
_WITNESSES = 40
_EXTRA_HEADERS = 3
_RULE = re.compile(r"[-=:+ ]*")
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def names_any(grid: Grid, wanted: Sequence[str]) -> bool:
    """Whether a line that could be the header has one of the wanted names."""
    return bool(_naming(grid.cells(grid.rows[:_DEPTH]), wanted).any())


def table_columns(grid: Grid, wanted: Sequence[str], header: bool | None) -> list[Column]:
    """The named columns below the header. With `header` None, one that looks like data is refused.

    A grid whose format declares its names has no header among its rows.
    """
    rows = grid.rows
    if not len(rows):
        raise ValueError("the file is empty" if grid.names is None else "there are no rows")
    if grid.names is not None:
        names = list(grid.names)
    else:
        top = grid.cells(rows[:_DEPTH])
        if header is False:
            first, names = _first_row(top), numbered_names(_usual_length(top))
            if first:
                line = grid.lines[rows[first]]
                note(f"skipped the short lines above line {line}")
        else:
            first, names = _header(top, grid.lines[rows[:_DEPTH]], wanted, trusted=bool(header))
            if grid.row_names and _lacks_first_name(names, top[first:]):
                names = ["", *names]
            elif grid.row_names and names[0] == "#" and len(names) > _usual_length(top):
                names = names[1:]
        rows = rows[first:]
    _check_alignment(grid, rows, names)
    _check_last_row(grid, rows)
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    lines, taken = grid.lines[rows], pa.array(rows)
    return [
        Column(
            tidy(name), cells.slice(rows[0], len(rows)) if unbroken else cells.take(taken), lines
        )
        for name, cells in zip(names, grid.columns, strict=False)
        if name
    ]


def _header(
    top: np.ndarray, lines: np.ndarray, wanted: Sequence[str], trusted: bool
) -> tuple[int, list[str]]:
    """The position of the first row of data, and the names."""
    naming, widths = _naming(top, wanted), top.astype(bool).sum(axis=1)
    at = int((naming if naming.any() else _wide(top)).argmax())
    # A heading merged over two lines is in both, and the lower one has the other names.
    while at + 1 < len(top) and naming[at + 1] and widths[at + 1] > widths[at]:
        at += 1
    if not trusted and _is_data(top[at:], wanted):
        at = int(_wide(top).argmax())
        if _is_data(top[at:], wanted):
            raise ValueError(
                f"line {lines[at]} looks like data, so the file has no header; pass --no-header "
                "and name columns by their numbers, or --header if that line holds the names"
            )
    if at:
        note(f"took line {lines[at]} as the header, and skipped what is above")
    first = at + 1
    while first < len(top) and first <= at + _EXTRA_HEADERS:
        if _describes(top[first:]):
            note(f"skipped line {lines[first]}, which describes the columns and holds no data")
        elif not all(_RULE.fullmatch(cell or "") for cell in top[first]):
            break
        first += 1
    if first == len(top):
        raise ValueError(f"there are no rows below the header on line {lines[at]}")
    return first, [name for name in top[at] if name is not None]


def _naming(top: np.ndarray, wanted: Sequence[str]) -> np.ndarray:
    """Whether each line is wide enough to be the header, and has one of the wanted names."""
    names = set(map(fold, wanted))
    spellings = {cell for cell in set(top.flat) if cell and fold(cell) in names}
    return _wide(top) & np.array([not spellings.isdisjoint(row) for row in top], bool)


def _wide(top: np.ndarray) -> np.ndarray:
    widths = top.astype(bool).sum(axis=1)
    return widths > (np.median(widths) / 2 if len(widths) else 0)


def _lengths(top: np.ndarray) -> np.ndarray:
    return np.array([len(row) - row.count(None) for row in top.tolist()])


def _usual_length(top: np.ndarray) -> int:
    """Up to the last column that holds anything in the lines of the commonest length."""
    lengths = _lengths(top)
    usual = top[lengths == np.bincount(lengths).argmax()]
    return int(np.flatnonzero(usual.astype(bool).any(axis=0))[-1]) + 1


def _first_row(top: np.ndarray) -> int:
    """Without a header, only a line that is too short to be a row can be a title."""
    return int((_wide(top) | (_lengths(top) >= _usual_length(top))).argmax())


def _lacks_first_name(names: list[str], body: np.ndarray) -> bool:
    """R and pandas write no name over the row names."""
    return _usual_length(body) == len(names) + 1 and len(set(body[:, 0])) == len(body)


def _role(column: np.ndarray) -> str | None:
    """What the first cell is to those below it: a "name", a "value", or None if it is unclear."""
    cell, *below = (cell if cell and cell.lower() not in MISSING else "" for cell in column)
    below = list(filter(None, below))
    if not cell or not below:
        return None
    if 2 * sum(map(looks_like_number, below)) > len(below):
        return "value" if looks_like_number(cell) or below.count(cell) > 1 else "name"
    levels = Counter(map(fold, below))
    if fold(cell) in levels:
        return "value"
    return "name" if len(levels) <= min(FEW_LEVELS, len(below) / 2) else None


def _roles(rows: np.ndarray) -> Counter:
    chosen = np.unique(np.linspace(0, rows.shape[1] - 1, _WITNESSES).round().astype(int))
    return Counter(_role(rows[:, at]) for at in chosen)


def _is_data(rows: np.ndarray, wanted: Sequence[str]) -> bool:
    """Whether the first of these rows is like the others."""
    cells, names = [fold(cell or "") for cell in rows[0]], set(map(fold, wanted))
    if len(names) > 1 and names.issubset(cells):
        return False
    if any(cell in names and _role(rows[:, at]) == "name" for at, cell in enumerate(cells)):
        return False
    # The names that pandas gives to the columns of an array.
    if [cell for cell in cells if cell] == list(map(str, range(sum(map(bool, cells))))):
        return False
    roles = _roles(rows)
    return roles["value"] > roles["name"]


def _describes(rows: np.ndarray) -> bool:
    """Whether the first of these rows is more of the header: questions, units or types."""
    roles = _roles(rows)
    return not roles["value"] and roles["name"] > 1


def _check_alignment(grid: Grid, rows: np.ndarray, names: list[str]) -> None:
    """Every row reaches the last name, and every value but a row name has a column name."""
    named = [at for at, name in enumerate(names) if name]
    last = grid.columns[named[-1]] if named[-1] < len(grid.columns) else None
    ended = (pa.nulls(len(grid.lines), TEXT) if last is None else last).is_null()
    if len(short := rows[ended.to_numpy(zero_copy_only=False)[rows]]):
        raise ValueError(
            f"line {grid.lines[short[0]]} has {_lengths(grid.cells(short[:1]))[0]} cells, but the "
            f"header has {named[-1] + 1}; complete that line or delete it"
        )
    filled = grid.filled[:, rows[0] :]
    used = np.flatnonzero(filled.any(axis=1))
    for at in np.setdiff1d(used, named):
        if at == used[0] and at < named[0]:
            note("left out the first column, which has no name")
            continue
        row = rows[0] + filled[at].argmax()
        raise ValueError(
            f"line {grid.lines[row]} has {grid.columns[at][row].as_py()!r} in column {at + 1}, "
            "which has no name; name the column, or quote a value that holds the separator"
        )


def _check_last_row(grid: Grid, rows: np.ndarray) -> None:
    cells = grid.columns[grid.filled[:, rows[-1]].argmax()]
    word = cells[rows[-1]].as_py()
    summary = len(rows) > 2 and fold(word).rstrip(":") in _SUMMARIES
    if summary and cells.index(word, start=rows[0]).as_py() == rows[-1]:
        raise ValueError(
            f"line {grid.lines[rows[-1]]} starts with {word!r}; delete that summary row"
        )
