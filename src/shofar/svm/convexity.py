"""Keeping a program convex on an estimated kernel matrix, which may be indefinite."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import LinAlgError, cholesky, eigvalsh

from shofar.svm.instance import Instance
from shofar.svm.program import Program

# A raised shift clears the least eigenvalue by this share, so that the optimum is unique.
HEADROOM = 1e-6
# Eigenvalues of a semidefinite matrix come out above minus this, times the trace.
ROUND_OFF = 1e-13


class TrainingSet:
    """A kernel matrix with its labels and weights, on which programs are posed."""

    def __init__(self, kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        self.kernel, self.labels, self.weights = kernel, labels, weights
        self.round_off = ROUND_OFF * abs(kernel.trace())

    @cached_property
    def deficit(self) -> float:
        """How far the least eigenvalue is below zero, or 0 if that is only round-off."""
        try:
            shifted_cholesky(self.kernel, self.round_off)
        except LinAlgError:
            return max(0.0, -float(eigvalsh(self.kernel, subset_by_index=[0, 0])[0]))
        return 0.0

    def pose(self, program: Program) -> tuple[Instance, float]:
        """The convex instance to solve, and the diagonal shift in it."""
        kernel, shift = self.kernel, 0.0
        if program.radius:
            shift = max(program.shift, self.deficit * (1 + HEADROOM) + 2 * self.round_off)
            curvature = shift - self.deficit - self.round_off
            program = replace(program, shift=shift)
        else:
            curvature = 0.0
            if program.nominal and self.deficit:
                kernel, shift = shifted(kernel, self.deficit), self.deficit
        return Instance(program, kernel, self.labels, program.C * self.weights, curvature), shift


def shifted(matrix: np.ndarray, shift: float) -> np.ndarray:
    """matrix + shift·I."""
    result = matrix.copy()
    result.flat[:: len(matrix) + 1] += shift
    return result


def shifted_cholesky(matrix: np.ndarray, shift: float) -> np.ndarray:
    """The lower Cholesky factor of matrix + shift·I."""
    return cholesky(shifted(matrix, shift).T, lower=True, overwrite_a=True, check_finite=False)
