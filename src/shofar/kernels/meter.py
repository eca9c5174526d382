"""Fresh shots on chosen kernel entries: what an adaptive prediction sees of the kernel."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shofar.kernels.noise import NoiseModel


class Meter(Protocol):
    def counts(self, rows: np.ndarray, columns: np.ndarray, shots: np.ndarray) -> np.ndarray:
        """The successes among `shots[i]` fresh shots on the entry (`rows[i]`, `columns[i]`)."""

    def require(self, shots: int) -> None:
        """Refuse now if the budget could not pay for `shots` more."""


@dataclass(frozen=True)
class SimulatedMeter:
    """Binomial draws around known overlaps, distributed as the circuits' counts are."""

    overlaps: np.ndarray
    noise: NoiseModel
    rng: np.random.Generator

    def counts(self, rows: np.ndarray, columns: np.ndarray, shots: np.ndarray) -> np.ndarray:
        return self.rng.binomial(shots, self.noise.probability(self.overlaps[rows, columns]))

    def require(self, shots: int) -> None:
        """Simulated shots are free."""
