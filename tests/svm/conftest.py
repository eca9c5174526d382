import numpy as np
import pytest

from shofar.kernels.noise import NoiseModel


@pytest.fixture
def make_data():
    """A kernel of rank 3^features (the angle embedding's closed form) with noisy labels."""

    def make(rows, features=2, seed=0, *, positive_share=0.5, label_noise=0.0, train_shots=None):
        rng = np.random.default_rng(seed)
        points = rng.normal(size=(rows, features))
        score = points[:, 0] + points[:, -1] ** 2 + label_noise * rng.normal(size=rows)
        labels = np.where(score > np.quantile(score, 1 - positive_share), 1, -1)
        kernel = np.prod(np.cos((points[:, None] - points) / 2) ** 2, axis=2)
        if train_shots:
            kernel = NoiseModel().sample_symmetric(kernel, train_shots, rng)
        return kernel, labels

    return make
