"""Tables as Markdown."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.ledger.rules import number
from shofar.papers.studies.store import MAIN

_MARKUP = re.compile(r"[\\`*<>|\[\]&]|(?<!\w)_|_(?!\w)")


def escape(text: Any) -> str:
    return _MARKUP.sub(lambda found: "\\" + found[0], str(text))


def grid(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """A table whose cells are Markdown already."""
    header = list(header)
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown_table(table: pd.DataFrame, most_shots: int) -> str:
    """A table of the paper's is turned so that its quantities run down the page."""
    if not {"row", "reading", "quantity", "published", "median"} <= set(table.columns):
        # Standard errors are there for verification.
        table = table.loc[:, ~table.columns.str.endswith("_se")]
        header = (escape(name.replace("_", " ")) for name in table.columns)
        return grid(header, (map(_cell, row) for row in table.itertuples(index=False)))
    cells = {
        (row["quantity"], row["row"], row["reading"]): _beside_published(row, most_shots)
        for row in table.to_dict("records")
    }
    columns = [
        (name, reading)
        for name, rows in table.groupby("row", sort=False)
        for reading in rows["reading"].unique()
    ]
    return grid(
        ["", *(escape(name if way == MAIN else f"{name}, {way}") for name, way in columns)],
        (
            [escape(quantity), *(cells[quantity, *column] for column in columns)]
            for quantity in table["quantity"].unique()
        ),
    )


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return f"{value:,}" if type(value) is int else escape(value)
    if np.isnan(value):
        return ""
    return number(value) if abs(value) >= 1000 else f"{value:.6g}"


def _beside_published(row: dict[str, Any], most_shots: int) -> str:
    reached = np.isfinite(row["median"])
    lines = [f"**{number(row['median'])}**" + ("" if reached else f" by N = {most_shots:,}")]
    if number(row["min"]) != number(row["max"]):
        lines.append(f"{number(row['min'])} to {number(row['max'])}")
    if not np.isnan(row["published"]):
        lines.append(f"paper: {number(row['published'])}")
    return "<br>".join(lines)
