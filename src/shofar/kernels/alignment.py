"""Train a kernel's scales and weights, by its alignment with the labels."""

from collections.abc import Callable, Collection
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import type_of_target

from shofar.checks import check_count
from shofar.kernels.base import Seed
from shofar.kernels.embeddings import resolve
from shofar.kernels.fidelity import FidelityKernel, check_kernel
from shofar.simulator.gradients import Differentiated
from shofar.simulator.states import NormError

_FIRST_TURN = 0.25  # radians


def alignment(matrix: ArrayLike, y: ArrayLike, centered: bool = True) -> float:
    """The cosine between a kernel matrix (rows, rows) and the ideal one for targets y (rows,).

    The ideal entry is yᵢyⱼ for a continuous y. For c classes it is 1 within a class, and else
    −1/(c − 1). `centered` first removes both matrices' row and column means, as an intercept does.

    >>> round(alignment([[1, 1, 0], [1, 1, 0], [0, 0, 1]], ["a", "a", "b"]), 6)
    1.0
    """
    entries, targets = check_X_y(matrix, y)
    if entries.shape[1] != len(targets):
        raise ValueError(f"the kernel matrix must be square, not {entries.shape}")
    return _cosine(entries, _ideal(targets, centered), centered)[0]


def align(
    kernel: FidelityKernel,
    X: ArrayLike,
    y: ArrayLike,
    *,
    train: Collection[str] = ("scale", "weights"),
    centered: bool = True,
    steps: int = 100,
    rows: int = 1000,
    random_state: Seed = 0,
) -> FidelityKernel:
    """A copy of `kernel` whose `scale` and `weights` maximise its `alignment` on X and y.

    L-BFGS climbs from the kernel's own values, with exact gradients from the simulator. It spends
    no shots, and the copy keeps the device.

    Parameters
    ----------
    kernel : FidelityKernel
    X, y : arrays of shape (rows, features) and (rows,)
        Training rows only, as the result is fitted to them. y is classes or continuous.
    train : "scale", "weights" or both
        The scale becomes one for each feature. Weights are trained if the kernel has any.
    centered : bool, default=True
    steps : int, default=100
        The most L-BFGS steps.
    rows : int, default=1000
        A longer table is sampled down to this, with `random_state`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 3))
    >>> trained = align(FidelityKernel("angle", scale=0.5), X, X[:, 1] > 0)
    >>> trained.scale > 0.5
    array([False,  True, False])
    """
    X, y = sample_rows(X, y, rows, random_state)
    ideal, parameters = _ideal(y, centered), Parameters(kernel, X, train)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        circuit = parameters.circuit(values)
        overlaps = [states @ states.conj().T for states in circuit.states]
        factors = [overlap.real**2 + overlap.imag**2 for overlap in overlaps]
        value, slopes = _cosine(_product(factors), ideal, centered)
        cotangents = [
            (2 * _product([slopes, *factors[:r], *factors[r + 1 :]]) * overlaps[r]) @ states
            for r, states in enumerate(circuit.states)
        ]
        return -value, -parameters.gradient(circuit.gradient(cotangents))

    return parameters.kernel(parameters.minimize(loss, steps))


class Parameters:
    """What is trained of a kernel, as one vector: the features' scales, then the weights."""

    def __init__(self, kernel: FidelityKernel, X: np.ndarray, train: Collection[str]) -> None:
        check_kernel(kernel)
        names = {train} if isinstance(train, str) else set(train)
        if not names <= {"scale", "weights"}:
            raise ValueError(f"train must hold 'scale', 'weights' or both, not {train!r}")
        self._kernel, self._X = kernel, X
        self._scale = kernel.scaled(np.ones((1, X.shape[1])))[0]
        self._scales = X.shape[1] if "scale" in names else 0
        weights = np.array([] if kernel.weights is None else kernel.weights, dtype=float)
        self._shape = weights.shape
        trained = weights.ravel() if "weights" in names else np.empty(0)
        self.start = np.append(self._scale[: self._scales], trained)
        if not self.start.size:
            raise ValueError("there is nothing to train: the kernel has no weights")
        # About how far a unit of each parameter turns a qubit.
        spread = X.std(axis=0)[: self._scales]
        self.radians = np.append(np.where(spread > 1e-12, spread, 1), np.ones(len(trained)))

    def kernel(self, values: np.ndarray) -> FidelityKernel:
        trained: dict[str, Any] = {"scale": values[: self._scales]} if self._scales else {}
        if len(values) > self._scales:
            trained["weights"] = values[self._scales :].reshape(self._shape)
        return clone(self._kernel).set_params(**trained)

    def circuit(self, values: np.ndarray) -> Differentiated:
        """The embedding at every row, whose inputs are the scaled features and trained weights."""
        kernel, features = self._kernel, self._X.shape[1]
        scale, weights = np.split(values, [self._scales])

        def weighted(inputs: Any, wires: Any) -> None:
            own = np.reshape(inputs[features:], self._shape)
            resolve(kernel.embedding, own)(inputs[:features], wires)

        circuit = weighted if len(weights) else kernel.preparation()
        points = self._X * (scale if self._scales else self._scale)
        inputs = np.hstack([points, np.tile(weights, (len(points), 1))])
        qubits, fixed = kernel.noise(features).qubits, features - self._scales
        return Differentiated(circuit, inputs, qubits, kernel.memory_gb, fixed)

    def gradient(self, by_input: np.ndarray) -> np.ndarray:
        by_feature, by_weight = np.split(by_input, [self._scales], axis=1)
        return np.append(
            (by_feature * self._X[:, : self._scales]).sum(axis=0), by_weight.sum(axis=0)
        )

    def minimize(self, loss: Callable, steps: int) -> np.ndarray:
        # L-BFGS opens with a step of length 1, which must not leap to a far-off optimum.
        unit = _FIRST_TURN / self.radians

        seen: list[float] = []

        def in_units(position: np.ndarray) -> tuple[float, np.ndarray]:
            try:
                with np.errstate(invalid="ignore"):
                    value, gradient = loss(position * unit)
            except NormError:
                if not seen:
                    raise
                # The step left the circuit's domain, as of an arccos. A worse loss shortens it.
                return seen[0], np.zeros_like(position)
            seen.append(value)
            return value, gradient * unit

        bounds = [(0 if index < self._scales else None, None) for index in range(len(unit))]
        options = {"maxiter": check_count("steps", steps), "ftol": 1e-6, "gtol": 1e-7}
        return (
            unit * minimize(in_units, self.start / unit, jac=True, bounds=bounds, options=options).x
        )


def sample_rows(X: Any, y: Any, rows: int, random_state: Seed) -> tuple[np.ndarray, np.ndarray]:
    """At most `rows` checked rows, spread evenly over the sorted targets."""
    X, y = check_X_y(X, y, dtype=float)
    if len(X) <= check_count("rows", rows, least=2):
        return X, y
    shuffled = np.random.default_rng(random_state).permutation(len(X))
    by_target = shuffled[np.argsort(y[shuffled], kind="stable")]
    kept = np.sort(by_target[np.linspace(0, len(X) - 1, int(rows)).round().astype(int)])
    return X[kept], y[kept]


def _ideal(y: np.ndarray, centered: bool) -> np.ndarray:
    """The ideal matrix, with norm 1."""
    values, codes = np.unique(y, return_inverse=True)
    if len(values) < 2:
        raise ValueError("y has one value only, so there is nothing to align with")
    numeric = y.dtype.kind in "fiu" and len(values) > max(2, min(20, len(y) / 2))
    if numeric or type_of_target(values[:20]) == "continuous":
        ideal = np.outer(y, y).astype(float)
    else:
        ideal = np.where(codes[:, None] == codes, 1, -1 / (len(values) - 1))
    ideal = _center(ideal) if centered else ideal
    return ideal / np.linalg.norm(ideal)


def _center(matrix: np.ndarray) -> np.ndarray:
    matrix = matrix - matrix.mean(axis=0)
    matrix -= matrix.mean(axis=1, keepdims=True)
    return matrix


def _cosine(matrix: np.ndarray, ideal: np.ndarray, centered: bool) -> tuple[float, np.ndarray]:
    """The alignment, and its slope in each entry. A constant matrix has none."""
    matrix = _center(matrix) if centered else matrix
    if (norm := np.linalg.norm(matrix)) < 1e-12 * len(matrix):
        return 0.0, np.zeros_like(ideal)
    value = np.vdot(matrix, ideal) / norm
    return float(value), (ideal - value / norm * matrix) / norm


def _product(matrices: list[np.ndarray]) -> np.ndarray:
    return reduce(np.multiply, matrices)
