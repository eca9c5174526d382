"""Training for the fewest shots in total, which grow as (‖β‖₁/γ)²."""

import numpy as np

from shofar.frugal.costs import HARD_MARGIN, best_model
from shofar.frugal.refining import Refiner
from shofar.svm.model import KernelModel
from shofar.svm.sparse import solve_sparse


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
