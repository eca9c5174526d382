"""A program on its data: the objective, and the lower bound that certifies an answer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shofar.svm.program import Program


class Answer(NamedTuple):
    """What a solver returns: β, and the multipliers α of the margin constraints."""

    beta: np.ndarray
    alpha: np.ndarray


@dataclass(frozen=True)
class Instance:
    """`costs` is C wᵢ for each row, and `curvature` at most the least eigenvalue of K + σI."""

    program: Program
    kernel: np.ndarray
    labels: np.ndarray
    costs: np.ndarray
    curvature: float = 0.0

    def evaluate(self, beta: np.ndarray) -> tuple[float, float]:
        """The objective at β with its best intercept, and that intercept."""
        program = self.program
        scores = self.kernel @ beta
        size = program.size(beta)
        shortfall = 1 + program.radius * size - self.labels * scores
        intercept = self._best_intercept(shortfall)
        loss = self.costs @ np.maximum(shortfall - self.labels * intercept, 0)
        penalty = size if program.linear else beta @ (scores + program.shift * beta) / 2
        return float(loss + penalty), intercept

    def _best_intercept(self, shortfall: np.ndarray) -> float:
        """The middle of the interval of b on which the hinge loss is least.

        The loss's slope starts at minus the positive rows' cost, and each row's kink adds its own.
        """
        kinks = self.labels * shortfall
        order = kinks.argsort()
        climbed = self.costs[order].cumsum()
        level = self.costs[self.labels > 0].sum()
        ends = climbed.searchsorted([level * (1 - 1e-12), level * (1 + 1e-12)])
        return float(kinks[order.take(ends, mode="clip")].sum() / 2)

    def lower_bound(self, answer: Answer) -> float:
        """A value that no β can beat, by weak duality, however inexact `answer` is."""
        program, beta = self.program, answer.beta
        alpha = self._feasible(answer.alpha)
        total, pull = alpha.sum(), self.kernel @ (self.labels * alpha)
        if program.linear:
            return float(total / max(1, np.abs(pull).max()))
        if program.nominal:
            return float(total - (self.labels * alpha) @ pull / 2)
        gradient = self.kernel @ beta + program.shift * beta
        # At the optimum, ρΣα times a subgradient of the norm absorbs all of pull - gradient.
        excess = _outside_dual_ball(pull - gradient, program.radius * total, program.norm)
        return float(total - beta @ (gradient / 2 + excess) - excess @ excess / self.curvature / 2)

    def _feasible(self, alpha: np.ndarray) -> np.ndarray:
        """α moved into the box 0 ≤ α ≤ C w, with equal sums over the two classes."""
        alpha = np.clip(alpha, 0, self.costs)
        positive = self.labels > 0
        sums = np.where(positive, alpha[positive].sum(), alpha[~positive].sum())
        return alpha * sums.min() / np.maximum(sums, np.finfo(float).tiny)


def constant_objective(labels: np.ndarray, costs: np.ndarray) -> float:
    """The objective at β = 0: each row of the lighter class has a slack of 2."""
    return 2 * min(costs[labels > 0].sum(), costs[labels < 0].sum())


def _outside_dual_ball(vector: np.ndarray, radius: float, norm: str) -> np.ndarray:
    """What is left of `vector` after its projection on the dual norm's ball."""
    if norm == "l1":
        return vector - np.clip(vector, -radius, radius)
    length = np.linalg.norm(vector)
    return vector * (1 - radius / length) if length > radius else np.zeros_like(vector)
