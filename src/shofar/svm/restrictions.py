"""Ways to make a program smaller: merging its rows, and confining β to a subspace."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, qr, solve_triangular
from scipy.linalg.lapack import dpstrf

from shofar.svm.convexity import shifted, shifted_cholesky
from shofar.svm.instance import Instance

NEGLIGIBLE_DIRECTION = 1e-12


class MergedRows:
    """Training rows in groups, each replaced by its mean row at its total cost.

    A group's members share a label. The merged hinge loss never exceeds theirs, and equals it
    if they are all on one side of the margin.
    """

    def __init__(self, instance: Instance, keys: np.ndarray) -> None:
        _, first, self.groups = np.unique(keys, return_index=True, return_inverse=True)
        self.labels = instance.labels[first]
        self.costs = np.bincount(self.groups, instance.costs)
        self.shares = instance.costs / self.costs[self.groups]

    def mean(self, matrix: np.ndarray) -> np.ndarray:
        """The mean of `matrix`'s rows in each group."""
        members = np.arange(len(self.groups))
        if np.array_equal(self.groups, members):
            return matrix
        return sparse.csr_array((self.shares, (self.groups, members))) @ matrix

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each group's value divided among its members: the transpose of `mean`."""
        return values[self.groups] * self.shares


class Restriction(NamedTuple):
    """β = expand(z), where the groups score `features @ z` and the penalty is ½ zᵀ`quadratic`z."""

    features: np.ndarray
    quadratic: np.ndarray
    expand: Callable[[np.ndarray], np.ndarray]


def on_columns(instance: Instance, rows: MergedRows, columns: np.ndarray) -> Restriction:
    """β is zero outside `columns`, which are in order."""
    kernel, program = instance.kernel, instance.program
    block = kernel if len(columns) == len(kernel) else kernel.take(columns, axis=0).T
    if program.linear:
        quadratic = np.zeros((len(columns), len(columns)))
    else:
        quadratic = shifted(block[columns], program.shift)
    return Restriction(rows.mean(block), quadratic, lambda z: np.bincount(columns, z, len(kernel)))


def on_basis(instance: Instance, rows: MergedRows, basis: np.ndarray) -> Restriction:
    """β lies in the span of orthonormal columns, so that ‖β‖₂ = ‖z‖₂."""
    scores = instance.kernel @ basis
    quadratic = shifted(basis.T @ scores, instance.program.shift)
    return Restriction(rows.mean(scores), quadratic, lambda z: basis @ z)


def on_rows(instance: Instance, rows: MergedRows) -> Restriction:
    """β combines the groups themselves, as the nominal optimum yα does."""
    gram = rows.mean(rows.mean(instance.kernel).T)
    return Restriction(gram, gram, rows.spread)


def whitened(restriction: Restriction) -> Restriction:
    """The same nominal program with the penalty ½‖z‖², free of the kernel's null space."""
    factor, pivots, rank, _ = dpstrf(restriction.quadratic, lower=True)
    factor, kept, size = factor[:rank, :rank], pivots[:rank] - 1, len(pivots)
    features = solve_triangular(factor, restriction.features[:, kept].T, lower=True).T

    def expand(z: np.ndarray) -> np.ndarray:
        coefficients = solve_triangular(factor, z, lower=True, trans="T")
        return restriction.expand(np.bincount(kept, coefficients, size))

    return Restriction(features, np.eye(rank), expand)


def leading_basis(kernel: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Roughly the leading eigenvectors. If fewer than `columns`, they span the kernel's range."""
    basis, triangle, _ = qr(kernel[columns].T, mode="economic", pivoting=True)
    sizes = np.abs(triangle.diagonal())
    return _orthonormal(kernel @ basis[:, sizes >= NEGLIGIBLE_DIRECTION * sizes[0]])


def stationary_basis(instance: Instance, rows: MergedRows, ridge: float) -> np.ndarray:
    """A basis for every β = (K + τI)⁻¹K yα that the groups' α can give, where τ is `ridge`.

    The L2 optimum has this form, with τ = σ + ρΣα/‖β‖₂. An error in τ costs only its square.
    """
    factor = shifted_cholesky(instance.kernel, ridge)
    images = rows.mean(instance.kernel).T
    return _orthonormal(cho_solve((factor, True), images, check_finite=False))


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    return qr(columns, mode="economic", overwrite_a=True, check_finite=False)[0]
