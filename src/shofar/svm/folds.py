"""Cross-validation for weighted rows, in which a whole weight stands for so many copies."""

from typing import NamedTuple

import numpy as np

_FOLDS = 3
_MOST_COPIES_OF_THE_RAREST = 100


class Fold(NamedTuple):
    """Each row's weight in the fit, and in the judgement of it."""

    fitted: np.ndarray
    judged: np.ndarray


def held_out_folds(classes: np.ndarray, weights: np.ndarray) -> list[Fold]:
    """Three stratified folds or, if a class is too small for that, all rows in both roles.

    A row's copies are dealt to different folds, since new points will repeat it too. The fitted
    weights keep the whole's total, so that a cost means the same in a fold.

    >>> [fold.judged for fold in held_out_folds(np.array([0, 0, 1, 1]), np.array([1, 5, 3, 4]))]
    [array([1., 1., 1., 2.]), array([0., 2., 1., 1.]), array([0., 2., 1., 1.])]
    """
    counts = copies(classes, weights)
    if min(counts[classes == name].sum() for name in np.unique(classes)) < 2 * _FOLDS:
        return [Fold(weights, weights)]
    order = np.argsort(classes, kind="stable")
    ends = np.empty_like(counts)
    ends[order] = counts[order].cumsum()
    folds = []
    for fold in range(_FOLDS):
        dealt = (ends - fold - 1) // _FOLDS - (ends - counts - fold - 1) // _FOLDS
        kept = weights * ((counts - dealt) / counts)
        folds.append(Fold(kept * (weights.sum() / kept.sum()), weights * (dealt / counts)))
    return folds


def copies(classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The least whole numbers in the proportions of each class's weights, or else ones.

    Proportions leave out a class's own weight, which repeats no row.
    """
    counts = np.ones(len(weights), dtype=np.int64)
    for name in np.unique(classes):
        ratios = weights[classes == name] / weights[classes == name].min()
        for rarest in range(1, _MOST_COPIES_OF_THE_RAREST + 1):
            whole = np.round(rarest * ratios)
            if np.abs(rarest * ratios - whole).max() < 1e-6 and whole.max() < 1e9:
                counts[classes == name] = whole
                break
    return counts
