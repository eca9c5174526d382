"""From a table and its target to relevance, redundancy, and the columns that beat chance."""

from dataclasses import dataclass
from math import isqrt
from typing import TypeAlias

import numpy as np
import pandas as pd

from shofar.selection.identifiers import identifier
from shofar.selection.information import (
    Chance,
    entropy,
    joint_counts,
    pairwise_information,
    redundancy_and_synergy,
    table_information,
    trend_p_value,
)
from shofar.selection.levels import Values, column_levels, merge_categories, target_levels

# Why a column is set aside, in the order in which such columns fill a k that needs them.
FLAWS = ("duplicate", "id", "subject", "constant", "empty")
# The chance that a table of pure noise passes each of the two tests, of columns and of pairs.
_FALSE_ALARMS = 0.01
# In a table that passes, the expected share of noise among the columns that beat chance.
_FALSE_DISCOVERIES = 0.05
_ROWS_PER_CELL = 5
_PAIRS_TESTED = 30
# Synergy takes a table for each pair and class. Unless it is asked for, so many are counted.
_SYNERGY_TABLES = 2 * 10**6

Table: TypeAlias = pd.DataFrame | np.ndarray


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


@dataclass(frozen=True)
class TableScores(Scores):
    """A table's scores, with what they were counted from and what chance would give.

    `codes` has the shape (columns, rows) and `labels` (rows,). For each column, `many` says that
    its categories were merged, `bias` is the part of its relevance that counting adds, `chance` is
    a relevance that beats chance, and `informative` says that it has that, a trend or a partner.
    It is `clear` if it does so by more than the best of so many noise columns would.
    """

    codes: np.ndarray
    labels: np.ndarray
    many: np.ndarray
    bias: np.ndarray
    chance: np.ndarray
    informative: np.ndarray
    clear: np.ndarray


def column_values(table: Table, index: int) -> Values:
    if isinstance(table, pd.DataFrame):
        return Values.of(table.iloc[:, index])
    return Values.of(np.ascontiguousarray(table[:, index]))


def score_columns(
    table: Table,
    y: np.ndarray,
    *,
    bins: int = 5,
    target: str = "auto",
    conditional: bool | str = False,
    forced: tuple[int, ...] = (),
) -> TableScores:
    """Score every column. `forced` columns are never set aside, but their duplicates are.

    Synergy is counted if `conditional` is True or "auto". True may use fewer bins. "auto" leaves it
    at 0 for the less relevant columns of a very wide table.
    """
    rows, width = table.shape
    bins = max(2, min(bins, rows // 2))
    labels = target_levels(y, bins, target)
    if conditional and conditional != "auto":
        # A three-way table with nearly empty cells is all bias.
        bins = max(2, min(bins, isqrt(rows // (_ROWS_PER_CELL * (int(labels.max()) + 1)))))

    codes = np.zeros((width, rows), dtype=np.uint8)
    information, many = np.zeros(width), np.zeros(width, dtype=bool)
    p_values = np.ones(width)
    chances = [Chance(0.0, 0, rows)] * width
    flaws: dict[int, str] = {}
    patterns: dict[int, bytes] = {}
    for index in range(width):
        values = column_values(table, index)
        name = table.columns[index] if isinstance(table, pd.DataFrame) else None
        if index not in forced and (flaw := _flaw(values, name, labels)):
            flaws[index] = flaw
            continue
        levels = column_levels(values, bins)
        if levels.pattern:
            patterns[index] = levels.pattern
        counts = joint_counts(levels.codes, labels)
        information[index], chances[index] = table_information(counts), Chance.of(counts)
        p_values[index] = chances[index].p_value(information[index])
        # Where one level holds nearly all rows, a class's mean is far from normal.
        if not levels.many and len(counts) > 2 and counts.sum(axis=1).max() < 0.8 * rows:
            p_values[index] = 2 * min(p_values[index], trend_p_value(counts))
        many[index] = levels.many
        codes[index] = merge_categories(levels.codes, labels, bins) if levels.many else levels.codes

    # Counted MI grows with the number of levels even in noise, so many levels pay for that first.
    means = np.array([chance.mean for chance in chances])
    toll = many * (means + [chance.unit * (2 * chance.freedom) ** 0.5 for chance in chances])
    relevance = np.maximum(information - toll, 0)
    most = isqrt(_SYNERGY_TABLES // (int(labels.max()) + 1)) if conditional == "auto" else width
    counted = np.sort(np.argsort(-relevance.round(12), kind="stable")[:most])
    redundancy, synergy = _pairs(codes, labels, counted if conditional else None)
    flaws |= dict.fromkeys(_duplicates(codes, patterns, relevance, redundancy, forced), "duplicate")

    usable = np.array([index not in flaws for index in range(width)])
    strict = _FALSE_ALARMS / max(usable.sum(), 1)
    clear = p_values <= strict
    level = _discovery_level(p_values[usable]) if clear[usable].any() else strict
    if synergy is not None:
        # Merged categories were fitted to the labels, so their pairs would always seem to inform.
        tested = counted[(usable & ~many)[counted]]
        gains = synergy[np.ix_(tested, tested)] - redundancy[np.ix_(tested, tested)]
        clear[tested[_paired(codes[tested], labels, gains, clear[tested])]] = True
    return TableScores(
        relevance,
        redundancy,
        synergy,
        dict(sorted(flaws.items())),
        codes,
        labels,
        many,
        np.where(many, 0, means),
        np.array([chance.threshold(level / 2) for chance in chances]) - toll,
        clear | (p_values <= level),
        clear,
    )


def _pairs(
    codes: np.ndarray, labels: np.ndarray, counted: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Redundancy, and synergy among the `counted` columns."""
    if counted is None:
        return pairwise_information(codes), None
    if len(counted) == len(codes):
        return redundancy_and_synergy(codes, labels)
    synergy = np.zeros((len(codes), len(codes)))
    synergy[np.ix_(counted, counted)] = redundancy_and_synergy(codes[counted], labels)[1]
    return pairwise_information(codes), synergy


def _flaw(values: Values, name: object, labels: np.ndarray) -> str | None:
    if not len(values.present):
        return "empty"
    if len(values.distinct) == 1 and not values.missing.any():
        return "constant"
    return identifier(values, name, labels)


def _discovery_level(p_values: np.ndarray) -> float:
    """The p-value up to which Benjamini and Hochberg's rule accepts, given that one is clear."""
    # Storey's estimate of how many are noise.
    noise = min(len(p_values), 2 * (1 + int((p_values > 0.5).sum())))
    levels = _FALSE_DISCOVERIES * np.minimum(np.arange(1, len(p_values) + 1) / noise, 2)
    return float(levels[np.sort(p_values) <= levels].max())


def _paired(
    codes: np.ndarray, labels: np.ndarray, gains: np.ndarray, alone: np.ndarray
) -> list[int]:
    """Columns that do not inform `alone`, but do given another, after Bonferroni's correction."""
    weak = np.flatnonzero(~alone)
    gains = gains[weak].round(12)
    gains[np.arange(len(weak)), weak] = -np.inf
    found = []
    for at in np.argsort(-gains.max(axis=1, initial=-np.inf), kind="stable")[:_PAIRS_TESTED]:
        column, partner = codes[weak[at]], codes[gains[at].argmax()]
        fine = joint_counts(partner.astype(np.intp) * (int(column.max()) + 1) + column, labels)
        coarse = joint_counts(partner, labels)
        added = table_information(fine) - table_information(coarse)
        if Chance.of(fine).beyond(Chance.of(coarse)).p_value(added) * gains.size <= _FALSE_ALARMS:
            found.append(int(weak[at]))
    return found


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
