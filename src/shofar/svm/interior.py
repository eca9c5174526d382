"""One dense primal-dual interior-point method (Mehrotra's) for every program."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dpotrf, dpotrs, dtpqrt

from shofar.svm.cones import Kinks, L1Cone, L2Cone, Term
from shofar.svm.instance import constant_objective
from shofar.svm.program import Program

MAX_ITERATIONS = 100
FULL_ACCURACY = 1e-10
BOUNDARY_SHARE = 0.99
# Shares of its diagonal added to Newton's matrix, in turn, until round-off lets it be factored.
DAMPINGS = (1e-16, 1e-14, 1e-12)
# A Cholesky pivot below this share of its diagonal entry has lost most of its digits.
CANCELLATION = 1e-11
QR_BLOCK = 16
# In the last steps a margin yields this much to the largest α, which keeps them well conditioned.
FINAL_GIVE = 1e-7
# Few qubits give a kernel of a rank below this, which a program of many columns can exploit.
LOW_RANK = 24


class Optimum(NamedTuple):
    coefficients: np.ndarray
    intercept: float
    alpha: np.ndarray


def minimize(
    program: Program,
    features: np.ndarray,
    quadratic: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    tolerance: float = FULL_ACCURACY,
) -> list[Optimum]:
    """Solve `program` for coefficients z, with scores `features @ z` and penalty ½ zᵀ`quadratic`z.

    It stops at a relative gap of `tolerance`, or where round-off ends its progress, so the
    caller has to certify the result. The last in the list is an interior point. At full
    accuracy it follows one on the optimal face, where what should be zero is zero: that one is
    sharper, unless the program is degenerate.
    """
    iterate = _Iterate(program, features, quadratic, labels, costs)
    constant = constant_objective(labels, costs)
    for _ in range(MAX_ITERATIONS):
        gap, objective = iterate.gap(), iterate.objective()
        # A rough answer that is no better than β = 0 says nothing about where to look next.
        if gap <= objective * (tolerance if objective < constant else FULL_ACCURACY):
            break
        if not iterate.factorize():
            break
        predicted = iterate.gap(iterate.plan(0.0))
        share = max((predicted / gap) ** 3, 1e-6)
        iterate.advance(iterate.plan(share * gap / iterate.degree))
    if gap > objective * FULL_ACCURACY or not iterate.factorize(FINAL_GIVE):
        return [iterate.optimum()]
    # Long steps on an ill-conditioned system leave round-off in α, and short ones take it out.
    for _ in range(2):
        iterate.advance(iterate.plan(None))
    interior = iterate.optimum()
    iterate.plan(0.0)
    iterate.advance(1.0)
    return [iterate.optimum(), interior]


class _Iterate:
    """The unknowns (b, t, z), where t bounds ‖z‖, with the hinge losses and the norm's cone."""

    def __init__(
        self,
        program: Program,
        features: np.ndarray,
        quadratic: np.ndarray,
        labels: np.ndarray,
        costs: np.ndarray,
    ) -> None:
        rows, size = features.shape
        self.program, self.quadratic, self.costs = program, quadratic, costs
        self.margins = np.column_stack([np.ones(rows), -program.radius * labels, features])
        self.margins *= labels[:, None]
        self.unknowns, self.linear = np.zeros((2, size + 2))
        self.linear[1] = program.linear
        self.cone = None
        if not program.nominal:
            self.unknowns[1] = size if program.linear else 1 / program.radius
            price = max(1, costs.mean()) if program.linear else program.radius * costs.sum() / 2
            self.cone = (L1Cone if program.norm == "l1" else L2Cone)(size, self.unknowns[1], price)
        self.hinge = Kinks(self.margins @ self.unknowns - 1, costs, clearance=1.0)
        self.terms: list[Term] = [self.hinge, self.cone] if self.cone else [self.hinge]
        self.degree = sum(term.degree for term in self.terms)
        self.gradient = self.linear.copy()
        # Newton's matrix is rootᵀroot + quadratic + a diagonal. The last row of root is the
        # cone's, or without a cone holds t at zero.
        self.thin = _thin_factors(self.margins)
        self.root = np.zeros(((len(self.thin[1]) if self.thin else rows) + 1, size + 2))
        self.root[-1, 1] = 1
        self.factor = np.zeros((size + 2, size + 2), order="F")

    def optimum(self) -> Optimum:
        return Optimum(self.unknowns[2:].copy(), self.unknowns[0], self.hinge.multiplier[0].copy())

    def gap(self, length: float = 0.0) -> float:
        return sum(term.complementarity(length) for term in self.terms)

    def objective(self) -> float:
        return self.costs @ self.hinge.point[1] + self.unknowns @ (self.gradient + self.linear) / 2

    def factorize(self, least_give: float = 0.0) -> bool:
        """Form and factor Newton's matrix, and say whether round-off allowed it."""
        if not all(term.is_interior() for term in self.terms):
            return False
        stiffness = self.hinge.linearize(least_give / self.hinge.multiplier[0].max())
        if self.thin:
            left, right = self.thin
            self.root[:-1] = np.linalg.qr(left * np.sqrt(stiffness)[:, None], mode="r") @ right
        else:
            np.multiply(self.margins, np.sqrt(stiffness)[:, None], out=self.root[:-1])
        extra = np.zeros_like(self.unknowns)
        if self.cone:
            extra[1:], self.root[-1, 1:] = self.cone.linearize()
        for damping in DAMPINGS:
            matrix = dsyrk(1.0, self.root.T, c=self.factor, lower=True, overwrite_c=True)
            matrix[2:, 2:] += self.quadratic.T
            diagonal = np.einsum("ii->i", matrix)
            diagonal += extra + damping * diagonal
            least_pivots = CANCELLATION * diagonal
            self.factor, failed = dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
            if self.program.linear and (
                failed or (self.factor.diagonal() ** 2 < least_pivots).any()
            ):
                # With no penalty to steady it, a flat direction needs QR's extra digits.
                block = min(QR_BLOCK, len(extra))
                triangle = dtpqrt(0, block, np.diag(np.sqrt(extra)), self.root)[0]
                self.factor, failed = np.asfortranarray(triangle.T), False
            if not failed:
                return bool(np.isfinite(self.factor[-1, -1]))
        return False

    def plan(self, target: float | None) -> float:
        """Work out Newton's step towards `target`, and the share of it that is safe to take."""
        force = self.hinge.aim(target) @ self.margins - self.gradient
        if self.cone:
            force[1:] += self.cone.aim(target)
        self.move = dpotrs(self.factor, force, lower=True)[0]
        crowding = self.hinge.follow(self.margins @ self.move)
        if self.cone:
            crowding = max(crowding, self.cone.follow(self.move[1:]))
        return 1 / max(1, crowding / BOUNDARY_SHARE)

    def advance(self, length: float) -> None:
        self.unknowns += length * self.move
        self.gradient[2:] = self.quadratic @ self.unknowns[2:]
        for term in self.terms:
            term.advance(length)


def _thin_factors(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Two factors whose product is `matrix` but for round-off, if it is large and of low rank."""
    if min(matrix.shape) < 4 * LOW_RANK:
        return None
    mixtures = matrix @ np.random.default_rng(0).normal(size=(matrix.shape[1], LOW_RANK))
    basis, triangle = np.linalg.qr(mixtures)
    sizes = np.abs(triangle.diagonal())
    if (rank := np.count_nonzero(sizes > 1e-13 * sizes[0])) == LOW_RANK:
        return None
    return basis[:, :rank], basis[:, :rank].T @ matrix
