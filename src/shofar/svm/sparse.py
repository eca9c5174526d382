"""The classifier of least ‖β‖₁, which needs the fewest shots in total."""

from collections.abc import Iterable

import numpy as np

from shofar.svm.program import Program
from shofar.svm.solve import Solution, solve_sweep


def sparse_program(cost: float) -> Program:
    """The linear program of `solve_sparse`.

    >>> sparse_program(10).linear
    True
    """
    return Program(cost, "l1", linear=True)


def solve_sparse(
    kernel: np.ndarray,
    labels: np.ndarray,
    cost: float,
    weights: np.ndarray | None = None,
    solver: str = "auto",
) -> Solution:
    """Minimise ‖β‖₁ + cost Σᵢ wᵢξᵢ, with ξᵢ ≥ max(0, 1 - yᵢ(Kβ + b)ᵢ).

    Where the classes can be separated, every large enough cost gives the hard margin.
    `kernel` has the shape (rows, rows), and `labels` of ±1 and `weights` have (rows,).

    >>> solve_sparse(np.eye(3), np.array([1, -1, -1]), 10).model.beta.round(6)
    array([2., 0., 0.])
    """
    return solve_sparse_sweep(kernel, labels, [cost], weights, solver)[0]


def solve_sparse_sweep(
    kernel: np.ndarray,
    labels: np.ndarray,
    costs: Iterable[float],
    weights: np.ndarray | None = None,
    solver: str = "auto",
) -> list[Solution]:
    """`solve_sparse` at each cost. Each solve starts from the last, so give the costs in order.

    >>> fits = solve_sparse_sweep(np.eye(3), np.array([1, -1, -1]), [0.1, 10])
    >>> [len(fit.model.support) for fit in fits]
    [0, 1]
    """
    return solve_sweep(map(sparse_program, costs), kernel, labels, weights, solver)
