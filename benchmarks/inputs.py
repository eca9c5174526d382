"""Seeded inputs of any size. Each function imports only what it needs, for the cold runs."""

import numpy as np

TRAIN_SHOTS = 41_470
MATRICES = ("rank 9", "rank 13", "full rank", "estimated")


def points(rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    """Normal features, and labels of ±1 that depend on the first three, with some overlap."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    score = X[:, 0] + X[:, 1] * X[:, :3][:, -1] + 0.3 * rng.normal(size=rows)
    return X, np.where(score > 0, 1, -1)


def training_set(matrix: str, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """One of `MATRICES` or "near identity", and its labels."""
    from sklearn.datasets import make_moons

    from shofar.datasets.synthetic import circles
    from shofar.kernels.gram import fidelities
    from shofar.kernels.noise import NoiseModel

    if matrix == "full rank":
        X, labels = points(rows, 8)
        return fidelities("iqp", 0.4 * X), labels
    if matrix == "near identity":
        X, labels = points(rows, 10)
        return fidelities("iqp", X), labels
    if matrix == "rank 13":
        X, classes = make_moons(rows, noise=0.2, random_state=0)
        return fidelities("iqp", X), 2 * classes - 1
    X, labels = circles(rows, seed=0)
    kernel = fidelities("angle", X / X.std(axis=0))
    if matrix == "estimated":
        kernel = NoiseModel().sample_symmetric(kernel, TRAIN_SHOTS, np.random.default_rng(0))
    return kernel, labels


def table(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """A table with informative, redundant and useless columns, and its classes."""
    from sklearn.datasets import make_classification

    return make_classification(rows, columns, n_informative=20, n_redundant=20, random_state=0)


def quantile_codes(X: np.ndarray) -> np.ndarray:
    """Each column in five bins of equal size."""
    edges = np.quantile(X, [0.2, 0.4, 0.6, 0.8], axis=0)
    return (edges[:, None] < X).sum(axis=0, dtype=np.uint8)
