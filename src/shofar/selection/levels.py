"""Turning columns of any type into a few levels each, so that information can be counted."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd
import pyarrow as pa

from shofar.selection.information import joint_counts
from shofar.tables.values import Column, Numerals

_ROWS_PER_LEVEL = 20
_ROWS_PER_CLASS = 10
_DISTINCT_SHARE = 0.9


@dataclass(frozen=True)
class Values:
    """A column's values that are `present` as numbers, and the mask of its `missing` rows.

    `kind` is "number", "rank" for times and ordered categories, or "category".
    """

    present: np.ndarray
    missing: np.ndarray
    kind: str

    @classmethod
    def of(cls, column: pd.Series | np.ndarray) -> "Values":
        missing = np.asarray(pd.isna(column))
        present = column[~missing] if missing.any() else column
        if not len(present):
            return cls(np.array([]), missing, "number")
        if isinstance(present.dtype, pd.CategoricalDtype):
            codes = np.asarray(pd.Categorical(present).codes)
            if present.dtype.ordered:
                return cls(codes, missing, "rank")
            return cls._of_text(codes, present.dtype.categories, missing, categorical=True)
        if present.dtype.kind == "c":
            raise ValueError(
                "Complex data not supported: split it into real and imaginary columns."
            )
        if present.dtype.kind in "biuf":
            return cls(np.asarray(present), missing, "number")
        present = pd.Series(present)
        found = pd.api.types.infer_dtype(present)
        if found.startswith(("date", "time", "period")):
            return cls(pd.factorize(present, sort=True)[0], missing, "rank")
        if found in ("floating", "integer", "mixed-integer-float", "decimal"):
            return cls(present.to_numpy(float), missing, "number")
        try:
            codes, names = pd.factorize(present)
        except TypeError as error:
            raise TypeError(
                f"Each argument must be a string, a date or a number: {error}"
            ) from None
        return cls._of_text(codes, names, missing, categorical=False)

    @classmethod
    def _of_text(
        cls, codes: np.ndarray, names: pd.Index, missing: np.ndarray, categorical: bool
    ) -> "Values":
        """As a file's cells are read, except that a word among numbers is missing and no error."""
        cells = pa.array([str(name).strip() for name in names], pa.large_string()).take(codes)
        column = Column("", cells, np.flatnonzero(~missing))
        if not categorical and (numerals := Numerals(column)).numeric:
            numbers = numerals.leniently()
            if not np.isnan(numbers).all():
                missing = missing.copy()
                missing[~missing] = np.isnan(numbers)
                return cls(numbers[~np.isnan(numbers)], missing, "number")
        codes, levels, _ = column.levels()
        return cls(
            np.unique(np.array(levels, object), return_inverse=True)[1][codes], missing, "category"
        )

    @cached_property
    def ordered(self) -> np.ndarray:
        return np.sort(self.present)

    @cached_property
    def distinct(self) -> np.ndarray:
        """Each value once, in order."""
        ordered = self.ordered
        return ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(ordered) else ordered

    @property
    def nearly_all_distinct(self) -> bool:
        return len(self.distinct) > 2 and len(self.distinct) >= _DISTINCT_SHARE * len(self.present)

    @cached_property
    def whole(self) -> bool:
        """Whether all are integers. Very large floats are whole by rounding, and do not count."""
        if self.present.dtype.kind != "f":
            return True
        exact_below = 2 / np.finfo(self.present.dtype).eps
        parts = self.present[:8], self.present
        return all(
            np.all((part == np.round(part)) & (np.abs(part) < exact_below)) for part in parts
        )


@dataclass(frozen=True)
class Levels:
    """One column as codes from 0. Missing values have a code of their own.

    `many` marks more categories than can be counted without bias. `pattern` says which rows are
    equal, for repeating values that the codes merge.
    """

    codes: np.ndarray
    many: bool
    pattern: bytes | None


def column_levels(values: Values, bins: int) -> Levels:
    """Quantile bins for numbers and times, and one level per value for anything else."""
    present, missing, distinct = values.present, values.missing, values.distinct
    few = len(distinct) <= (2 * bins if len(present) >= 2 * bins * _ROWS_PER_LEVEL else bins)
    if values.kind == "category":
        codes = present
    else:
        codes = _cut(present, distinct[1:] if few else _quantile_edges(values.ordered, bins))
    if len(present) < len(missing):
        found, codes = codes, np.zeros(len(missing), codes.dtype)
        codes[~missing] = found + 1
    pattern = None
    if not few and 2 * len(distinct) <= len(present):
        pattern = sha256(pd.factorize(present)[0].tobytes() + missing.tobytes()).digest()
    return Levels(codes, values.kind == "category" and not few, pattern)


def target_levels(target: np.ndarray, bins: int, kind: str = "auto") -> np.ndarray:
    """Codes for a target of `kind` "classes", "continuous" or "auto".

    Under "auto", numbers are classes if they take few values, or are whole with no rare value.
    """
    if missing := int(pd.isna(target).sum()):
        raise ValueError(f"y is missing in {missing} of {len(target)} rows. Drop those rows.")
    classes, names = pd.factorize(target)
    if len(names) < 2:
        raise ValueError(f"y has one class only ({names[0]}), so no feature can inform on it.")
    values = Values.of(target)
    if values.kind == "category" or values.missing.any():
        if kind == "continuous":
            text = target[values.missing.argmax()]
            raise ValueError(f"A continuous y must be numeric, but it holds {text!r}.")
        if len(target) > _ROWS_PER_LEVEL and values.nearly_all_distinct:
            raise ValueError(f"y has {len(names)} classes in {len(target)} rows. Is it an id?")
        return classes
    few = len(names) <= max(bins, min(2 * bins, len(target) // 2))
    common = values.whole and np.bincount(classes).min() >= _ROWS_PER_CLASS
    if kind == "classes" or (kind == "auto" and (few or common)):
        return classes
    return _cut(values.present, _quantile_edges(values.ordered, bins))


def merge_categories(codes: np.ndarray, target: np.ndarray, bins: int) -> np.ndarray:
    """Merge many categories into `bins` groups of those that say the same about the target."""
    table = joint_counts(codes, target)
    sizes = np.maximum(table.sum(axis=1, keepdims=True), 1)
    profiles = table / sizes - table.sum(axis=0) / len(codes)
    direction = np.linalg.svd(profiles * np.sqrt(sizes), full_matrices=False)[2][0]
    scores = np.round(profiles @ direction, 10)[codes]
    return _cut(scores, _quantile_edges(np.sort(scores), bins))


def _quantile_edges(ordered: np.ndarray, bins: int) -> np.ndarray:
    """The first value of each bin but the lowest.

    Equal values go together to the side that holds most of them, so a column of mostly zeros
    keeps its other values apart, and x and -x get the same bins.
    """
    rows = len(ordered)
    cuts = np.arange(1, bins) * rows
    at_cut = ordered[cuts // bins]
    first, after = ordered.searchsorted(at_cut), ordered.searchsorted(at_cut, side="right")
    lean = (first + after) * bins - 2 * cuts
    starts = np.where((lean > 0) | ((lean == 0) & (2 * cuts < rows * bins)), first, after)
    return ordered[np.unique(starts[(starts > 0) & (starts < rows)])]


def _cut(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return (values >= edges[:, None]).sum(axis=0, dtype=np.uint8)
