"""Train: solve a program, certify the answer and prune it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from shofar.svm.model import KernelModel
from shofar.svm.problem import Problem
from shofar.svm.program import Program


class SolverError(RuntimeError):
    """No solver reached a certified optimum."""


@dataclass(frozen=True)
class Solution:
    model: KernelModel
    objective: float
    gap: float
    shift: float


def solve(
    program: Program,
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    solver: str = "auto",
) -> Solution:
    return solve_sweep([program], kernel, labels, weights, solver)[0]


def solve_sweep(
    programs: Iterable[Program],
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    solver: str = "auto",
) -> list[Solution]:
    from shofar.svm.reference import solve_in_cvxpy

    weights = np.ones(len(labels)) if weights is None else weights
    least = np.linalg.eigvalsh(kernel)[0]
    solutions = []
    for program in programs:
        matrix, shift = kernel, 0.0
        if program.radius:
            shift = max(program.shift, -least * (1 + 1e-6))
            program = replace(program, shift=shift)
        elif program.nominal and least < -1e-10:
            shift = -least
            matrix = kernel + shift * np.eye(len(kernel))
        problem = Problem(program, matrix, labels, program.C * weights, shift + least)
        answer = solve_in_cvxpy(problem)
        if answer is None:
            raise SolverError("cvxpy failed")
        beta, bound = answer.beta, problem.lower_bound(answer)
        objective = problem.evaluate(beta)[0]
        if not objective - bound <= 1e-5 * objective:
            raise SolverError(f"the duality gap stayed open: {objective} against {bound}")
        if problem.evaluate(0 * beta)[0] <= objective * (1 + 1e-7):
            beta = np.zeros_like(beta)
        beta = np.where(np.abs(beta) < 1e-6 * np.abs(beta).max(), 0, beta)
        objective, intercept = problem.evaluate(beta)
        solutions.append(
            Solution(KernelModel(beta, intercept), objective, 1 - bound / objective, shift)
        )
    return solutions
