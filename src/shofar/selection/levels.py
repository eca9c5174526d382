"""Turning columns of any type into a few levels each, so that information can be counted."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from shofar.selection.identifiers import is_serial_number, is_whole, nearly_all_distinct
from shofar.selection.information import joint_counts

_ROWS_PER_LEVEL = 20
_ROWS_PER_CLASS = 10
_MARKER_SHARE = 0.1


@dataclass(frozen=True)
class Levels:
    """One column as codes from 0. Missing values have a code of their own.

    `flaw` is "empty", "constant", "id" or None. `many` marks more categories than can be counted
    without bias. `pattern` says which rows are equal, for repeating values that the codes merge.
    """

    codes: np.ndarray
    flaw: str | None = None
    many: bool = False
    pattern: bytes | None = None


def column_levels(column: pd.Series | np.ndarray, bins: int, name: object = None) -> Levels:
    """Quantile bins for numbers and times, and one level per value for anything else."""
    values, missing, kind = _read(column)
    codes = np.zeros(len(missing), dtype=np.uint8)
    if not len(values):
        return Levels(codes, "empty")
    ordered = np.sort(values)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(distinct) == 1 and len(values) == len(missing):
        return Levels(codes, "constant")

    few = len(distinct) <= (2 * bins if len(values) >= 2 * bins * _ROWS_PER_LEVEL else bins)
    if kind == "category":
        is_id = nearly_all_distinct(len(distinct), len(values))
        codes, present = codes.astype(np.int32), values
    else:
        is_id = kind == "number" and is_serial_number(values, distinct, name)
        present = _cut(values, distinct[1:] if few else _quantile_edges(ordered, bins))
    if len(values) == len(missing):
        codes = present
    else:
        codes[~missing] = present + 1
    pattern = None
    if not few and 2 * len(distinct) <= len(values):
        pattern = sha256(pd.factorize(values)[0].tobytes() + missing.tobytes()).digest()
    return Levels(codes, "id" if is_id else None, kind == "category" and not few, pattern)


def target_levels(target: np.ndarray, bins: int, kind: str = "auto") -> np.ndarray:
    """Codes for a target of `kind` "classes", "continuous" or "auto".

    Under "auto", numbers are classes if they take few values, or are whole with no rare value.
    """
    if missing := int(pd.isna(target).sum()):
        raise ValueError(f"y is missing in {missing} of {len(target)} rows. Drop those rows.")
    classes, names = pd.factorize(target)
    if len(names) < 2:
        raise ValueError(f"y has one class only ({names[0]}), so no feature can inform on it.")
    values, unread, found = _read(target)
    if found == "category" or unread.any():
        if kind == "continuous":
            text = target[unread.argmax()]
            raise ValueError(f"A continuous y must be numeric, but it holds {text!r}.")
        if len(target) > _ROWS_PER_LEVEL and nearly_all_distinct(len(names), len(target)):
            raise ValueError(f"y has {len(names)} classes in {len(target)} rows. Is it an id?")
        return classes
    few = len(names) <= max(bins, min(2 * bins, len(target) // 2))
    common = is_whole(values) and np.bincount(classes).min() >= _ROWS_PER_CLASS
    if kind == "classes" or (kind == "auto" and (few or common)):
        return classes
    return _cut(values, _quantile_edges(np.sort(values), bins))


def merge_categories(codes: np.ndarray, target: np.ndarray, bins: int) -> np.ndarray:
    """Merge many categories into `bins` groups of those that say the same about the target."""
    table = joint_counts(codes, target)
    sizes = np.maximum(table.sum(axis=1, keepdims=True), 1)
    profiles = table / sizes - table.sum(axis=0) / len(codes)
    direction = np.linalg.svd(profiles * np.sqrt(sizes), full_matrices=False)[2][0]
    scores = np.round(profiles @ direction, 10)[codes]
    return _cut(scores, _quantile_edges(np.sort(scores), bins))


def _read(column: pd.Series | np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """The values that are present as numbers, the mask of missing rows, and what they were."""
    missing = np.asarray(pd.isna(column))
    present = column[~missing] if missing.any() else column
    if not len(present):
        return np.array([]), missing, "number"
    if isinstance(present.dtype, pd.CategoricalDtype):
        if present.dtype.ordered:
            return np.asarray(pd.Categorical(present).codes), missing, "rank"
        return pd.factorize(present)[0], missing, "category"
    if present.dtype.kind == "c":
        raise ValueError("Complex data not supported: split it into real and imaginary columns.")
    if present.dtype.kind in "biuf":
        return np.asarray(present), missing, "number"
    present = pd.Series(present)
    if pd.api.types.infer_dtype(present).startswith(("date", "time", "period")):
        return pd.factorize(present, sort=True)[0], missing, "rank"
    try:
        codes, names = pd.factorize(present)
    except TypeError as error:
        raise TypeError(f"Each argument must be a string, a date or a number: {error}") from None
    numbers = pd.to_numeric(np.asarray(names, dtype=object), errors="coerce")
    if numbers.dtype.kind not in "iuf" or np.isnan(numbers).mean() > _MARKER_SHARE:
        return codes, missing, "category"
    # Numbers held as text or objects, perhaps with a marker such as "n/a" for missing ones.
    values = numbers[codes]
    missing = missing.copy()
    missing[~missing] = np.isnan(values)
    return values[~np.isnan(values)], missing, "number"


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
