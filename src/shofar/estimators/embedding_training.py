"""Train an embedding for the fewest shots that a `ProbeClassifier` takes at a given accuracy."""

import warnings
from collections.abc import Collection, Iterator
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.multiclass import check_classification_targets

from shofar.estimators.probe import ProbeClassifier
from shofar.kernels.alignment import Parameters, sample_rows
from shofar.kernels.base import Seed
from shofar.kernels.fidelity import FidelityKernel
from shofar.notes import note
from shofar.simulator.measuring import bloch_cotangents, bloch_vectors

# The shots that each candidate is trained for, and how firmly it is held to its start. The hold
# stops useless features from being wound up until they fit the training rows' noise.
_CANDIDATES = ((256, 2), (64, 6), (16, 6), (4, 6))
_RIDGE = 0.1
_STEPS = 20
_FOLDS = 3
_SLACK = 0.015


class AccuracyWarning(UserWarning):
    """No embedding reached the accuracy that was asked for."""


def train_for_shots(
    kernel: FidelityKernel,
    X: ArrayLike,
    y: ArrayLike,
    accuracy: float | None = None,
    *,
    train: Collection[str] = ("scale", "weights"),
    rows: int = 1000,
    random_state: Seed = 0,
) -> FidelityKernel:
    """A copy of `kernel` on which a `ProbeClassifier` reaches `accuracy` in the fewest shots.

    Exact gradients train four candidates, each for a classifier that reads single qubits with a
    fixed number of shots. Three-fold cross-validation gives their accuracies and the untrained
    kernel's, and the cheapest that is accurate enough wins. It spends no shots on the device.

    Parameters
    ----------
    kernel, train, rows, random_state
        As for `align`.
    X, y : arrays of shape (rows, features) and (rows,)
        Training rows and their classes.
    accuracy : float, optional
        The least held-out accuracy. By default it is 1.5 points below the untrained kernel's,
        which allows for the noise of cross-validation. If none reaches it, the most accurate
        candidate is returned with an `AccuracyWarning`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(90, 3))
    >>> trained = train_for_shots(FidelityKernel("angle", scale=0.3), X, X[:, 1] > 0, 0.9)
    >>> int(trained.scale.argmax())
    1
    """
    if accuracy is not None and not (isinstance(accuracy, Real) and 0 < float(accuracy) <= 1):
        raise ValueError(f"accuracy must be a share in (0, 1], not {accuracy!r}")
    rng = np.random.default_rng(random_state)
    points, labels = sample_rows(X, y, rows, rng)
    check_classification_targets(labels)
    seed = int(rng.integers(2**31))

    def trials(seen: np.ndarray, asked: np.ndarray) -> Iterator[tuple[FidelityKernel, Any]]:
        parameters = Parameters(kernel, points[seen], train)
        trained = (_train(parameters, labels[seen], *candidate) for candidate in _CANDIDATES)
        for candidate in [clone(kernel), *trained]:
            model = ProbeClassifier(clone(candidate).set_params(device=None), random_state=seed)
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                measured = model.fit(points[seen], labels[seen]).measure(points[asked])
            yield candidate, measured

    reached = np.zeros(1 + len(_CANDIDATES))
    for seen, held in StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(
        points, labels
    ):
        right = [np.sum(measured["label"] == labels[held]) for _, measured in trials(seen, held)]
        reached += np.array(right) / len(labels)
    wanted = reached[0] - _SLACK if accuracy is None else accuracy
    if reached.max() < wanted - 1e-12:
        note(
            f"no embedding reached a held-out accuracy of {wanted:.1%}; this one has "
            f"{reached.max():.1%}",
            AccuracyWarning,
        )
    # A fit on all rows may choose a far dearer model than the folds did, so its own shots count.
    every = np.arange(len(labels))
    passed = compress(trials(every, every), reached >= min(wanted, reached.max()) - 1e-12)
    return min(passed, key=lambda trial: trial[1]["shots"].sum())[0]


def _train(parameters: Parameters, labels: np.ndarray, shots: int, hold: float) -> FidelityKernel:
    readout = _Readout(labels, shots)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        circuit = parameters.circuit(values)
        parts = [bloch_vectors(states) for states in circuit.states]
        value, slopes = readout.fit(np.concatenate(parts, axis=1))
        by_register = np.split(slopes, np.cumsum([part.shape[1] for part in parts])[:-1], axis=1)
        by_input = circuit.gradient(list(map(bloch_cotangents, circuit.states, by_register)))
        move = values - parameters.start
        pull = hold / len(labels) * parameters.radians**2 * move
        return value + pull @ move, parameters.gradient(by_input) + 2 * pull

    return parameters.kernel(parameters.minimize(loss, _STEPS))


class _Readout:
    """Logistic regression on Bloch vectors, which pays for the variance of `shots` readings."""

    def __init__(self, labels: np.ndarray, shots: int) -> None:
        self._targets, self._shots = labels[:, None] == np.unique(labels), shots
        self._last: np.ndarray | None = None

    def fit(self, vectors: np.ndarray) -> tuple[float, np.ndarray]:
        """The least loss on `vectors` (rows, qubits, 3), and its slope in each of them."""
        (rows, qubits, _), classes = vectors.shape, self._targets.shape[1]
        design = np.column_stack([vectors.reshape(rows, -1), np.ones(rows)])
        covariances = np.eye(3) - np.einsum("mqa,mqb->qab", vectors, vectors) / rows
        penalty = covariances / self._shots + _RIDGE / rows * np.eye(3)

        def terms(position: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
            logs = log_softmax(design @ position.reshape(-1, classes), axis=1)
            weights = position[:-classes].reshape(qubits, 3, classes)
            return weights, -logs[self._targets].mean(), (np.exp(logs) - self._targets) / rows

        def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
            weights, loss, misses = terms(position)
            gradient, pull = (design.T @ misses).ravel(), penalty @ weights
            gradient[:-classes] += 2 * pull.ravel()
            return loss + np.vdot(weights, pull), gradient

        start = np.zeros(design.shape[1] * classes) if self._last is None else self._last
        best = minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-8)
        self._last = best.x
        # At the optimum, the weights' own response to a change of the vectors gains nothing.
        weights, _, misses = terms(best.x)
        readings = np.einsum("mqa,qac->mqc", vectors, weights)
        pulls = misses[:, None] - 2 * readings / (self._shots * rows)
        return best.fun, np.einsum("mqc,qac->mqa", pulls, weights)
