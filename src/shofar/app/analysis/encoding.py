"""From columns to one standardised number for each qubit, learnt from training rows alone."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from shofar.tables.names import fold

_TAIL = 0.01
# A category counts as this many rows of the overall class shares, plus its own.
_PRIOR_ROWS = 10


@dataclass(frozen=True)
class Number:
    """Fills gaps with the median, and clips the tails, where an angle would wrap around."""

    name: str
    fill: float
    low: float
    high: float
    mean: float
    spread: float

    @classmethod
    def fit(cls, column: pd.Series) -> "Number":
        low, fill, high = column.quantile([_TAIL, 0.5, 1 - _TAIL])
        if low == high:
            low, high = column.min(), column.max()
        values = column.fillna(fill).clip(low, high)
        return cls(column.name, fill, low, high, values.mean(), values.std(ddof=0) or 1.0)

    def encode(self, column: pd.Series) -> np.ndarray:
        values = column.fillna(self.fill).clip(self.low, self.high).to_numpy(float)
        return (values - self.mean) / self.spread


@dataclass(frozen=True)
class Category:
    """Places each level on the line along which the levels' class shares differ most.

    "" is the level of empty cells. An unseen level gets 0, the mean of the training rows.
    """

    name: str
    levels: dict[str, float]

    @classmethod
    def fit(cls, column: pd.Series, labels: np.ndarray) -> "Category":
        counts = pd.crosstab(column.fillna("").to_numpy(), labels)
        sizes = counts.sum(axis="columns").to_numpy()[:, None]
        expected = sizes * counts.sum().to_numpy() / len(labels)
        excess = (counts.to_numpy() - expected) / (sizes + _PRIOR_ROWS)
        direction = np.linalg.svd(excess * np.sqrt(sizes), full_matrices=False)[2][0]
        places = excess @ direction * np.sign(direction[np.abs(direction).round(9).argmax()])
        if np.ptp(places) < 1e-12:  # Levels may still matter together with another feature.
            places = np.arange(len(places), dtype=float)
        places -= np.average(places, weights=sizes[:, 0])
        places /= np.sqrt(np.average(places**2, weights=sizes[:, 0])) or 1.0
        return cls(column.name, dict(zip(counts.index, places.tolist(), strict=True)))

    def places(self, column: pd.Series) -> pd.Series:
        """Each cell's number, or NaN if its level is unseen in any letter case."""
        column = column.fillna("")
        folded = {fold(level): place for level, place in self.levels.items()}
        found = {text: self.levels.get(text, folded.get(fold(text))) for text in column.unique()}
        return column.map(found).astype(float)

    def encode(self, column: pd.Series) -> np.ndarray:
        return self.places(column).fillna(0.0).to_numpy()


Feature = Number | Category
_KINDS: dict[str, type[Feature]] = {"number": Number, "category": Category}


def fit_features(table: pd.DataFrame, labels: np.ndarray) -> list[Feature]:
    return [
        Number.fit(column) if column.dtype == float else Category.fit(column, labels)
        for _, column in table.items()
    ]


def encode(features: list[Feature], table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([feature.encode(table[feature.name]) for feature in features])


def export_feature(feature: Feature) -> dict[str, Any]:
    return {"kind": type(feature).__name__.lower(), **asdict(feature)}


def restore_feature(data: dict[str, Any]) -> Feature:
    return _KINDS[data["kind"]](**{key: value for key, value in data.items() if key != "kind"})
