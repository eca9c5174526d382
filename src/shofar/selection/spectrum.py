"""The low levels of H(s), its gap, and the run times that the gap implies (Eqs. 4 to 12)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.interpolate import CubicSpline
from scipy.sparse.linalg import LinearOperator, eigsh

from shofar.selection.hamiltonian import (
    GAP_QUBITS,
    check_qubits,
    flip_sum,
    ground_space,
    qubit_count,
)

MOST_LEVELS = 32
_DENSE_STATES = 128
_SPARE_LEVELS = 2
_ITERATIONS = 500
# On real data the narrowest gap lies very near s = 1.
_FIRST_GRID = np.concatenate([np.linspace(0, 0.8, 5), 1 - np.logspace(-1, -4, 7), [1]])
_NARROWEST_INTERVAL = 1e-9


@dataclass(frozen=True)
class GapProfile:
    """The gap g(s) from the ground level to the first level that ends outside the ground space.

    `norm` is ‖H_p - H₀‖, and `delay` is ∫ds/g² from 0 to each of `s`.

    `s`, `gap` and `delay` have the shape (points,). The `minimum` lies at s = `location`.

    >>> profile = gap_profile(np.array([0.0, 2.0]))
    >>> round(profile.global_time, 2), round(profile.local_time, 2)
    (1.21, 0.95)
    """

    s: np.ndarray
    gap: np.ndarray
    delay: np.ndarray
    minimum: float
    location: float
    norm: float

    @property
    def global_time(self) -> float:
        """‖H_p - H₀‖ / g_min² (Eq. 8)."""
        return self.norm / self.minimum**2

    @property
    def local_time(self) -> float:
        """‖H_p - H₀‖ ∫ds/g² (Eq. 11)."""
        return self.norm * float(self.delay[-1])

    def local_schedule(self, elapsed: np.ndarray) -> np.ndarray:
        """Roland and Cerf's schedule, ds/dt ∝ g(s)², at these shares of the run time.

        The values of s have the shape of `elapsed`.

        >>> profile = gap_profile(np.array([0.0, 2.0]))
        >>> profile.local_schedule(np.array([0, 0.5, 1])).round(2).tolist()
        [0.0, 0.5, 1.0]
        """
        return np.interp(elapsed, self.delay / self.delay[-1], self.s)


class LowLevels:
    """The `count` lowest levels of H(s), when called with s.

    Davidson's method divides residuals by the diagonal, so it is quickest near s = 1, where the
    levels crowd and Lanczos stalls. Each call starts from the last call's states. `residual` is
    relative to the spread of the levels, and a level's error goes as its square.

    `energies` has the shape (2ⁿ,), and the levels (count,).

    >>> levels = LowLevels(np.array([0.0, 3.0, 1.0, 2.0]), count=2)
    >>> levels(1).tolist(), round(float(levels(0)[0]), 6)
    ([0.0, 1.0], -2.0)
    """

    def __init__(self, energies: np.ndarray, count: int, residual: float = 1e-5) -> None:
        check_qubits(qubit_count(energies), GAP_QUBITS, "The spectrum")
        if count > MOST_LEVELS:
            raise ValueError(f"The spectrum is limited to {MOST_LEVELS} levels, but needs {count}.")
        self.energies, self.count, self.residual = energies, count, residual
        if len(energies) <= _DENSE_STATES:
            self._flips = flip_sum(np.eye(len(energies)))
            return
        lowest = np.argsort(energies, kind="stable")[: count + _SPARE_LEVELS]
        # The noise reaches levels of every symmetry.
        self._guesses = np.random.default_rng(0).normal(0, 1e-4, (len(lowest), len(energies)))
        self._guesses[np.arange(len(lowest)), lowest] = 1
        self._states = np.ones((1, len(energies)))
        self._bits = np.arange(len(energies)) >> np.arange(qubit_count(energies))[:, None] & 1

    def __call__(self, s: float) -> np.ndarray:
        if s == 1:
            return np.sort(self.energies)[: self.count]
        diagonal = s * self.energies
        if len(diagonal) <= _DENSE_STATES:
            return np.linalg.eigvalsh(np.diag(diagonal) - (1 - s) * self._flips)[: self.count]
        return self._davidson(diagonal, 1 - s)

    def _davidson(self, diagonal: np.ndarray, field: float) -> np.ndarray:
        block, wanted = len(self._guesses), slice(self.count)
        room = 8 * block + len(self._bits)
        basis, images = np.empty((2, room, len(diagonal)))
        projected = np.zeros((room, room))
        # At small s the n single excitations nearly tie, so all are needed to tell the lowest.
        fresh, used = np.vstack([self._states, self._bits * self._states[0], self._guesses]), 0
        for _ in range(_ITERATIONS):
            fresh = _orthonormal(fresh, basis[:used])
            new, used = slice(used, used + len(fresh)), used + len(fresh)
            basis[new], images[new] = fresh, diagonal * fresh - field * flip_sum(fresh)
            projected[new, :used] = images[new] @ basis[:used].T
            levels, mixes = np.linalg.eigh(projected[:used, :used])
            mixes = mixes.T[: 2 * block]
            states = mixes[:block] @ basis[:used]
            residuals = mixes[:block] @ images[:used] - levels[:block, None] * states
            allowed = max(self.residual * (levels[block - 1] - levels[0]), 1e-12)
            if np.linalg.norm(residuals[wanted], axis=1).max() <= allowed:
                self._states = states
                return levels[wanted]
            fresh = residuals / (np.abs(diagonal - levels[:block, None]) + field / 10)
            if used + block > room:
                kept = len(mixes)
                basis[:kept], images[:kept] = mixes @ basis[:used], mixes @ images[:used]
                projected[:kept, :kept], used = np.diag(levels[:kept]), kept
        raise RuntimeError(f"The levels at s = {1 - field:g} did not converge.")


def _orthonormal(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Orthonormal rows that span what `vectors` add to `basis`."""
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    # The second pass removes the first one's round-off.
    for _ in range(2):
        vectors = vectors - (vectors @ basis.T) @ basis
        weights, mixes = np.linalg.eigh(vectors @ vectors.T)
        independent = weights > 1e-13
        vectors = (mixes[:, independent] / np.sqrt(weights[independent])).T @ vectors
    return vectors


def driving_norm(energies: np.ndarray) -> float:
    """‖dH/ds‖ = ‖E + Σσˣ‖.

    `energies` has the shape (2ⁿ,).

    >>> round(driving_norm(np.zeros(8)), 6)
    3.0
    """
    size = len(energies)
    operator = LinearOperator((size, size), lambda v: energies * v + flip_sum(v), dtype=float)
    start = np.random.default_rng(0).random(size)
    return float(abs(eigsh(operator, 1, v0=start, return_eigenvectors=False)[0]))


def gap_profile(energies: np.ndarray, tolerance: float = 1e-6) -> GapProfile:
    """Trace the gap over s, to a relative `tolerance`.

    At an avoided crossing g² is a parabola, however sharp g is. So intervals are halved until a
    spline of g² predicts their midpoints.

    `energies` has the shape (2ⁿ,). One qubit with energies 0 and 2 has g = 2√(s² + (1 - s)²):

    >>> profile = gap_profile(np.array([0.0, 2.0]))
    >>> round(profile.minimum, 4), round(profile.location, 4)
    (1.4142, 0.5)
    """
    ties = int(ground_space(energies).sum())
    if ties == len(energies):
        raise ValueError("All energies are equal, so there is no gap.")
    levels = LowLevels(energies, ties + 1, residual=min(tolerance**0.5 / 100, 1e-3))
    squares: dict[float, float] = {}

    def squared_gap(s: float) -> float:
        squares[s] = float(np.ptp(levels(s))) ** 2
        return squares[s]

    def spline() -> CubicSpline:
        return CubicSpline(*zip(*sorted(squares.items()), strict=True))

    for s in _FIRST_GRID:
        squared_gap(s)
    intervals = list(pairwise(_FIRST_GRID))
    while intervals:
        guess, coarse, intervals = spline(), intervals, []
        for low, high in coarse:
            middle = (low + high) / 2
            error = abs(guess(middle) / squared_gap(middle) - 1)
            if error > tolerance and high - low > _NARROWEST_INTERVAL:
                intervals += [(low, middle), (middle, high)]

    curve = spline()
    turns = np.append(curve.derivative().roots(extrapolate=False), [0, 1])
    location = float(turns[np.nanargmin(curve(turns))])
    minimum = float(np.ptp(levels(location)))
    if abs(curve(location) / minimum**2 - 1) > max(10 * tolerance, 1e-4):
        raise RuntimeError(f"The gap near s = {location:g} could not be resolved.")
    # Points crowd in on the minimum, where 1/g² peaks.
    near = location + np.outer([-1, 1], np.geomspace(_NARROWEST_INTERVAL, 1, 1000)).ravel()
    s = np.unique(np.clip(np.append(near, np.linspace(0, 1, 1001)), 0, 1).round(12))
    gap = np.sqrt(np.maximum(curve(s), minimum**2))
    delay = cumulative_simpson(gap**-2, x=s, initial=0)
    return GapProfile(s, gap, delay, minimum, location, driving_norm(energies))
