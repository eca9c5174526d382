"""The paper's model exactly as printed (Eqs. 14 to 25). It does not select k features."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shofar.selection.evolution import evolve
from shofar.selection.hamiltonian import flip_sum
from shofar.selection.scores import Scores


@dataclass(frozen=True)
class PrintedModel:
    """Fields b and upper-triangular couplings J. A set bit is a spin up, and a chosen feature."""

    fields: np.ndarray
    couplings: np.ndarray

    @classmethod
    def normalised(cls, scores: Scores) -> Self:
        """The matrix of Eqs. 17 to 19, scaled to sum to 1 (Eq. 16)."""
        couplings = np.triu(scores.redundancy, 1)
        total = scores.relevance.sum() + couplings.sum()
        return cls(scores.relevance / total, couplings / total)

    @classmethod
    def uniform(cls, qubits: int, value: float) -> Self:
        return cls(np.full(qubits, value), np.triu(np.full((qubits, qubits), value), 1))

    @property
    def bits(self) -> np.ndarray:
        """One row for each basis state, and one column for each feature."""
        qubits = len(self.fields)
        return np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1

    @property
    def driver(self) -> np.ndarray:
        """H₀ = +Σσˣ (Eq. 22)."""
        return flip_sum(np.eye(2 ** len(self.fields)))

    @property
    def start(self) -> np.ndarray:
        """The equal superposition (Eq. 23)."""
        return np.full(2 ** len(self.fields), 2 ** (-len(self.fields) / 2))

    def _information(self, variables: np.ndarray) -> np.ndarray:
        return variables @ self.fields + (variables @ self.couplings * variables).sum(axis=1)

    def objective(self, k: int, alpha: float = 1.0) -> np.ndarray:
        """What Eq. 14 maximises, for each set."""
        return self._information(self.bits) + alpha * (self.bits.sum(axis=1) - k) ** 2

    def energies(self, k: int, alpha: float = 1.0) -> np.ndarray:
        """The diagonal of H_p (Eq. 21)."""
        spins = 2 * self.bits - 1
        return alpha * ((spins - k) ** 2).sum(axis=1) - self._information(spins)

    def levels(self, k: int, s: float = 1.0, alpha: float = 1.0) -> np.ndarray:
        """The eigenvalues of H(s) (Eq. 2), rising."""
        return np.linalg.eigvalsh((1 - s) * self.driver + s * np.diag(self.energies(k, alpha)))

    def table_gap(self, k: int, s: float = 1.0, alpha: float = 1.0) -> float:
        """What the paper's table calls g_min: the second-highest level minus the highest."""
        second, highest = self.levels(k, s, alpha)[-2:]
        return float(second - highest)

    def state(self, k: int, s: float = 1.0) -> np.ndarray:
        """Eq. 24 at α = 1: the exponential of the integral of H, with no time ordering."""
        integral = (s - s**2 / 2) * self.driver + s**2 / 2 * np.diag(self.energies(k))
        phases, vectors = np.linalg.eigh(integral)
        return vectors @ (np.exp(-1j * phases) * (self.start @ vectors))

    def final(self, k: int, time: float, **options: Any) -> np.ndarray:
        """The distribution after a time-ordered run. `options` go to `evolve`."""
        # This H(s) is minus the library's for -H_p, and H and -H give equal probabilities.
        return evolve(-self.energies(k), time, **options)

    def survival(self, k: int, s: float) -> float:
        """Eq. 25, which the paper calls the probability of success."""
        return float(abs(self.start @ self.state(k, s)) ** 2)
