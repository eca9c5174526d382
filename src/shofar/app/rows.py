"""Labelled rows: which are usable, which belong together, and how they are dealt into folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shofar.app.settings import Settings
from shofar.notes import note
from shofar.selection.identifiers import find_identifiers
from shofar.tables.names import find_column, fold, listing
from shofar.tables.read import DETECT, Format, Source, read_columns, read_table

MOST_CLASSES = 20
LEAST_PER_CLASS = 4
_LEAST_FOR_REGRESSION = 16
_IMBALANCE = 2
# With fewer distinct rows than these, repeats come from coarse features and not from copying.
_DISTINCT_SHARE, _DISTINCT_ROWS = 0.1, 16
_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d\d){1,2})([ T].*)?"


@dataclass(frozen=True)
class Rows:
    """Features, and labels that are text or, if continuous, floats. No split parts a group."""

    features: pd.DataFrame
    labels: np.ndarray
    groups: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Rows":
        return Rows(self.features.iloc[chosen], self.labels[chosen], self.groups[chosen])

    @property
    def continuous(self) -> bool:
        return self.labels.dtype.kind == "f"

    @cached_property
    def strata(self) -> np.ndarray:
        """Each row's class by number, the rarest first; one stratum if the label is continuous."""
        if self.continuous:
            return np.zeros(len(self), dtype=int)
        return self.counts.sort_values(kind="stable").index.get_indexer(self.labels)

    @cached_property
    def counts(self) -> pd.Series:
        return pd.Series(self.labels).value_counts().sort_index()

    @property
    def imbalanced(self) -> bool:
        return not self.continuous and bool(self.counts.max() > _IMBALANCE * self.counts.min())

    def deal(self, folds: int, rng: np.random.Generator) -> np.ndarray:
        """Each row's fold. Every fold gets its share of each class, or of each range of values."""
        group = pd.factorize(self.groups)[0]
        # A group of several classes is dealt as the rarest of them.
        rarest = pd.Series(self.strata).groupby(group).idxmin().to_numpy()
        order = np.lexsort((rng.random(len(rarest)), self.labels[rarest]))
        return (np.argsort(order) % folds)[group]

    def order(self, rng: np.random.Generator, *, level: bool = False) -> np.ndarray:
        """A shuffle whose every start holds the classes in proportion or, with `level`, evenly."""
        shuffled = rng.permutation(len(self))
        classes = pd.Series(shuffled).groupby(self.strata[shuffled])
        turn = classes.cumcount() / (1 if level else classes.transform("size"))
        return shuffled[np.argsort(turn.to_numpy(), kind="stable")]


def as_source(table: Any) -> Source:
    """A path or a pandas DataFrame, from those or from another library's DataFrame."""
    if hasattr(table, "to_pandas"):
        return table.to_pandas()
    if not isinstance(table, str | PathLike | pd.DataFrame):
        raise TypeError(f"the table must be a DataFrame or a path, not {type(table).__name__}")
    return table if isinstance(table, pd.DataFrame) else Path(table)


def read_labelled(
    source: Source, label: str, settings: Settings, form: Format = DETECT
) -> tuple[pd.DataFrame, str]:
    """The table, and its own name for the label, which is text or, if continuous, floats."""
    table = read_table(source, label, text=settings.text, ignore=settings.ignore, form=form)
    label = find_column(table.columns, label)
    many = table[label].nunique() > min(MOST_CLASSES, max(2, table[label].count() / 2))
    if settings.continuous or (many and read_table(table[[label]])[label].dtype == float):
        # Read again, since the other columns may show the decimal mark.
        table[label] = read_columns(source, numbers=[label], text=[], form=form)[0][label]
    return table, label


def features_and_labels(table: pd.DataFrame, label: str) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that have a label, without their columns of dates."""
    unlabelled = table[label].isna()
    if unlabelled.all():
        raise ValueError(f"the label column {label!r} is empty")
    if unlabelled.any():
        note(f"left out rows with no label: {unlabelled.sum():,}, from line {unlabelled.idxmax()}")
    features = table[~unlabelled].drop(columns=label)
    if dates := [name for name, column in features.items() if _holds_dates(column)]:
        note(f"left out dates, which are not features: {listing(dates)}")
    if len(dates) == features.shape[1]:
        raise ValueError(f"the table has no column to use beside the label {label!r}")
    # In order of name, so that the order in the file breaks no tie between features.
    return features[sorted(features.columns.drop(dates), key=fold)], table.loc[~unlabelled, label]


def labelled_rows(
    table: pd.DataFrame, label: str, group: Sequence[str] = (), include: Sequence[str] = ()
) -> Rows:
    """The rows, if their label can be learnt and tested. A label of floats is continuous.

    The columns in `group`, and any that name subjects, join rows into groups, as do copies.
    Neither they nor ids stay as features, unless `include` names them.
    """
    if label in (*group, *include):
        raise ValueError(f"the label {label!r} can be neither a feature nor a group")
    features, labels = features_and_labels(table, label)
    continuous = labels.dtype == float
    if continuous and labels.nunique() < 2:
        raise ValueError(f"the label {label!r} has one value only")
    if not continuous and not 2 <= labels.nunique() <= MOST_CLASSES:
        raise ValueError(
            f"the label {label!r} needs numbers, or 2 to {MOST_CLASSES} classes, and has "
            f"{labels.nunique():,}: {listing(labels.unique())}"
        )
    found = find_identifiers(features.drop(columns=[*group, *include], errors="ignore"), labels)
    subjects = [*group, *(str(name) for name, kind in found.items() if kind == "subject")]
    keys = [_subject_numbers(table.loc[table[label].notna(), name]) for name in subjects]
    if subjects:
        note(f"rows with the same {listing(subjects)} stay on one side of every split")
    if dropped := [name for name in features if name in (*group, *found) and name not in include]:
        note(f"left out ids, which are not features: {listing(dropped)}")
        features = features.drop(columns=dropped)
    if features.columns.empty:
        raise ValueError(f"the table has no column to use beside the label {label!r} and ids")

    groups = _joined(keys, len(labels))
    _check_enough(labels, groups, subjects)
    copies = pd.factorize(pd.util.hash_pandas_object(features, index=False))[0]
    coarse = max(_DISTINCT_SHARE * len(copies), min(_DISTINCT_ROWS, len(copies) / 2))
    if coarse <= copies.max() + 1 < len(copies):
        with_copies = _joined([*keys, copies], len(labels))
        # Coarse features can chain many subjects together, and then they are no copies.
        spread = with_copies.max() >= groups.max() / 2 or not keys
        if spread and _shortage(labels, with_copies) is None:
            groups = with_copies
            note(
                f"rows that repeat another: {len(copies) - copies.max() - 1:,}; copies stay on "
                "one side of every split"
            )
    return Rows(features, labels.to_numpy(float if continuous else str), groups)


def _holds_dates(column: pd.Series) -> bool:
    if column.dtype != object:
        return False
    text = column.dropna().head(200)
    return len(text) > 0 and text.str.fullmatch(_DATE).mean() > 0.9


def _subject_numbers(column: pd.Series) -> np.ndarray:
    """A number for each subject. A row that names none is a subject of its own."""
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _joined(keys: list[np.ndarray], rows: int) -> np.ndarray:
    """A number for each set of rows that are linked by sharing any of the keys."""
    if not keys:
        return np.arange(rows)
    firsts = np.concatenate([np.unique(key, return_index=True)[1][key] for key in keys])
    edges = np.tile(np.arange(rows), len(keys)), firsts
    return connected_components(coo_array((np.ones(len(firsts)), edges), (rows, rows)))[1]


def _shortage(labels: pd.Series, groups: np.ndarray) -> tuple[str, str] | None:
    """What has too few groups to train and test on, and how few."""
    if labels.dtype == float:
        count, least, what = groups.max() + 1, _LEAST_FOR_REGRESSION, "the table"
    else:
        counts = pd.Series(groups).groupby(labels.to_numpy()).nunique()
        count, least, rare = counts.min(), LEAST_PER_CLASS, counts.idxmin()
        what = f"the class {rare!r} (line {(labels == rare).idxmax()})"
    return (what, f"{count} of {least}") if count < least else None


def _check_enough(labels: pd.Series, groups: np.ndarray, subjects: list[str]) -> None:
    if short := _shortage(labels, groups):
        unit = f"groups of {listing(subjects)}" if subjects else "rows"
        fix = "" if labels.dtype == float else "; correct, merge or remove it"
        if fix and pd.to_numeric(labels, errors="coerce").notna().all():
            fix += ", or pass --continuous"
        raise ValueError(f"{short[0]} has too few {unit} to train and test on: {short[1]}{fix}")
