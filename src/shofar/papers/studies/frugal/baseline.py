"""The baseline of every saving: the paper's cheapest certified classifier under Theorem 2."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from shofar.frugal.rule import OVERLAP_QUANTILE
from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.fits import nominal_model, robust_models
from shofar.papers.studies.store import Arrays
from shofar.svm.model import KernelModel
from shofar.svm.program import nominal_program, robust_program
from shofar.svm.solve import solve, solve_sweep
from shofar.svm.variants import NOMINAL, PROGRAMS

_ROBUST = ("47", "62")
_SHOTS = [2**power for power in range(2, 17)]
_LEAST_MARGIN = 1e-3
_ERROR_SLACK = 0.02

# A program's number, and one of its models.
Fit = tuple[str, KernelModel]


class Baseline(NamedTuple):
    """Total shots for a prediction with the GATES circuit, both NaN if no fit qualifies.

    `equal` gives each support vector the same N, as the paper does, and `program` attains it.
    `allocated` shares the shots by |βⱼ|.
    """

    equal: float
    allocated: float
    program: str


def paper_baseline(
    fits: Iterable[Fit],
    kernel: np.ndarray,
    labels: np.ndarray,
    delta: float,
    C: float,
    overlap: bool,
) -> Baseline:
    """The least of Theorem 2's totals, m_sv ‖β‖₂² ln(1/δ)/(2γ²), over `fits`.

    They come from `stored_fits` or `fresh_fits`. `delta` is one point's chance of error. A fit
    needs a margin and, where classes `overlap`, a training error within two points of the
    nominal SVM's cross-validated one.
    """
    worst_error = _nominal_error(kernel, labels, C) + _ERROR_SLACK if overlap else 1.0
    totals = []
    for program, model in fits:
        margin = theorem_margin(model, kernel, labels, overlap)
        accurate = np.mean(model.labels(kernel) != labels) <= worst_error + 1e-9
        if model.support.size and margin > _LEAST_MARGIN and accurate:
            equal = len(model.support) * theorem_total(np.linalg.norm(model.beta), margin, delta)
            allocated = theorem_total(np.abs(model.beta).sum(), margin, delta)
            totals.append(Baseline(equal, allocated, program))
    if not totals:
        return Baseline(math.nan, math.nan, "")
    return min(totals)._replace(allocated=min(total.allocated for total in totals))


def stored_fits(arrays: Arrays) -> Iterator[Fit]:
    """Programs 8, 47 and 62 at N = 2², ..., 2¹⁶, from the workflow's nominal and robust fits."""
    yield NOMINAL, nominal_model(arrays)
    for program in _ROBUST:
        models = robust_models(arrays, program)
        yield from ((program, models[shots]) for shots in _SHOTS if shots in models)


def fresh_fits(
    kernel: np.ndarray, labels: np.ndarray, C: float, delta: float = 0.01
) -> Iterator[Fit]:
    """The same fits, trained on an exact matrix and labels of ±1. `delta` is the programs' own."""
    yield NOMINAL, solve(nominal_program(C), kernel, labels).model
    for name in _ROBUST:
        norm = PROGRAMS[name].norm
        programs = [
            robust_program(NoiseModel(), len(labels), C=C, shots=shots, norm=norm, delta=delta)
            for shots in _SHOTS
        ]
        yield from ((name, fit.model) for fit in solve_sweep(programs, kernel, labels))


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
