"""Training for the fewest shots in total, which grow as (‖β‖₁/γ)²."""

import math

import numpy as np

from shofar.frugal.readout import training_margin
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
# Levelling gives the mean margin this weight beside ‖β‖₁, and may add this share to ‖β‖₁.
_PULL, _ALLOWANCE = 0.75, 0.05
# Softening gives the mean slack this weight beside ‖β‖₁.
_SOFT_COST = 8.0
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
        cost, model = choose_cost(kernel, labels, weights, solver)
    else:
        model = solve_sparse(kernel, labels, cost, weights, solver).model
    if (labels * model.decision(kernel)).min() < _HARD_MARGIN:
        return model
    model = level_margins(model, kernel, labels, weights, solver)
    return soften_margin(model, kernel, labels, weights, solver) if guarantee == "any" else model


def choose_cost(
    kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray, solver: str = "auto"
) -> tuple[float, KernelModel]:
    """The cost whose model best trades training loss against shots, and that model.

    Fitting the last few rows of overlapping classes takes a far longer β, so the price of shots
    also guards against overfitting. Classes that are cheaply separated get the hard margin.
    """
    class_weight = np.where(labels > 0, weights[labels > 0].sum(), weights[labels < 0].sum())
    minority = class_weight.min()
    # Up to this cost, the multipliers of the constant classifier are feasible, so it is optimal.
    lowest = 1 / max(np.abs(kernel @ (labels * weights * minority / class_weight)).max(), 1e-6)
    unit = max(minority, _NEGLIGIBLE_CLASS * weights.sum())
    price = _PRICE_OF_DOUBLING * math.sqrt(min(1, _FEW_ROWS / len(labels)))
    trials: list[tuple[float, float, KernelModel]] = []
    for stage in _STAGES:
        costs = [lowest * 2.0**power for power in stage]
        solutions = solve_sparse_sweep(kernel, labels, costs, weights, solver)
        for cost, solution in zip(costs, solutions, strict=True):
            margins = labels * solution.model.decision(kernel)
            loss = weights @ np.clip(1 - margins, 0, 2) / 2 / unit
            span = np.abs(solution.model.beta).sum() / training_margin(margins, weights)
            trials.append((loss + price * math.log2(1 + span**2), cost, solution.model))
        scores = [score for score, _, model in trials if model.support.size] or [math.inf]
        if margins.min() >= _HARD_MARGIN or min(scores[-2:]) > min(scores) + 2 * price:
            break
    return min(trials, key=lambda trial: trial[0])[1:]


def level_margins(
    model: KernelModel,
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    solver: str = "auto",
) -> KernelModel:
    """A hard-margin model nearly as short as `model`, whose margins are closer to equal.

    The shortest β rests on the few rows at margin 1, and generalises worse than the nominal SVM.
    Adding the mean margin to the objective lets every row have a say.
    """
    length = np.abs(model.beta).sum()
    # No multiplier exceeds the objective, which bounds the cost that keeps the margin hard.
    cost = length * (1 + _PULL * (1 + np.abs(model.decision(kernel)).max()))
    level = _solve_pulled(kernel, labels, weights, np.full(len(labels), cost), length, solver)
    excess = np.abs(level.beta).sum() / length - 1
    return _blend(model, level, _ALLOWANCE / max(excess, _ALLOWANCE))


def soften_margin(
    model: KernelModel,
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    solver: str = "auto",
) -> KernelModel:
    """A hard-margin `model` moved halfway to a soft one, if that saves shots and adds no error.

    Under the guarantee "any" a point's shots grow as (‖β‖₁/g)², so it is their mean that counts,
    and a few rows may come closer to the boundary for the sake of the rest.
    """
    length = np.abs(model.beta).sum()
    costs = _SOFT_COST * length * weights / weights.sum()
    blend = _blend(model, _solve_pulled(kernel, labels, weights, costs, length, solver), 0.5)

    def mean_shots(candidate: KernelModel) -> float:
        margins = np.maximum(labels * candidate.decision(kernel), 1e-12)
        return np.abs(candidate.beta).sum() ** 2 * (weights @ margins**-2)

    return min(model, blend, key=mean_shots)


def _solve_pulled(
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    costs: np.ndarray,
    length: float,
    solver: str,
) -> KernelModel:
    """Minimise ‖β‖₁ + Σ costs·ξ + the mean margin, weighted in proportion to `length`.

    That is the usual program with two more rows: each class's centroid, under the other label.
    """
    members = np.stack([weights * (labels == label) for label in (1, -1)]) / weights.sum()
    shares = members.sum(axis=1)
    members /= shares[:, None]
    centroids = members @ kernel
    extended = np.block([[kernel, centroids.T], [centroids, centroids @ members.T]])
    costs = np.r_[costs, _PULL * length * shares]
    model = solve_sparse(extended, np.r_[labels, -1, 1], 1.0, costs, solver).model
    return KernelModel(model.beta[:-2] + model.beta[-2:] @ members, model.intercept)


def _blend(start: KernelModel, end: KernelModel, step: float) -> KernelModel:
    return KernelModel(
        (1 - step) * start.beta + step * end.beta,
        (1 - step) * start.intercept + step * end.intercept,
    )
