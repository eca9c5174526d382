"""Compares a run's tables with reference ones, cell by cell."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Wall-clock times differ from run to run.
_SKIPPED_FOLDER = "timings"
_NAMING_COLUMNS = 3
# These tables sample from L1 models. Where optima tie, the last bit picks one, and all draws move.
_RESAMPLED_TABLES = re.compile(r"frugal_(?!coverage)|selection_shots")


class Tolerance(NamedTuple):
    relative: float
    absolute: float

    def allows(self, first: str, second: str) -> bool:
        try:
            return first == second or math.isclose(
                float(first), float(second), rel_tol=self.relative, abs_tol=self.absolute
            )
        except ValueError:
            return False


ROUND_OFF = Tolerance(1e-5, 1e-9)
RESAMPLING = Tolerance(0.2, 0.02)


class Difference(NamedTuple):
    """It is `tolerated` if another machine's arithmetic can explain it."""

    text: str
    tolerated: bool = False


def table_names(folder: Path) -> set[Path]:
    names = (path.relative_to(folder) for path in folder.rglob("*.csv"))
    return {name for name in names if name.parts[0] != _SKIPPED_FOLDER}


def differences(fresh: Path, reference: Path) -> Iterator[Difference]:
    """Each table that is missing or has another shape, and each cell that differs."""
    ours, theirs = table_names(fresh), table_names(reference)
    for name in sorted(ours ^ theirs):
        yield Difference(f"{name}: missing from {reference if name in ours else fresh}")
    same_arithmetic = _fingerprint(fresh) == _fingerprint(reference)
    for name in sorted(ours & theirs):
        resampled = not same_arithmetic and _RESAMPLED_TABLES.match(name.stem)
        tolerance = RESAMPLING if resampled else ROUND_OFF
        yield from _table_differences(name, _rows(fresh / name), _rows(reference / name), tolerance)


def _fingerprint(folder: Path) -> str:
    return (folder / "arithmetic.txt").read_text().strip()


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def _table_differences(
    name: Path, fresh: list[list[str]], reference: list[list[str]], tolerance: Tolerance
) -> Iterator[Difference]:
    if fresh[:1] != reference[:1]:
        yield Difference(
            f"{name}: the columns are {fresh[:1]}, but the reference has {reference[:1]}"
        )
        return
    if len(fresh) != len(reference):
        yield Difference(f"{name}: {len(fresh)} lines, but the reference has {len(reference)}")
        return
    for line, (ours, theirs) in enumerate(zip(fresh, reference, strict=True), start=1):
        place = f"{name}, line {line} ({' | '.join(ours[:_NAMING_COLUMNS])})"
        if len(ours) != len(theirs):
            yield Difference(f"{place}: {len(ours)} cells, but the reference has {len(theirs)}")
            continue
        for column, computed, expected in zip(fresh[0], ours, theirs, strict=True):
            if not ROUND_OFF.allows(computed, expected):
                yield Difference(
                    f"{place}, column {column!r}: {computed}, but the reference has {expected}",
                    tolerance.allows(computed, expected),
                )
