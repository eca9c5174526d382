"""The sheet of a workbook that holds the table."""

import io
import re
import zipfile
from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from shofar.notes import note
from shofar.tables.grids import MAX_BYTES, Grid, check_size, columns_of
from shofar.tables.layout import names_any
from shofar.tables.names import fold, listing

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Calamine holds a sheet's whole rectangle, at 32 bytes a cell, however little of it is filled.
_SMALL_AREA = 2 * 10**6
_SPARSEST = 50
_FILLED = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c( [^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def sheet_grid(raw: bytes, wanted: Sequence[str], sheet: str | None) -> Grid:
    """The named sheet, or else the only visible one whose header has a wanted column."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    sheets = [found for found in workbook.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
    hidden = [found.name for found in sheets if found.visible != SheetVisibleEnum.Visible]
    names = [found.name for found in sheets if found.name not in hidden]
    if sheet is not None:
        names = [found.name for found in sheets if fold(found.name) == fold(sheet)][:1]
        if not names:
            raise ValueError(f"no sheet is named {sheet!r}; found {listing(workbook.sheet_names)}")
    elif hidden:
        note(f"skipped hidden sheets, which --sheet reads: {listing(hidden)}")

    sources = _sources(raw, names)
    strays = {name: cell for name, xml in sources.items() if (cell := _stray_cell(xml))}
    grids = {name: _grid(workbook, name, sources.get(name)) for name in names if name not in strays}
    fitting = [name for name, grid in grids.items() if names_any(grid, wanted)]
    if len(fitting) > 1:
        raise ValueError(
            f"sheets {listing(fitting)} could each be the table; choose one with --sheet"
        )
    for name, cell in strays.items():
        problem = f"sheet {name!r} has a cell at {cell}, far from the others"
        if not fitting:
            raise ValueError(f"{problem}; delete it")
        note(f"{problem}, and was skipped")
    if not grids:
        raise ValueError("the workbook has no visible sheet of cells")
    return grids[fitting[0]] if fitting else max(grids.values(), key=lambda grid: grid.filled.sum())


def _sources(raw: bytes, names: Sequence[str]) -> dict[str, bytes]:
    """The XML of these sheets, if the workbook is .xlsx or .xlsm."""
    if not raw.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"the workbook unpacks to over {MAX_BYTES >> 30} GB; save it as CSV")
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): link.get("Target", "") for link in links}
        sources = {}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
            ".//{*}sheet"
        ):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            if (name := sheet.attrib["name"]) in names:
                sources[name] = archive.read("xl/" + parts[link].lstrip("/").removeprefix("xl/"))
        return sources


def _stray_cell(xml: bytes) -> str | None:
    """The farthest cell of a sheet that is vast and nearly empty."""
    cells = _FILLED.findall(xml)
    if not cells:
        return None
    places = {letters: _column_number(letters) for letters in {letters for letters, _ in cells}}
    if int(cells[-1][1]) * max(places.values()) <= max(_SMALL_AREA, _SPARSEST * len(cells)):
        return None
    spots = np.array([(places[letters], int(row)) for letters, row in cells])
    return b"".join(cells[(spots / np.median(spots, axis=0)).max(axis=1).argmax()]).decode()


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _grid(workbook: CalamineWorkbook, name: str, xml: bytes | None) -> Grid:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=xml is not None)
    check_size(sheet.total_height, sheet.total_width)
    rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    notes = []
    if xml is not None:
        notes += _unmerge(rows, sheet.merged_cell_ranges) + _unsaved_formulas(xml)
    return Grid(columns_of(rows), np.arange(len(rows)) + 1, notes=notes)


def _cell_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _unmerge(rows: list[list[str]], ranges: list) -> list[str]:
    """Give each row of a merged range its value. Ranges across a single row are headings."""
    for (top, left), (bottom, _) in ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    if not ranges:
        return []
    line = min(top for (top, _), _ in ranges) + 1
    return [f"merged cells, from line {line}: each value counts in every row of its first column"]


def _unsaved_formulas(xml: bytes) -> list[str]:
    """Libraries that write formulas compute none: they save nothing, or 0, as the value."""
    formulas = [(tag, value) for tag, value in _FORMULA.findall(xml) if b't="str"' not in tag]
    zeros = len(formulas) > 1 and all(value == b"0" for _, value in formulas)
    unsaved = [tag.decode() for tag, value in formulas if zeros or not value]
    if not unsaved:
        return []
    first = re.search(r' r="(\w+)"', unsaved[0])
    return [
        f"{len(unsaved):,} formulas{f' from {first[1]}' if first else ''} have no saved value, and "
        f"count as {'0' if zeros else 'missing'}; open and save the workbook in a spreadsheet"
    ]
