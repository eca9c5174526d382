"""Improvements to the hard-margin model of least ‖β‖₁, each by one more linear program."""

from dataclasses import dataclass

import numpy as np

from shofar.svm.model import KernelModel
from shofar.svm.sparse import solve_sparse

# Levelling gives the mean margin this weight beside ‖β‖₁, and may add this share to ‖β‖₁.
_PULL, _ALLOWANCE = 0.75, 0.05
# Softening gives the mean slack this weight beside ‖β‖₁.
_SOFT_COST = 8.0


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
