"""What measuring a kernel entry returns: the one model behind sampling, bounds and training."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

CIRCUIT_FACTORS = {"gates": 1, "swap": 2}


@dataclass(frozen=True)
class NoiseModel:
    """Shot noise of one overlap circuit, on states that may be depolarized.

    Parameters
    ----------
    circuit : "gates" (Eq. 21) or "swap" (Eq. 24).
    depolarizing : λ of Eq. 115, applied to both states.
    qubits : width of a state. Only depolarizing depends on it.
    slope : q, if estimates are divided by it for mitigation or calibration.
    extra_sigma : sub-Gaussian norm of any other unbiased noise (Eq. 73).
    offset : what that correction subtracts first. Raw estimates have the mean
        `slope * overlap + offset`, and the methods take and give corrected overlaps.
    """

    circuit: str = "gates"
    depolarizing: float = 0.0
    qubits: int = 1
    slope: float = 1.0
    extra_sigma: float = 0.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        if self.circuit not in CIRCUIT_FACTORS:
            raise ValueError(f"circuit must be 'gates' or 'swap', not {self.circuit!r}")
        if not 0 <= self.depolarizing < 1:
            raise ValueError(f"depolarizing must be in [0, 1), not {self.depolarizing!r}")
        if not self.slope > 0:
            raise ValueError(f"slope must be positive, not {self.slope!r}")

    @property
    def factor(self) -> float:
        """The circuit factor c (Definition 7), amplified to c/q by a correction of slope q."""
        return CIRCUIT_FACTORS[self.circuit] / self.slope

    @property
    def kept(self) -> float:
        """The chance that neither state is depolarized."""
        return (1 - self.depolarizing) ** 2

    def sigma(self, shots: float) -> float:
        """σ₀, the sub-Gaussian norm of one entry's estimate (Eqs. 26 and 73)."""
        return math.sqrt(self.factor**2 / (4 * shots) + self.extra_sigma**2)

    def deviation(self, shots: float, delta: float) -> float:
        """Δ = σ₀κ(δ): an estimate errs by more, in one direction, with chance ≤ δ (Eq. 54)."""
        return self.sigma(shots) * math.sqrt(2 * math.log(1 / delta))

    def depolarize(self, fidelity: ArrayLike) -> np.ndarray:
        """Tr(ρρ′) once both pure states have passed through Eq. 115's channel."""
        return self.kept * np.asarray(fidelity) + (1 - self.kept) * 0.5**self.qubits

    def probability(self, overlap: ArrayLike) -> np.ndarray:
        """The chance that one shot succeeds, where the estimate's mean is `overlap`."""
        raw = np.clip(self.slope * np.asarray(overlap) + self.offset, 0.0, 1.0)
        return raw if self.circuit == "gates" else (1 + raw) / 2

    def estimate(self, frequency: ArrayLike) -> np.ndarray:
        """The overlap that a share of successful shots stands for."""
        frequency = np.asarray(frequency)
        raw = frequency if self.circuit == "gates" else 2 * frequency - 1
        return (raw - self.offset) / self.slope

    def outcome_weights(self, beta: np.ndarray, intercept: float) -> tuple[np.ndarray, float]:
        """(w, b₀) such that β·K + b = w·p + b₀ in success probabilities p."""
        return self.factor * beta, intercept + float(self.estimate(0.0)) * beta.sum()

    def sample(self, overlap: ArrayLike, shots: int, rng: np.random.Generator) -> np.ndarray:
        """An independent estimate of each entry."""
        return self.estimate(rng.binomial(shots, self.probability(overlap)) / shots)

    def sample_symmetric(
        self, overlap: np.ndarray, shots: int, rng: np.random.Generator
    ) -> np.ndarray:
        """An estimated training matrix: each pair, the diagonal too, is drawn once and mirrored."""
        rows, columns = np.triu_indices(len(overlap))
        matrix = np.empty(overlap.shape)
        matrix[rows, columns] = matrix[columns, rows] = self.sample(
            overlap[rows, columns], shots, rng
        )
        return matrix
