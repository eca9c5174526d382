"""The fidelity kernel."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_array

from shofar.checks import check_count, check_positive
from shofar.kernels.backend import Backend, as_backend
from shofar.kernels.bias import BiasReport, check_bias
from shofar.kernels.cost import Cost, matrix_cost
from shofar.kernels.device import DeviceMeter
from shofar.kernels.embeddings import Embedding, resolve
from shofar.kernels.gram import fidelities
from shofar.kernels.meter import Meter, SimulatedMeter
from shofar.kernels.noise import NoiseModel
from shofar.simulator.states import MEMORY_GB, require_matrix_memory

Seed = int | np.random.Generator | np.random.RandomState | None

_MEASURED_ENTRY_BYTES = 100  # with the indices and counts that go with it


class FidelityKernel(BaseEstimator):
    """K(x, y) = |⟨φ(x)|φ(y)⟩|²: exact, simulated with shots, or measured on a device.

    Parameters
    ----------
    embedding : str or function, default="iqp"
        "angle", "iqp", names joined by "+" (the left one is applied first), a PennyLane function
        `f(x, wires)` of one point, or its path as "package.module:function".
    scale : float, default=1.0
        Multiplies the inputs. Nothing else is done to them.
    circuit : {"gates", "swap"}, default="gates"
        The circuit that estimates an entry (Eqs. 21 and 24).
    depolarizing : float, default=0.0
        λ of Eq. 115, applied to both states. The exact kernel is then the infinite-shot mean.
    device : PennyLane device, its name, or a `Backend`, optional
        Runs every call that has shots. Without one, shots are binomial draws.
    qubits : int, optional
        One for each feature by default. On more, a named embedding repeats the features.
    calibration : (slope, offset), optional
        The device's response, from `check_bias`. Estimates are corrected for it, which amplifies
        their noise by 1/slope. Without a device, that amplified noise is simulated.
    memory_gb : float, default=4.0
        The most memory for the states, and for the matrix. A larger job is refused at once.

    Examples
    --------
    >>> kernel = FidelityKernel("angle")
    >>> X = [[0.0, 0.0], [np.pi / 2, 0.0]]
    >>> kernel(X).round(3)
    array([[1. , 0.5],
           [0.5, 1. ]])
    >>> kernel(X, shots=400, random_state=0).shape
    (2, 2)
    """

    def __init__(
        self,
        embedding: Embedding = "iqp",
        scale: float = 1.0,
        circuit: str = "gates",
        depolarizing: float = 0.0,
        device: Any = None,
        *,
        qubits: int | None = None,
        calibration: tuple[float, float] | None = None,
        memory_gb: float = MEMORY_GB,
    ) -> None:
        self.embedding = embedding
        self.scale = scale
        self.circuit = circuit
        self.depolarizing = depolarizing
        self.device = device
        self.qubits = qubits
        self.calibration = calibration
        self.memory_gb = memory_gb

    def __call__(
        self,
        X: ArrayLike,
        Y: ArrayLike | None = None,
        shots: int | None = None,
        random_state: Seed = None,
    ) -> np.ndarray:
        """The matrix K(X, Y): exact without `shots`, else estimated from that many for each entry.

        Without Y, each pair is estimated once and mirrored, and the diagonal is estimated too.
        `random_state` seeds simulated shots; a device has its own seed.
        """
        X, Y = _check_points(X, Y)
        noise = self.noise(X.shape[1])
        if shots is None:
            return self._exact(X, Y, noise)
        shots = check_count("shots", shots)
        if self.device is not None:
            return self._measure(X, Y, shots, noise)
        sample = noise.sample_symmetric if Y is None else noise.sample
        return sample(self._exact(X, Y, noise), shots, np.random.default_rng(random_state))

    @property
    def backend(self) -> Backend | None:
        """The device with its running total and kept counts."""
        return None if self.device is None else as_backend(self.device)

    def noise(self, n_features: int) -> NoiseModel:
        """The noise of this kernel's estimates, on points with that many features."""
        qubits = n_features if self.qubits is None else check_count("qubits", self.qubits)
        slope, offset = (1.0, 0.0) if self.calibration is None else self.calibration
        return NoiseModel(self.circuit, self.depolarizing, qubits, slope=slope, offset=offset)

    def cost(self, rows: int, columns: int | None = None, *, shots: int) -> Cost:
        """What estimating a matrix of that shape takes; without `columns`, a training matrix."""
        backend, shots = self.backend, check_count("shots", shots)
        limits = {"batch": backend.batch, "circuit_shots": backend.circuit_shots} if backend else {}
        return matrix_cost(rows, columns, shots=shots, **limits)

    @contextmanager
    def meter(self, X: ArrayLike, Y: ArrayLike, random_state: Seed = None) -> Iterator[Meter]:
        """Measure entries of K(X, Y) one round at a time. No shot is served twice in the block."""
        X, Y = _check_points(X, Y)
        noise = self.noise(X.shape[1])
        if (backend := self.backend) is None:
            yield SimulatedMeter(
                self._exact(X, Y, noise), noise, np.random.default_rng(random_state)
            )
            return
        circuit = resolve(self.embedding)
        with backend.transaction() as call:
            yield DeviceMeter(backend, call, circuit, noise, self._scaled(X), self._scaled(Y))

    def transaction(self) -> AbstractContextManager:
        """The backend's `transaction`, if there is a device."""
        return nullcontext() if (backend := self.backend) is None else backend.transaction()

    def check_bias(self, X: ArrayLike, shots: int = 1000, random_state: Seed = None) -> BiasReport:
        """Measure all pairs of X, without any calibration, and compare with the exact kernel."""
        plain = clone(self).set_params(calibration=None)
        exact = plain(X)
        with self.transaction():
            return check_bias(plain(X, None, shots, random_state), exact, shots, self.circuit)

    def __sklearn_clone__(self) -> Self:
        # A copied device would repeat its seed and escape its tracker.
        return type(self)(**self.get_params(deep=False))

    def __deepcopy__(self, memo: dict) -> Self:
        return self.__sklearn_clone__()

    def __getstate__(self) -> dict[str, Any]:
        # A device must have its Backend before it is pickled, for workers to share that.
        return {**super().__getstate__(), "device": self.backend}

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return X * check_positive("scale", self.scale)

    def _exact(self, X: np.ndarray, Y: np.ndarray | None, noise: NoiseModel) -> np.ndarray:
        Y = None if Y is None else self._scaled(Y)
        matrix = fidelities(self.embedding, self._scaled(X), Y, noise.qubits, self.memory_gb)
        return noise.depolarize(matrix) if noise.depolarizing else matrix

    def _measure(
        self, X: np.ndarray, Y: np.ndarray | None, shots: int, noise: NoiseModel
    ) -> np.ndarray:
        other = X if Y is None else Y
        require_matrix_memory(len(X), len(other), self.memory_gb, _MEASURED_ENTRY_BYTES)
        matrix = np.empty((len(X), len(other)))
        rows, columns = np.triu_indices(len(X)) if Y is None else np.indices(matrix.shape)
        rows, columns = rows.ravel(), columns.ravel()
        with self.meter(X, other) as meter:
            counts = meter.counts(rows, columns, np.full(len(rows), shots))
        matrix[rows, columns] = noise.estimate(counts / shots)
        if Y is None:
            matrix[columns, rows] = matrix[rows, columns]
        if self.calibration is not None:
            # The line does not hold for a point against itself, whose overlap is known anyway.
            _, point = np.unique(np.concatenate([X, other]), axis=0, return_inverse=True)
            matrix[point[: len(X), None] == point[len(X) :]] = noise.depolarize(1.0)
        return matrix


def _check_points(X: Any, Y: Any) -> tuple[np.ndarray, Any]:
    X = check_array(X, dtype=float, input_name="X")
    if Y is not None:
        Y = check_array(Y, dtype=float, input_name="Y")
        if X.shape[1] != Y.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features, but Y has {Y.shape[1]}")
    return X, Y
