"""Where the table lies in a grid: its sheet, its header and its rows."""

import unicodedata
import warnings
from collections.abc import Sequence

import pandas as pd

from shofar.tables.grids import Grid
from shofar.tables.names import fold, listing

_HEADER_DEPTH = 50
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def choose_grid(grids: list[Grid], wanted: Sequence[str], sheet: str | None) -> Grid:
    """The named sheet, or else the only one whose header has a wanted column."""
    if sheet is not None:
        named = [grid for grid in grids if fold(grid.sheet or "") == fold(sheet)]
        if not named:
            sheets = listing(grid.sheet for grid in grids if grid.sheet)
            raise ValueError(f"no sheet is named {sheet!r}; found {sheets or 'no sheets'}")
        return named[0]
    if len(grids) > 1:
        fitting = [grid for grid in grids if _naming(_top(grid.cells), wanted).any()]
        if len(fitting) > 1:
            sheets = listing(grid.sheet or "" for grid in fitting)
            raise ValueError(f"sheets {sheets} could each be the table; choose one with --sheet")
        grids = fitting or grids
    return max(grids, key=lambda grid: grid.cells.size)


def filled_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells without their outer spaces, and without blank lines."""
    cells = cells.apply(lambda column: column.str.strip())
    return cells[_filled(cells).any(axis="columns")]


def table_body(cells: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    """The rows below the header, under their column names."""
    cells = filled_cells(cells)
    if cells.empty:
        raise ValueError("the file is empty")
    line = _header_line(_top(cells), wanted)
    if line != cells.index[0]:
        warnings.warn(f"took line {line} as the header, and skipped what is above", stacklevel=2)
    header, body = cells.loc[line].fillna(""), cells[cells.index > line]
    if len(body) and body.iloc[0].fillna("").str.fullmatch("-*").all():
        body = body.iloc[1:]
    if body.empty:
        raise ValueError(f"there are no rows below the header on line {line}")
    named = (header != "").to_numpy()
    _check_alignment(body, header)
    _check_last_row(body)
    return body.loc[:, named].set_axis([tidy(name) for name in header[named]], axis="columns")


def tidy(text: str) -> str:
    """One spelling of accents and spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _filled(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.ne("").fillna(False).astype(bool)


def _top(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.head(_HEADER_DEPTH).fillna("")


def _naming(top: pd.DataFrame, wanted: Sequence[str]) -> pd.Series:
    """Whether each line is wide enough to be the header, and has one of the wanted names."""
    names = set(map(fold, wanted))
    found = [not names.isdisjoint(map(fold, row)) for row in top.to_numpy()]
    return _wide(top) & pd.Series(found, top.index, dtype=bool)


def _wide(top: pd.DataFrame) -> pd.Series:
    widths = _filled(top).sum(axis="columns")
    return widths > widths.median() / 2


def _header_line(top: pd.DataFrame, wanted: Sequence[str]) -> int:
    naming = _naming(top, wanted)
    return int((naming if naming.any() else _wide(top)).idxmax())


def _check_alignment(body: pd.DataFrame, header: pd.Series) -> None:
    """Every row reaches the last name, and every value but a row name has a column name."""
    named = header.index[header != ""]
    short = body[named[-1]].isna()
    if short.any():
        line = short.idxmax()
        raise ValueError(
            f"line {line} has {body.loc[line].count()} cells, but the header has "
            f"{header.index.get_loc(named[-1]) + 1}; complete that line or delete it"
        )
    used = header.index[_filled(body).any().to_numpy()]
    for position in used.difference(named):
        if position == used[0] and position < named[0]:
            warnings.warn("left out the first column, which has no name", stacklevel=2)
            continue
        line = _filled(body[[position]])[position].idxmax()
        raise ValueError(
            f"line {line} has {body.at[line, position]!r} in column {position + 1}, which has no "
            "name; name the column, or put quotes around a value that holds the separator"
        )


def _check_last_row(body: pd.DataFrame) -> None:
    last = body.iloc[-1].fillna("")
    position = (last != "").idxmax()
    word = last[position]
    alone = len(body) > 2 and (body[position] == word).sum() == 1
    if alone and fold(word).rstrip(":") in _SUMMARIES:
        raise ValueError(f"line {last.name} starts with {word!r}; delete that summary row")
