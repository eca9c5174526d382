"""The baseline of every saving: ShofaR at its best under Theorem 2."""

import math
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from shofar.frugal.rule import OVERLAP_QUANTILE
from shofar.papers.studies.fits import robust_models
from shofar.papers.studies.store import Arrays
from shofar.svm.model import KernelModel

_SHOT_RANGE = range(2**2, 2**16 + 1)
_LEAST_MARGIN = 1e-3
_ERROR_SLACK = 0.02


class Baseline(NamedTuple):
    """Total shots for a prediction: `equal` on each support vector, or `allocated` by |βⱼ|."""

    equal: float
    allocated: float


def shofar_baseline(arrays: Arrays, delta: float, C: float, overlap: bool) -> Baseline:
    """The least of Theorem 2's totals over the fits of program 47, for the GATES circuit.

    Both are NaN if no fit qualifies.
    """
    kernel, labels = arrays["train"], arrays["train_labels"]
    worst_error = _nominal_error(kernel, labels, C) + _ERROR_SLACK if overlap else 1.0
    totals = []
    for shots, model in robust_models(arrays, "47").items():
        margin = theorem_margin(model, kernel, labels, overlap)
        accurate = np.mean(model.labels(kernel) != labels) <= worst_error + 1e-9
        if shots in _SHOT_RANGE and model.support.size and margin > _LEAST_MARGIN and accurate:
            equal = len(model.support) * theorem_total(np.linalg.norm(model.beta), margin, delta)
            totals.append((equal, theorem_total(np.abs(model.beta).sum(), margin, delta)))
    return Baseline(*np.min(totals or [(math.nan, math.nan)], axis=0))


def theorem_margin(
    model: KernelModel, kernel: np.ndarray, labels: np.ndarray, overlap: bool
) -> float:
    """γ: the least training margin, or the 10% quantile of |g| where classes overlap."""
    margins = labels * model.decision(kernel)
    return float(np.quantile(np.abs(margins), OVERLAP_QUANTILE) if overlap else margins.min())


def theorem_total(length: float | np.floating, margin: float, delta: float) -> float:
    """Eq. 33 for one point, unrounded: N if `length` is ‖β‖₂, and the allocated total if ‖β‖₁."""
    return float(length**2 * math.log(1 / delta) / (2 * margin**2))


def _nominal_error(kernel: np.ndarray, labels: np.ndarray, C: float) -> float:
    scores = cross_val_score(SVC(kernel="precomputed", C=C), kernel, labels, cv=StratifiedKFold(5))
    return float(1 - scores.mean())
