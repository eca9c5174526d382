"""Compares a run's tables with reference ones, cell by cell."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

RELATIVE_TOLERANCE = 1e-5
ABSOLUTE_TOLERANCE = 1e-9
# Wall-clock times differ from run to run.
_SKIPPED_FOLDER = "timings"
_NAMING_COLUMNS = 3


def table_names(folder: Path) -> set[Path]:
    names = (path.relative_to(folder) for path in folder.rglob("*.csv"))
    return {name for name in names if name.parts[0] != _SKIPPED_FOLDER}


def differences(fresh: Path, reference: Path) -> Iterator[str]:
    """A line for each table that is missing or has another shape, and each cell that differs."""
    ours, theirs = table_names(fresh), table_names(reference)
    for name in sorted(ours ^ theirs):
        yield f"{name}: missing from {reference if name in ours else fresh}"
    for name in sorted(ours & theirs):
        for difference in _table_differences(_rows(fresh / name), _rows(reference / name)):
            yield f"{name}{difference}"


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def _table_differences(fresh: list[list[str]], reference: list[list[str]]) -> Iterator[str]:
    if fresh[:1] != reference[:1]:
        yield f": the columns are {fresh[:1]}, but the reference has {reference[:1]}"
        return
    if len(fresh) != len(reference):
        yield f": {len(fresh)} lines, but the reference has {len(reference)}"
        return
    for line, (ours, theirs) in enumerate(zip(fresh, reference, strict=True), start=1):
        place = f", line {line} ({' | '.join(ours[:_NAMING_COLUMNS])})"
        if len(ours) != len(theirs):
            yield f"{place}: {len(ours)} cells, but the reference has {len(theirs)}"
            continue
        for column, computed, expected in zip(fresh[0], ours, theirs, strict=True):
            if not _agree(computed, expected):
                yield f"{place}, column {column!r}: {computed}, but the reference has {expected}"


def _agree(first: str, second: str) -> bool:
    try:
        return first == second or math.isclose(
            float(first), float(second), rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE
        )
    except ValueError:
        return False
