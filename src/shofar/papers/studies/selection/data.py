"""The tables that the selection studies use: bundled with scikit-learn, or generated."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn import datasets

from shofar.streams import stream

Table = tuple[np.ndarray, np.ndarray]


def mixtures(features: int, informative: int, redundant: int, rows: int, seed: int) -> Table:
    """Guyon's generator: informative columns, linear mixtures of them, and noise."""
    state = int(stream(seed, "selection", "mixtures", features).integers(2**31))
    return datasets.make_classification(
        rows, features, n_informative=informative, n_redundant=redundant, random_state=state
    )


def copies(features: int, factors: int, noise: int, rows: int, seed: int) -> Table:
    """Noisy copies of hidden factors, then pure noise. A weighted sum of factors sets the label."""
    rng = stream(seed, "selection", "copies", features)
    hidden = rng.normal(size=(rows, factors))
    points = rng.normal(size=(rows, features))
    copied = features - noise
    points[:, :copied] *= rng.uniform(0.3, 1, copied)
    points[:, :copied] += hidden[:, np.arange(copied) % factors]
    return points, (hidden @ np.linspace(1, 0.5, factors) > 0).astype(int)


def _bundled(name: str, seed: int) -> Table:
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def _diabetes(seed: int) -> Table:
    """Whether the disease progressed more than the median patient's."""
    points, progression = _bundled("diabetes", seed)
    return points, (progression > np.median(progression)).astype(int)


# Each maps a seed to points and labels. Only generated tables depend on it.
TABLES: dict[str, Callable[[int], Table]] = {
    "breast_cancer": partial(_bundled, "breast_cancer"),
    "wine": partial(_bundled, "wine"),
    "digits": partial(_bundled, "digits"),
    "diabetes": _diabetes,
    "independent_40": partial(mixtures, 40, 8, 0, 600),
    "mixtures_50": partial(mixtures, 50, 6, 20, 600),
    "mixtures_100": partial(mixtures, 100, 10, 30, 1000),
    "mixtures_500": partial(mixtures, 500, 40, 160, 1000),
    "copies_50": partial(copies, 50, 6, 20, 600),
    "copies_200": partial(copies, 200, 15, 50, 1000),
    "copies_500": partial(copies, 500, 30, 0, 500),
}
