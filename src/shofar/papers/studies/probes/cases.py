"""One split of a dataset under one kernel, and the exact nominal SVM that it is judged by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from shofar.datasets.real import load_public, numbered
from shofar.datasets.split import Split, split_points
from shofar.kernels.fidelity import FidelityKernel
from shofar.streams import stream

_COSTS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


@dataclass(frozen=True)
class Case:
    """The nominal SVM's `C` is cross-validated on the training rows, unless it is given."""

    dataset: str
    seed: int
    split: Split
    kernel: FidelityKernel
    C: float | None = None

    def stream(self, *identity: str | int) -> np.random.Generator:
        return stream(self.seed, "probes", self.dataset, str(self.kernel.embedding), *identity)

    @cached_property
    def train_matrix(self) -> np.ndarray:
        return self.kernel.exact(self.split.train_x)

    @cached_property
    def test_matrix(self) -> np.ndarray:
        return self.kernel.exact(self.split.test_x, self.split.train_x)

    @cached_property
    def nominal(self) -> SVC:
        svm = SVC(kernel="precomputed", C=self.C or 1)
        if self.C:
            return svm.fit(self.train_matrix, self.split.train_y)
        folds = StratifiedKFold(5)
        search = GridSearchCV(svm, {"C": _COSTS}, cv=folds)
        return search.fit(self.train_matrix, self.split.train_y).best_estimator_

    @cached_property
    def columns(self) -> dict[str, Any]:
        """What every row of this case's results carries."""
        return {
            "dataset": self.dataset,
            "embedding": self.kernel.embedding,
            "seed": self.seed,
            "nominal_accuracy": self.nominal.score(self.test_matrix, self.split.test_y),
        }


def real_case(
    name: str, embedding: str, seed: int, train: int, test: int, qubits: int, scale: float
) -> Case:
    """Two classes, on at most `qubits` whitened principal components and `test` test rows."""
    points, classes = numbered(*load_public(name))
    split = split_points(
        points,
        np.where(classes == np.bincount(classes).argmax(), -1, 1),
        seed,
        train=train,
        test=min(test, len(points) - train),
        standardise="train",
        components=min(qubits, points.shape[1]),
        scale=scale,
    )
    return Case(name, seed, split, FidelityKernel(embedding))
