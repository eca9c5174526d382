"""What measuring a kernel entry returns: the one model behind sampling, bounds and training."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
    readout : for each wire that is read, the chances that 0 reads as 1 and that 1 reads as 0. A
        shot then has a `value` between 0 and 1, whose mean is free of those errors.

    Examples
    --------
    >>> noise = NoiseModel("swap")
    >>> noise.sigma(100), float(noise.probability(0.5))
    (0.1, 0.75)
    """

    circuit: str = "gates"
    depolarizing: float = 0.0
    qubits: int = 1
    slope: float = 1.0
    extra_sigma: float = 0.0
    offset: float = 0.0
    readout: Any = None

    def __post_init__(self) -> None:
        if self.circuit not in CIRCUIT_FACTORS:
            raise ValueError(f"circuit must be 'gates' or 'swap', not {self.circuit!r}")
        if not 0 <= self.depolarizing < 1:
            raise ValueError(f"depolarizing must be in [0, 1), not {self.depolarizing!r}")
        if not self.slope > 0:
            raise ValueError(f"slope must be positive, not {self.slope!r}")
        if self.readout is not None:
            errors, wires = np.array(self.readout, float), self.wires_read
            if errors.shape != (wires, 2) or not ((errors >= 0) & (errors < 0.5)).all():
                raise ValueError(
                    f"readout must hold two chances below ½ for each of {wires} wires that are "
                    f"read, not {self.readout!r}"
                )
            object.__setattr__(self, "readout", tuple(map(tuple, errors.tolist())))

    @property
    def wires_read(self) -> int:
        return self.qubits if self.circuit == "gates" else 1

    @property
    def factor(self) -> float:
        """The circuit factor c (Definition 7), amplified to c/q by a correction of slope q.

        Readout mitigation multiplies it by the range of a corrected shot.
        """
        return CIRCUIT_FACTORS[self.circuit] * self._mitigation[1] / self.slope

    @cached_property
    def _mitigation(self) -> tuple[float, float, np.ndarray]:
        """The least corrected shot, their range, and what each wire's 1 multiplies the most by.

        A corrected shot is the all-zeros row of the inverse of the wires' confusion matrices.
        """
        raised, lowered = np.array(self.readout or [(0.0, 0.0)]).T
        ratios = -lowered / (1 - lowered)
        most = float(np.prod((1 - lowered) / (1 - raised - lowered)))
        return most * ratios.min(), most * (1 - ratios.min()), ratios

    @property
    def extremes(self) -> np.ndarray:
        """The bits of an outcome whose value is 1, and of one whose value is 0."""
        ratios = self._mitigation[2]
        return np.outer([0, 1], np.arange(len(ratios)) == ratios.argmin()).astype(np.uint8)

    def value(self, bits: np.ndarray) -> np.ndarray:
        """What each outcome counts as: without mitigation, 1 for all zeros and otherwise 0."""
        if self.readout is None:
            return np.asarray(~bits.any(axis=1), dtype=float)
        least, span, ratios = self._mitigation
        return ((least + span) * np.where(bits, ratios, 1).prod(axis=1) - least) / span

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
        """A shot's mean value, or its chance of success, where the estimate's mean is `overlap`."""
        raw = np.clip(self.slope * np.asarray(overlap) + self.offset, 0.0, 1.0)
        least, span, _ = self._mitigation
        return ((raw if self.circuit == "gates" else (1 + raw) / 2) - least) / span

    def estimate(self, frequency: ArrayLike) -> np.ndarray:
        """The overlap that a share of successful shots stands for."""
        least, span, _ = self._mitigation
        frequency = least + span * np.asarray(frequency)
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
