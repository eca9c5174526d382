"""Every program in cvxpy: the reference, and the fast solver's last resort."""

import warnings
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np

from shofar.svm.instance import Answer, Instance
from shofar.svm.program import NORM_ORDERS

ATTEMPTS: list[dict[str, Any]] = [
    # At its default accuracy, Clarabel leaves what should be zero above the pruning level.
    {"solver": "CLARABEL", "tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12},
    {"solver": "CLARABEL"},
    {"solver": "HIGHS", "time_limit": 60},
]


def reference_answers(instance: Instance) -> Iterator[Answer]:
    """The answer of one open solver after another, for as long as more are asked for."""
    for settings in ATTEMPTS:
        if answer := solve_in_cvxpy(instance, settings):
            yield answer


def solve_in_cvxpy(instance: Instance, settings: dict[str, Any]) -> Answer | None:
    """The answer of cvxpy, not yet certified, or None if it has none."""
    model, beta, alpha = (_dual_model if instance.program.nominal else _primal_model)(instance)
    try:
        # The duality gap judges accuracy, so cvxpy's own doubts would only be noise.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model.solve(**settings)
    except cp.SolverError:
        return None
    if beta.value is None:
        return None
    return Answer(np.asarray(beta.value), np.asarray(alpha.value))


def _dual_model(instance: Instance) -> tuple[cp.Problem, cp.Expression, cp.Variable]:
    """The nominal SVM. On a singular kernel only the dual fixes β, as yα."""
    alpha = cp.Variable(len(instance.labels))
    beta = cp.multiply(instance.labels, alpha)
    signed_kernel = instance.kernel * np.outer(instance.labels, instance.labels)
    objective = cp.quad_form(alpha, signed_kernel, assume_PSD=True) / 2 - cp.sum(alpha)
    constraints = [alpha >= 0, alpha <= instance.costs, cp.sum(beta) == 0]
    return cp.Problem(cp.Minimize(objective), constraints), beta, alpha


def _primal_model(instance: Instance) -> tuple[cp.Problem, cp.Expression, cp.Variable]:
    program, rows = instance.program, len(instance.labels)
    beta, intercept, slack = cp.Variable(rows), cp.Variable(), cp.Variable(rows, nonneg=True)
    size = cp.Variable()
    margins = cp.multiply(instance.labels, instance.kernel @ beta + intercept)
    constraints = [
        margins + slack >= 1 + program.radius * size,
        cp.norm(beta, NORM_ORDERS[program.norm]) <= size,
    ]
    if program.linear:
        penalty: cp.Expression = size
    else:
        shifted = instance.kernel + program.shift * np.eye(rows)
        penalty = cp.quad_form(beta, shifted, assume_PSD=True) / 2
    model = cp.Problem(cp.Minimize(penalty + instance.costs @ slack), constraints)
    return model, beta, constraints[0].dual_variables[0]
