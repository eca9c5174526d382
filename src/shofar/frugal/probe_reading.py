"""What probes read at the training rows: exact moments, or estimates from counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from shofar.devices.circuits import Histograms
from shofar.frugal.controls import read_echoes
from shofar.frugal.probe_rules import feature_pairs
from shofar.frugal.probe_weights import Moments
from shofar.kernels.cost import Cost
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.outcomes import outcome_features
from shofar.kernels.probes import OverlapProbe, Probe

_HELD_NUMBERS = 2**22
# Rows pool their shots in groups of this many, which keeps the time linear.
_POOLED_ROWS = 300
# The Gaussian processes to choose from: how fast correlation falls over the mean squared distance,
# and the variances of the smooth and the rough part, in units of the shot noise's.
_DECAYS = (0.15, 0.6, 2.4)
_SMOOTH, _ROUGH = np.r_[0, 2.0 ** np.arange(-5, 14)], np.r_[0.1, 4.0 ** np.arange(-1, 8)]


@dataclass
class Reader:
    """Gives probes' moments at some rows: from counts if shots are named, and else exactly.

    Attributes
    ----------
    spent : what it has paid so far.
    echo : a point, and what `read_echoes` gave for it, once a device has measured those.
    """

    kernel: FidelityKernel
    qubits: int
    rng: np.random.Generator | None = None
    spent: Cost = field(default_factory=Cost)
    echo: tuple[np.ndarray, np.ndarray] | None = None

    def __call__(
        self,
        X: np.ndarray,
        probes: Sequence[Probe],
        shots: np.ndarray | None = None,
        pool: bool = False,
        echo_shots: int = 0,
    ) -> list[Moments]:
        places: np.ndarray | slice = slice(None)
        pairs, size = feature_pairs(self.qubits), max(256, _HELD_NUMBERS >> self.qubits)
        if shots is not None:
            # Rows that differ only in their targets are paid for once.
            X, places = np.unique(X, axis=0, return_inverse=True)
        if shots is not None and self.kernel.backend is not None:
            # A device holds no states, and each part is a job.
            size = max(_HELD_NUMBERS // int(shots.sum()), 256)
        elif shots is not None:
            size = max(size // len(probes), 256)
        means = np.empty((len(probes), len(X), self.qubits + len(pairs) + 1))
        covariances = np.zeros((len(probes), means.shape[2], means.shape[2]))
        for first in range(0, len(X), size):
            part = slice(first, first + size)
            if shots is None:
                outcomes = self.kernel.outcomes(X[part], probes)
                found = [outcomes.moments(probe, pairs) for probe in range(len(probes))]
            else:
                found = self._measure(X[part], probes, shots, 0 if first else echo_shots)
            for probe, (mean, covariance) in enumerate(found):
                means[probe, part] = mean
                covariances[probe] += covariance * (len(mean) / len(X))
        doubts = np.zeros(len(probes))
        if shots is not None and pool:
            noise = (covariances.diagonal(axis1=1, axis2=2) / shots[:, None]).ravel()
            for rows in np.array_split(np.arange(len(X)), -(-len(X) // _POOLED_ROWS)):
                together, left = pooled(
                    self.kernel.scaled(X[rows]), np.hstack([*means[:, rows]]), noise
                )
                means[:, rows] = np.hsplit(together, len(probes))
                doubts += left.reshape(len(probes), -1).mean(axis=1) / shots * len(rows) / len(X)
        return list(map(Moments, means[:, places], covariances, doubts))

    def require(self, X: np.ndarray, shots: int) -> None:
        """Refuse now if the device cannot run the embedding, or its budget cannot pay `shots`."""
        if self.kernel.backend is not None:
            with self.kernel.probe_meter(X[:1], [OverlapProbe(X[0])], training=True) as meter:
                meter.require(shots)

    def _measure(
        self, X: np.ndarray, probes: Sequence[Probe], shots: np.ndarray, echo_shots: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        kinds, rows = np.indices((len(probes), len(X))).reshape(2, -1)
        requests, point = np.stack([rows, kinds, shots[kinds]]), X.mean(axis=0)
        points, every = np.vstack([X, point]), [*probes, OverlapProbe(point)]
        with self.kernel.probe_meter(points, every, self.rng, training=True) as meter:
            if echo_shots:
                echoes = meter.controls(len(X), len(probes)).echoes(echo_shots)
                requests = np.hstack([requests, echoes])
            counts = meter.histograms(*requests)
            self.spent += meter.spent
        if echo_shots and self.kernel.backend is not None:
            self.echo = point, read_echoes(counts, len(rows))
        return [
            counted_moments(counts, range(first, first + len(X)), feature_pairs(self.qubits))
            for first in range(0, len(rows), len(X))
        ]


def counted_moments(
    counts: Histograms, circuits: range, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Unbiased means and covariance from some `circuits`: one probe at each row."""
    shots = counts.shots[circuits]
    if not shots.any():
        raise RuntimeError("the device returned no shots for one of the probes")
    width = counts.bits.shape[1] + len(pairs) + 1
    totals, squares = np.zeros((len(circuits), width)), np.zeros((width, width))
    start, stop = counts.starts[[circuits.start, circuits.stop]]
    for first in range(start, stop, size := _HELD_NUMBERS // width):
        part = slice(first, min(first + size, stop))
        features, times = outcome_features(counts.bits[part], pairs), counts.counts[part]
        places = counts.circuit[part] - circuits.start, np.arange(len(times))
        totals += csr_array((times, places), shape=(len(circuits), len(times))) @ features
        features *= np.sqrt(times)[:, None]
        squares += features.T @ features
    means = totals / np.maximum(shots, 1)[:, None]
    covariance = (squares - totals.T @ means) / max(1, shots.sum() - np.count_nonzero(shots))
    means[shots == 0] = means[shots > 0].mean(axis=0)
    return means, covariance


def pooled(X: np.ndarray, means: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Measured `means` (rows, F), with variances `noise` (F,), drawn towards those of nearby rows.

    Each feature gets the posterior mean under the Gaussian process that makes its measurements
    likeliest. One that is not smooth in X keeps its own values, and no label is looked at.
    The second result, of shape (F,), is the share of the noise's variance that is left.
    """
    distances = cdist(X, X, "sqeuclidean")
    if not distances.any():
        return means, np.ones(len(noise))
    centre, unit = means.mean(axis=0), np.sqrt(noise.clip(min=0) + 1e-12)
    result, left, least = np.empty_like(means), np.empty(len(noise)), np.full(len(noise), np.inf)
    smooth, rough = (grid.reshape(-1, 1) for grid in np.meshgrid(_SMOOTH, _ROUGH))
    for decay in _DECAYS:
        gram = np.exp(-decay * distances / distances.mean())
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        values, vectors = np.linalg.eigh(gram / gram.diagonal().mean())
        parts = vectors.T @ ((means - centre) / unit)
        variances = smooth * values.clip(min=0) + rough + 1
        surprise = np.log(variances).sum(axis=1, keepdims=True) + (1 / variances) @ parts**2
        kept, better = 1 - 1 / variances[surprise.argmin(axis=0)].T, surprise.min(axis=0) < least
        result[:, better] = vectors @ (kept * parts)[:, better]
        left[better] = kept.mean(axis=0)[better]
        least = np.minimum(least, surprise.min(axis=0))
    return centre + unit * result, left
