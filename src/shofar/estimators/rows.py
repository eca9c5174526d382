"""Which training rows are worth a place in the kernel matrix, and with what weight."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight


class Rows(NamedTuple):
    """`kept` indexes the user's rows. `place` gives each of those its index in `kept`, or -1."""

    classes: np.ndarray
    kept: np.ndarray
    place: np.ndarray
    codes: np.ndarray
    weights: np.ndarray


def weigh_rows(X: np.ndarray | None, y: np.ndarray, sample_weight: Any, class_weight: Any) -> Rows:
    """Drop rows of weight 0 and, given their features, merge repeated rows of one class.

    The robust programs depend on the number of rows and on how β is spread over them, so only
    merging makes a weight of 2 the same as a repeated row. It also saves their shots.
    """
    weights = _sample_weights(sample_weight, len(y))
    present = np.flatnonzero(weights)
    classes, codes = np.unique(y[present], return_inverse=True)
    factors = compute_class_weight(
        class_weight, classes=classes, y=y[present], sample_weight=weights[present]
    )
    if len(classes) < 2:
        raise ValueError(
            f"a classifier needs two classes, but the rows of nonzero weight hold only one class: "
            f"{classes.tolist()[0]!r}"
        )
    if not (np.isfinite(factors) & (factors > 0)).all():
        raise ValueError(f"class_weight must be positive for every class, not {class_weight!r}")
    identity = present[:, None] if X is None else np.column_stack([X[present], codes])
    _, first, merged = np.unique(identity, axis=0, return_index=True, return_inverse=True)
    place = np.full(len(y), -1)
    place[present] = merged
    totals = np.bincount(merged, weights[present]) * factors[codes[first]]
    return Rows(classes, present[first], place, codes[first], totals)


def _sample_weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and the weights not all zero")
    return weights
