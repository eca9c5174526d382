"""Labelled rows: which are usable, and how they are dealt into folds and samples."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shofar.tables.names import fold, listing

MOST_CLASSES = 20
LEAST_PER_CLASS = 4
_IMBALANCE = 2
# With fewer distinct rows than this share, repeats come from coarse features and not from copying.
_DISTINCT_SHARE = 0.1
_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d\d){1,2})([ T].*)?"


@dataclass(frozen=True)
class Rows:
    """Features and text labels. Rows of one group are copies, and never part in a split."""

    features: pd.DataFrame
    labels: np.ndarray
    groups: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.features.iloc[chosen], self.labels[chosen], self.groups[chosen])

    @cached_property
    def counts(self) -> pd.Series:
        return pd.Series(self.labels).value_counts().sort_index()

    @property
    def imbalanced(self) -> bool:
        return bool(self.counts.max() > _IMBALANCE * self.counts.min())

    def deal(self, folds: int, rng: np.random.Generator) -> np.ndarray:
        """Each row's fold. Every fold gets its share of each class."""
        _, first, group = np.unique(self.groups, return_index=True, return_inverse=True)
        order = np.lexsort((rng.random(len(first)), self.labels[first]))
        return (np.argsort(order) % folds)[group]

    def sample(self, most: int, rng: np.random.Generator, *, level: bool = False) -> "Rows":
        """At most so many rows of all classes: in their proportions, or with `level` evenly."""
        if len(self) <= most:
            return self
        shuffled = rng.permutation(len(self))
        classes = pd.Series(shuffled).groupby(self.labels[shuffled])
        turn = classes.cumcount() / (1 if level else classes.transform("size"))
        return self[np.sort(shuffled[np.argsort(turn.to_numpy(), kind="stable")[:most]])]


def features_and_labels(table: pd.DataFrame, label: str) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that have a label, without their columns of dates."""
    unlabelled = table[label].isna()
    if unlabelled.all():
        raise ValueError(f"the label column {label!r} is empty")
    if unlabelled.any():
        warnings.warn(
            f"left out rows with no label: {unlabelled.sum():,}, from line {unlabelled.idxmax()}",
            stacklevel=2,
        )
    features = table[~unlabelled].drop(columns=label)
    if dates := [name for name, column in features.items() if _holds_dates(column)]:
        warnings.warn(f"left out dates, which are not features: {listing(dates)}", stacklevel=2)
    # In order of name, so that the order in the file breaks no tie between features.
    return features[sorted(features.columns.drop(dates), key=fold)], table.loc[~unlabelled, label]


def is_continuous(labels: pd.Series) -> bool:
    """Whether the labels are numbers, with more values than classes would have."""
    numbers = pd.to_numeric(labels.str.replace(",", "."), errors="coerce")
    many = labels.nunique() > min(MOST_CLASSES, max(2, len(labels) / 2))
    return bool(many and numbers.notna().all())


def classified_rows(features: pd.DataFrame, labels: pd.Series) -> Rows:
    """The rows, if their labels are classes that can be learnt and tested."""
    classes = labels.nunique()
    if is_continuous(labels):
        raise ValueError(
            f"the label {labels.name!r} looks continuous, with {classes:,} different numbers; "
            "these are classifiers, so group its values into classes"
        )
    if not 2 <= classes <= MOST_CLASSES:
        raise ValueError(
            f"the label {labels.name!r} needs 2 to {MOST_CLASSES} classes, and has {classes:,}: "
            f"{listing(labels.unique())}"
        )
    rows = Rows(features, labels.to_numpy(str), _copies(features, labels))
    distinct = _distinct_per_class(rows.groups, labels)
    if distinct.min() < LEAST_PER_CLASS:
        rare = distinct.idxmin()
        raise ValueError(
            f"the class {rare!r} (line {(labels == rare).idxmax()}) has too few rows to train and "
            f"test on: {distinct.min()} of {LEAST_PER_CLASS}; correct, merge or remove it"
        )
    if repeats := len(rows) - distinct.sum():
        warnings.warn(
            f"rows that repeat another: {repeats:,}; copies stay on one side of every split",
            stacklevel=2,
        )
    return rows


def _holds_dates(column: pd.Series) -> bool:
    text = column.dropna().head(200)
    return column.dtype == object and len(text) > 0 and text.str.fullmatch(_DATE).mean() > 0.9


def _copies(features: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """A number for each distinct row. Row ids do not make copies distinct."""
    content = [
        name
        for name, column in features.items()
        if not (column.is_unique and (column.dtype == object or (column % 1 == 0).all()))
    ]
    if content:
        groups, distinct = pd.factorize(pd.util.hash_pandas_object(features[content], index=False))
        enough = _distinct_per_class(groups, labels).min() >= LEAST_PER_CLASS
        if enough and len(distinct) >= _DISTINCT_SHARE * len(groups):
            return groups
    return np.arange(len(labels))


def _distinct_per_class(groups: np.ndarray, labels: pd.Series) -> pd.Series:
    first = np.unique(groups, return_index=True)[1]
    return labels.iloc[first].value_counts().reindex(labels.unique(), fill_value=0)
