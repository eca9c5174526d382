"""From columns to one standardised number for each qubit, learnt from training rows alone."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import TargetEncoder

from shofar.app.rows import Rows
from shofar.notes import note
from shofar.tables.names import fold, listing

_TAIL = 0.01
# A level counts as this many rows of the overall mean, plus its own.
_PRIOR_ROWS = 10
_FOLDS = 5
# Fewer new rows than these say nothing about a column as a whole.
_ROWS_TO_JUDGE, _VALUES_TO_JUDGE = 5, 20


@dataclass(frozen=True)
class Number:
    """Fills gaps with the median, and clips the tails, where an angle would wrap around.

    `least` and `most` are the extremes of the training rows, which a version 1 model lacks.
    """

    name: str
    fill: float
    low: float
    high: float
    mean: float
    spread: float
    least: float | None = None
    most: float | None = None

    @classmethod
    def fit(cls, column: pd.Series) -> "Number":
        known = column.dropna().to_numpy() if column.notna().any() else np.zeros(1)
        least, low, fill, high, most = np.quantile(known, [0, _TAIL, 0.5, 1 - _TAIL, 1]).tolist()
        if low == high:
            low, high = least, most
        values = np.nan_to_num(column.to_numpy(), nan=fill).clip(low, high)
        return cls(column.name, fill, low, high, values.mean(), values.std() or 1.0, least, most)

    def encode(self, column: pd.Series) -> np.ndarray:
        values = np.nan_to_num(column.to_numpy(float), nan=self.fill).clip(self.low, self.high)
        return (values - self.mean) / self.spread

    def strangers(self, column: pd.Series) -> np.ndarray:
        """The rows whose values are unlike the training rows', as in another unit."""
        values = column.to_numpy(float)
        known = ~np.isnan(values)
        if not known.all():
            note(f"filled gaps in {self.name!r} with the training median")
        least = self.low if self.least is None else self.least
        most = self.high if self.most is None else self.most
        beyond = np.maximum(self.low - values, values - self.high)
        # Without the extremes, a long tail could not be told from a fault as early.
        far = beyond > (self.high - self.low) * (3 if self.most is None else 1)
        strange = far & ((values < least) | (values > most))
        if known.sum() >= _ROWS_TO_JUDGE and (beyond > 0).sum() > known.sum() / 2:
            strange = beyond > 0
        # Shares, where training had percentages, lie within its range, but all in one spot.
        narrow = known.any() and np.ptp(values[known]) < self.spread / 20
        if narrow and column.nunique() >= _VALUES_TO_JUDGE:
            strange = known
        if strange.any():
            note(
                f"{self.name!r} is far from its training range of {least:.4g} to {most:.4g} in "
                f"{strange.sum():,} of {len(values):,} rows ({values[strange].min():.4g} to "
                f"{values[strange].max():.4g}); check its unit. Those rows are not certified"
            )
        return strange


@dataclass(frozen=True)
class Category:
    """Places each level on the line along which the levels' labels differ most.

    "" is the level of empty cells. An unseen level gets 0, the mean of the training rows.
    """

    name: str
    levels: dict[str, float]

    @classmethod
    def fit(cls, name: str, rows: Rows, rng: np.random.Generator) -> tuple["Category", np.ndarray]:
        """The encoding, and each row's number as the rows of other groups alone would give it."""
        spelt, spellings = pd.factorize(rows.features[name].fillna(""))
        levels, level = np.unique([fold(text) for text in spellings], return_inverse=True)
        codes = level[spelt]
        places = np.arange(len(levels), dtype=float)
        crossed = codes
        # Two levels need no label to be told apart.
        if len(levels) > 2:
            places, crossed = _label_order(codes, rows, rng)
        places = (places - places[crossed].mean()) / (places[crossed].std() or 1.0)
        return cls(name, dict(zip(levels.tolist(), places.tolist(), strict=True))), places[crossed]

    def places(self, column: pd.Series) -> np.ndarray:
        """Each cell's number, or NaN if its level is unseen in any letter case."""
        codes, spellings = pd.factorize(column.fillna(""))
        folded = {fold(level): place for level, place in self.levels.items()}
        found = [self.levels.get(text, folded.get(fold(text), np.nan)) for text in spellings]
        return np.array(found, dtype=float)[codes]

    def encode(self, column: pd.Series) -> np.ndarray:
        return np.nan_to_num(self.places(column))

    def strangers(self, column: pd.Series) -> np.ndarray:
        """The rows with new levels, if they are most of the rows."""
        new = np.isnan(self.places(column))
        names = listing(column[new].fillna("").unique())
        if new.sum() > len(new) / 2:
            note(
                f"{self.name!r} has levels that training never saw in {new.sum():,} of "
                f"{len(new):,} rows: {names}. Those rows are not certified"
            )
            return new
        if new.any():
            note(f"unseen in {self.name!r}, and taken as average: {names}")
        return np.zeros_like(new)


Feature = Number | Category
_KINDS: dict[str, type[Feature]] = {"number": Number, "category": Category}


def fit_features(
    rows: Rows, names: list[str], rng: np.random.Generator
) -> tuple[list[Feature], np.ndarray]:
    """The named columns' encodings, and the points to train on, of shape (rows, names).

    No point owes its place to its own label, so the points differ from what `encode` gives.
    """
    features: list[Feature] = []
    points = np.empty((len(rows), len(names)))
    seed = rng.integers(2**32)
    for index, name in enumerate(names):
        feature: Feature
        if rows.features[name].dtype == float:
            feature = Number.fit(rows.features[name])
            points[:, index] = feature.encode(rows.features[name])
        else:
            feature, points[:, index] = Category.fit(name, rows, np.random.default_rng(seed))
        features.append(feature)
    return features, points


def encode(features: list[Feature], table: pd.DataFrame) -> np.ndarray:
    """The points of new rows, of shape (rows, features)."""
    return np.column_stack([feature.encode(table[feature.name]) for feature in features])


def export_feature(feature: Feature) -> dict[str, Any]:
    return {"kind": type(feature).__name__.lower(), **asdict(feature)}


def restore_feature(data: dict[str, Any]) -> Feature:
    return _KINDS[data["kind"]](**{key: value for key, value in data.items() if key != "kind"})


def _label_order(
    codes: np.ndarray, rows: Rows, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each level's place, and for each row the level nearest to its cross-fitted place.

    Rounding to a level keeps equal rows equal, so that a device measures them once.
    """
    levels = np.arange(codes.max() + 1)
    targets = rows.labels[:, None] if rows.continuous else np.eye(len(rows.counts))[rows.strata]
    targets = targets - targets.mean(axis=0)

    def means(kept: np.ndarray, direction: np.ndarray) -> np.ndarray:
        encoder = TargetEncoder(target_type="continuous", smooth=_PRIOR_ROWS)
        encoder.fit(codes[kept, None], targets[kept] @ direction)
        return encoder.transform(levels[:, None])[:, 0]

    totals = pd.DataFrame(targets).groupby(codes).sum().to_numpy()
    direction = np.linalg.svd(totals / np.sqrt(np.bincount(codes))[:, None], False)[2][0]
    direction *= np.sign(direction[np.abs(direction).round(9).argmax()])
    places = means(np.ones(len(codes), dtype=bool), direction)
    if np.ptp(places) < 1e-12:  # Levels may still matter together with another feature.
        return levels.astype(float), codes
    ranked = np.argsort(places, kind="stable")
    borders = (places[ranked][1:] + places[ranked][:-1]) / 2
    crossed, folds = codes.copy(), rows.deal(_FOLDS, rng)
    for index in np.unique(folds):
        nearest = ranked[np.searchsorted(borders, means(folds != index, direction))]
        crossed[folds == index] = nearest[codes[folds == index]]
    return places, crossed
