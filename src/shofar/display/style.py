"""The one look of every figure, and how figures reach files."""

import io
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from shofar.files import replacing

STYLE = Path(__file__).with_name("shofar.mplstyle")
MARKERS = "osD^vPX"
PAGE_WIDTH = 7.0
# Dates and tool versions would make equal figures differ.
_BLANK_METADATA: dict[str, dict[str, Any]] = {
    ".svg": {"Date": None, "Creator": None},
    ".pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    ".png": {},
}

Drawing = Callable[[pd.DataFrame], Figure]


def panels(
    rows: int = 1, columns: int = 1, height: float = 2.6, **options: Any
) -> tuple[Figure, Any]:
    """A page-wide figure and its axes. `height` is in inches a row."""
    figure = Figure(figsize=(PAGE_WIDTH, rows * height))
    return figure, figure.subplots(rows, columns, **options)


def series(index: int) -> dict[str, Any]:
    """Colour and marker of the index-th line, so that lines differ in grey print too."""
    return {"color": f"C{index}", "marker": MARKERS[index % len(MARKERS)]}


def save_figure(draw: Drawing, data: pd.DataFrame, *paths: str | Path) -> None:
    """Draw `data` in the project's style, and write it in each path's format."""
    with matplotlib.style.context(STYLE):
        figure = draw(data)
        for path in paths:
            with replacing(path) as scratch:
                figure.savefig(scratch, metadata=_BLANK_METADATA[scratch.suffix])


def svg(draw: Drawing, data: pd.DataFrame) -> bytes:
    """Draw `data` for a page. Text stays text, since a browser has fonts for every script."""
    with matplotlib.style.context([STYLE, {"svg.fonttype": "none"}]), io.BytesIO() as file:
        draw(data).savefig(file, format="svg", metadata=_BLANK_METADATA[".svg"])
        return file.getvalue()


def draw_beside(tables: Iterable[str | Path], drawings: Mapping[str, Drawing]) -> None:
    """Write NAME.svg and NAME.pdf beside each NAME.csv, using `drawings[NAME]`."""
    for path in map(Path, tables):
        targets = path.with_suffix(".svg"), path.with_suffix(".pdf")
        save_figure(drawings[path.stem], pd.read_csv(path), *targets)
