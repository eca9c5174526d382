"""From a table and its target to relevance, redundancy and the columns to set aside."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
import pandas as pd

from shofar.selection.information import (
    conditional_information,
    entropy,
    information_above_chance,
    mutual_information,
    pairwise_information,
)
from shofar.selection.levels import column_levels, merge_categories, target_levels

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
    patterns: dict[int, bytes] = {}
    for index in range(width):
        if isinstance(table, pd.DataFrame):
            column = table.iloc[:, index]
            levels = column_levels(column, bins, column.name)
        else:
            levels = column_levels(np.ascontiguousarray(table[:, index]), bins)
        if levels.flaw and index not in forced:
            flaws[index] = levels.flaw
            continue
        if levels.pattern:
            patterns[index] = levels.pattern
        if levels.many:
            relevance[index] = information_above_chance(levels.codes, labels)
            codes[index] = merge_categories(levels.codes, labels, bins)
        else:
            relevance[index] = mutual_information(levels.codes, labels)
            codes[index] = levels.codes
    redundancy = pairwise_information(codes)
    duplicates = _duplicates(codes, patterns, relevance, redundancy, forced)
    flaws |= dict.fromkeys(duplicates, "duplicate")
    synergy = conditional_information(codes, labels) if conditional else None
    return Scores(relevance, redundancy, synergy, dict(sorted(flaws.items())))


def _duplicates(
    codes: np.ndarray,
    patterns: dict[int, bytes],
    relevance: np.ndarray,
    redundancy: np.ndarray,
    forced: tuple[int, ...],
) -> list[int]:
    """Columns whose values or levels relabel those of a forced, more relevant or earlier one."""
    entropies = np.array([entropy(column) for column in codes])
    kept = np.isin(np.arange(len(codes)), forced)
    seen = {patterns.get(index) for index in forced}
    duplicates = []
    for index in np.argsort(-relevance.round(12), kind="stable").tolist():
        if kept[index] or not entropies[index]:
            continue
        unshared = entropies[index] + entropies - 2 * redundancy[index]
        # A single row that differs leaves more than 1/rows unshared.
        same_levels = np.any(kept & (unshared < 1e-3 / codes.shape[1]))
        if same_levels or (index in patterns and patterns[index] in seen):
            duplicates.append(index)
        else:
            kept[index] = True
            seen.add(patterns.get(index))
    return duplicates
