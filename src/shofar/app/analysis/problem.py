"""One split of the rows, made ready for classifiers. The held-out side shapes nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shofar.app.analysis.budget import training_rows
from shofar.app.analysis.encoding import Feature, encode, fit_features
from shofar.app.analysis.rows import Rows
from shofar.app.analysis.settings import Settings
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel
from shofar.selection.selector import IsingSelector
from shofar.streams import stream


class LookupKernel(FidelityKernel):
    """A user's measured matrix as a kernel, whose points are its row numbers."""

    def __init__(self, matrix: np.ndarray, circuit: str) -> None:
        super().__init__(circuit=circuit)
        self.matrix = matrix

    def entries(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return self.matrix[np.ix_(X[:, 0].astype(int), Y[:, 0].astype(int))]

    def _exact(self, X: np.ndarray, Y: np.ndarray | None, noise: NoiseModel) -> np.ndarray:
        # Simulated shots need means that are overlaps, which a SWAP estimate may not be.
        return self.entries(X, X if Y is None else Y).clip(0, 1)


@dataclass(frozen=True)
class Problem:
    """`known` rows fit the preprocessing, a sample of them trains, and `held` rows score.

    With `gram`, a measured matrix, each row's only feature is its number in that matrix.
    """

    known: Rows
    held: Rows
    settings: Settings
    imbalanced: bool
    gram: np.ndarray | None = None

    @cached_property
    def train(self) -> Rows:
        most = training_rows(self.settings, len(self.known.counts))
        return self.known.sample(most, stream(self.settings.seed, "train"), level=self.imbalanced)

    @cached_property
    def selector(self) -> IsingSelector:
        settings = self.settings
        selector = IsingSelector(
            max_k=settings.qubits, include=list(settings.include), random_state=settings.seed
        )
        return selector.fit(self.known.features, self.known.labels)

    @cached_property
    def features(self) -> list[Feature]:
        chosen = self.known.features.loc[:, self.selector.get_support()]
        return fit_features(chosen, self.known.labels)

    @cached_property
    def train_points(self) -> np.ndarray:
        return self._points(self.train.features)

    @cached_property
    def held_points(self) -> np.ndarray:
        return self._points(self.held.features)

    @property
    def class_weight(self) -> str | None:
        return "balanced" if self.imbalanced else None

    def kernel(self, scale: float) -> FidelityKernel:
        if self.gram is not None:
            return LookupKernel(self.gram, self.settings.circuit)
        return FidelityKernel(self.settings.embedding, scale, self.settings.circuit)

    def training_matrix(self, kernel: FidelityKernel) -> np.ndarray:
        """As the user gave it, exact, or estimated on the kernel's device or by simulation."""
        if isinstance(kernel, LookupKernel):
            return kernel.entries(self.train_points, self.train_points)
        rng = stream(self.settings.seed, "matrix")
        return kernel(self.train_points, shots=self.settings.train_shots, random_state=rng)

    def _points(self, table: pd.DataFrame) -> np.ndarray:
        return encode(self.features, table) if self.gram is None else table.to_numpy(float)
