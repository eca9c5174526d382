"""Training for the fewest shots in total, which grow as (‖β‖₁/γ)²."""

import math

import numpy as np

from shofar.frugal.readout import training_margin
from shofar.frugal.refining import Refiner
from shofar.svm.model import KernelModel
from shofar.svm.sparse import solve_sparse, solve_sparse_sweep

# Twice the shots must lower the training loss by this share of the constant classifier's.
# With more than a few rows a small gain is real, so the price falls as their standard error does.
_PRICE_OF_DOUBLING, _FEW_ROWS = 0.01, 200
# A class with a smaller share of the weight is worth correspondingly fewer shots.
_NEGLIGIBLE_CLASS = 1e-3
# Costs are powers of two above the last one that gives a constant classifier. They are tried in
# stages: a stage shares its solver's work, and the later, slower ones are seldom reached.
_STAGES = ((-1, 1, 2, 3, 4), (5, 6, 7), (8, 9, 10), (11, 12, 13), (14, 15, 16))
_HARD_MARGIN = 1 - 1e-5


def train_frugal(
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    cost: float | None = None,
    solver: str = "auto",
    guarantee: str = "any",
) -> KernelModel:
    """Minimise ‖β‖₁ + cost·Σξ, choosing the cost if none is given, and refine a hard margin."""
    weights = np.ones(len(labels)) if weights is None else weights
    if cost is None:
        model = _search_costs(kernel, labels, weights, solver)
    else:
        model = solve_sparse(kernel, labels, cost, weights, solver).model
    if (labels * model.decision(kernel)).min() < _HARD_MARGIN:
        return model
    refiner = Refiner(kernel, labels, weights, solver)
    model = refiner.level(model)
    return refiner.soften(model) if guarantee == "any" else model


def _search_costs(
    kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray, solver: str = "auto"
) -> KernelModel:
    """The model, over a sweep of costs, that best trades training loss against shots.

    Fitting the last few rows of overlapping classes takes a far longer β, so the price of shots
    also guards against overfitting. Classes that are cheaply separated get the hard margin.
    """
    class_weight = np.where(labels > 0, weights[labels > 0].sum(), weights[labels < 0].sum())
    minority = class_weight.min()
    # Up to this cost, the multipliers of the constant classifier are feasible, so it is optimal.
    lowest = 1 / max(np.abs(kernel @ (labels * weights * minority / class_weight)).max(), 1e-6)
    unit = max(minority, _NEGLIGIBLE_CLASS * weights.sum())
    price = _PRICE_OF_DOUBLING * math.sqrt(min(1, _FEW_ROWS / len(labels)))
    trials: list[tuple[float, KernelModel]] = []
    for stage in _STAGES:
        costs = [lowest * 2.0**power for power in stage]
        for solution in solve_sparse_sweep(kernel, labels, costs, weights, solver):
            margins = labels * solution.model.decision(kernel)
            loss = weights @ np.clip(1 - margins, 0, 2) / 2 / unit
            span = np.abs(solution.model.beta).sum() / training_margin(margins, weights)
            trials.append((loss + price * math.log2(1 + span**2), solution.model))
        scores = [score for score, model in trials if model.support.size] or [math.inf]
        if margins.min() >= _HARD_MARGIN or min(scores[-2:]) > min(scores) + 2 * price:
            break
    return min(trials, key=lambda trial: trial[0])[1]
