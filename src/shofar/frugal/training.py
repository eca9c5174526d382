"""Training for the fewest shots in total, which grow as (‖β‖₁/γ)²."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shofar.frugal.rule import training_margin
from shofar.svm.model import KernelModel
from shofar.svm.sparse import solve_sparse, solve_sparse_sweep

HARD_MARGIN = 1 - 1e-5
# Twice the shots must lower the loss by this share of the constant classifier's.
# With more than a few rows a small gain is real, so the price falls as their standard error does.
_PRICE_OF_DOUBLING, _FEW_ROWS = 0.01, 200
# A class with a smaller share of the weight is worth correspondingly fewer shots.
_NEGLIGIBLE_CLASS = 1e-3
# Costs are powers of two above the last one that gives a constant classifier. They are tried in
# stages: a stage shares its solver's work, and the later, slower ones are seldom reached.
_STAGES = ((-1, 1, 2, 3, 4), (5, 6, 7), (8, 9, 10), (11, 12, 13), (14, 15, 16))
# Up to this many support vectors, the training loss is a steadier guide than a held-out one.
_TOO_FEW_TO_OVERFIT = 20
_FOLDS = 3

# The rows that a model is fitted on, and those that its loss is taken on.
Fold = tuple[np.ndarray, np.ndarray]
# Levelling gives the mean margin this weight beside ‖β‖₁, and may add this share to ‖β‖₁.
_PULL, _ALLOWANCE = 0.75, 0.05
# Softening gives the mean slack this weight beside ‖β‖₁.
_SOFT_COST = 8.0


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
        model = best_model(kernel, labels, weights, solver)
    else:
        model = solve_sparse(kernel, labels, cost, weights, solver).model
    if (labels * model.decision(kernel)).min() < HARD_MARGIN:
        return model
    refiner = Refiner(kernel, labels, weights, solver)
    model = refiner.level(model)
    return refiner.soften(model) if guarantee == "any" else model


class _Trial(NamedTuple):
    score: float
    cost: float
    models: tuple[KernelModel, ...]


def best_model(
    kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray, solver: str = "auto"
) -> KernelModel:
    """The model, over a sweep of costs, that best trades loss against shots.

    Classes that are cheaply separated get the hard margin. Many support vectors can also fit
    noise, so once the best model has many, the loss is cross-validated instead.
    """
    rows = np.arange(len(labels))
    can_fold = min(np.sum(labels > 0), np.sum(labels < 0)) >= 2 * _FOLDS
    for best in _leaders(kernel, labels, weights, [(rows, rows)], solver):
        if can_fold and best.models[0].support.size > _TOO_FEW_TO_OVERFIT:
            break
    else:
        return best.models[0]
    dealt = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    folds = [(rows[dealt != fold], rows[dealt == fold]) for fold in range(_FOLDS)]
    *_, best = _leaders(kernel, labels, weights, folds, solver)
    return solve_sparse(kernel, labels, best.cost, weights, solver).model


def _leaders(
    kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: Sequence[Fold], solver: str
) -> Iterator[_Trial]:
    """The best trial so far after each stage, until higher costs stop paying."""
    class_weight = np.where(labels > 0, weights[labels > 0].sum(), weights[labels < 0].sum())
    minority = class_weight.min()
    # Up to this cost, the multipliers of the constant classifier are feasible, so it is optimal.
    lowest = 1 / max(np.abs(kernel @ (labels * weights * minority / class_weight)).max(), 1e-6)
    unit = max(minority, _NEGLIGIBLE_CLASS * weights.sum())
    price = _PRICE_OF_DOUBLING * math.sqrt(min(1, _FEW_ROWS / len(labels)))
    trials: list[_Trial] = []
    for stage in _STAGES:
        costs = [lowest * 2.0**power for power in stage]
        sweeps = [_sweep(kernel, labels, weights, fitted, costs, solver) for fitted, _ in folds]
        for cost, models in zip(costs, zip(*sweeps, strict=True), strict=True):
            score, separated = 0.0, True
            for model, (fitted, judged) in zip(models, folds, strict=True):
                margins = labels * model.decision(kernel)
                span = np.abs(model.beta).sum() / training_margin(margins[fitted], weights[fitted])
                score += weights[judged] @ np.clip(1 - margins[judged], 0, 2) / 2 / unit
                score += price * math.log2(1 + span**2) / len(folds)
                separated &= margins[fitted].min() >= HARD_MARGIN
            trials.append(_Trial(score, cost, models))
        yield min(trials, key=lambda trial: trial.score)
        scores = [trial.score for trial in trials if trial.models[0].support.size] or [math.inf]
        if separated or min(scores[-2:]) > min(scores) + 2 * price:
            return


def _sweep(
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    fitted: np.ndarray,
    costs: Sequence[float],
    solver: str,
) -> list[KernelModel]:
    """Models of the `fitted` rows, which take on the others' weight so that costs carry over."""
    own = np.zeros(len(weights))
    own[fitted] = weights[fitted] * (weights.sum() / weights[fitted].sum())
    return [fit.model for fit in solve_sparse_sweep(kernel, labels, costs, own, solver)]


@dataclass(frozen=True)
class Refiner:
    """The training rows that a hard-margin model came from."""

    kernel: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    solver: str = "auto"

    def level(self, model: KernelModel) -> KernelModel:
        """A hard-margin model nearly as short as `model`, whose margins are closer to equal.

        The shortest β rests on the few rows at margin 1, and generalises worse than the nominal
        SVM. Adding the mean margin to the objective lets every row have a say.
        """
        length = _length(model)
        # No multiplier exceeds the objective, which bounds the cost that keeps the margin hard.
        cost = length * (1 + _PULL * (1 + np.abs(model.decision(self.kernel)).max()))
        level = self._solve_pulled(np.full(len(self.labels), cost), _PULL * length)
        excess = _length(level) / length - 1
        return _blend(model, level, _ALLOWANCE / max(excess, _ALLOWANCE))

    def soften(self, model: KernelModel) -> KernelModel:
        """`model` moved halfway to a soft margin, if that saves shots and adds no error.

        Under the guarantee "any" a point's shots grow as (‖β‖₁/g)², so it is their mean that
        counts, and a few rows may come closer to the boundary for the sake of the rest.
        """
        length = _length(model)
        costs = _SOFT_COST * length * self.weights / self.weights.sum()
        blend = _blend(model, self._solve_pulled(costs, _PULL * length), 0.5)
        return min(model, blend, key=self._relative_shots)

    def _relative_shots(self, model: KernelModel) -> float:
        margins = np.maximum(self.labels * model.decision(self.kernel), 1e-12)
        return _length(model) ** 2 * (self.weights @ margins**-2)

    def _solve_pulled(self, costs: np.ndarray, pull: float) -> KernelModel:
        """Minimise ‖β‖₁ + Σ costs·ξ + pull × the mean margin.

        That is the usual program with two more rows: each class's centroid, under the other label.
        """
        members = np.stack([self.weights * (self.labels == label) for label in (1, -1)])
        totals = members.sum(axis=1)
        members = members / totals[:, None]
        centroids = members @ self.kernel
        extended = np.block([[self.kernel, centroids.T], [centroids, centroids @ members.T]])
        costs = np.r_[costs, pull * totals / totals.sum()]
        model = solve_sparse(extended, np.r_[self.labels, -1, 1], 1.0, costs, self.solver).model
        return KernelModel(model.beta[:-2] + model.beta[-2:] @ members, model.intercept)


def _length(model: KernelModel) -> float:
    return float(np.abs(model.beta).sum())


def _blend(start: KernelModel, end: KernelModel, step: float) -> KernelModel:
    return KernelModel(
        (1 - step) * start.beta + step * end.beta,
        (1 - step) * start.intercept + step * end.intercept,
    )
