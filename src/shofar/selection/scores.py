"""From a table and its target to relevance, redundancy and the columns to set aside."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
import pandas as pd

from shofar.selection.information import (
    conditional_information,
    information_above_chance,
    mutual_information,
    pairwise_information,
)
from shofar.selection.levels import column_levels, merge_categories, partition_key, target_levels

# Why a column is set aside, in the order in which such columns fill a k that needs them.
FLAWS = ("duplicate", "id", "constant", "empty")
_ROWS_PER_CELL = 5


@dataclass(frozen=True)
class Scores:
    """Information in nats. `synergy` is I(Xi; Xj | Y), if it was asked for."""

    relevance: np.ndarray
    redundancy: np.ndarray
    synergy: np.ndarray | None
    flaws: dict[int, str]

    @property
    def overlap(self) -> np.ndarray:
        """What a pair of features costs when both are chosen."""
        return self.redundancy if self.synergy is None else self.redundancy - self.synergy


def score_columns(
    table: pd.DataFrame | np.ndarray,
    y: np.ndarray,
    *,
    bins: int = 5,
    target: str = "auto",
    conditional: bool = False,
    forced: tuple[int, ...] = (),
) -> Scores:
    """Score every column. `forced` columns are never set aside, but their duplicates are."""
    rows, width = table.shape
    bins = max(2, min(bins, rows // 2))
    labels = target_levels(y, bins, target)
    if conditional:
        # A three-way table with nearly empty cells is all bias.
        bins = max(2, min(bins, isqrt(rows // (_ROWS_PER_CELL * (int(labels.max()) + 1)))))

    codes = np.zeros((width, rows), dtype=np.uint8)
    relevance = np.zeros(width)
    flaws: dict[int, str] = {}
    seen: set[bytes] = set()
    for index in sorted(range(width), key=lambda index: index not in forced):
        if isinstance(table, pd.DataFrame):
            column = table.iloc[:, index]
            levels = column_levels(column, bins, column.name)
        else:
            levels = column_levels(np.ascontiguousarray(table[:, index]), bins)
        flaw = levels.flaw
        if flaw is None or index in forced:
            key = partition_key(levels.codes)
            flaw = "duplicate" if key in seen and index not in forced else None
            seen.add(key)
        if flaw:
            flaws[index] = flaw
        if flaw == "id":
            continue
        if levels.many:
            relevance[index] = information_above_chance(levels.codes, labels)
            codes[index] = merge_categories(levels.codes, labels, bins)
        else:
            relevance[index] = mutual_information(levels.codes, labels)
            codes[index] = levels.codes
    synergy = conditional_information(codes, labels) if conditional else None
    return Scores(relevance, pairwise_information(codes), synergy, dict(sorted(flaws.items())))
