"""The projected kernel, which compares points by each qubit's own state."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import rbf_kernel

from shofar.checks import check_count, check_positive
from shofar.devices.executor import Limits
from shofar.kernels.base import QuantumKernel, Seed, check_points
from shofar.kernels.cost import Cost, request_cost
from shofar.kernels.embeddings import Embedding
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.probes import LocalProbe
from shofar.simulator.measuring import bloch_vectors
from shofar.simulator.registers import TRUNCATION
from shofar.simulator.states import MEMORY_GB, require_matrix_memory

_STREAMED_AMPLITUDES = 2**16


class ProjectedKernel(QuantumKernel):
    """K(x, y) = exp(−γ Σₖ ‖ρₖ(x) − ρₖ(y)‖²), with ρₖ the state of qubit k and Frobenius's norm.

    It is measured with three circuits for each point, and none for a pair: every qubit along X,
    along Y and along Z. A measured matrix is positive semidefinite, with ones on its diagonal.

    Parameters
    ----------
    embedding, scale, device, qubits, weights, random_state, memory_gb, truncation
        As for `FidelityKernel`. `truncation` bounds the error of each Bloch vector's entries.
    gamma : float, default=1.0
        γ. sQUlearn's `gamma` is half of it.
    shots : int, optional
        The shots of each circuit, for calls that name none. A point is then measured only once,
        however often it is asked about.

    Examples
    --------
    >>> kernel = ProjectedKernel("angle", gamma=0.5)
    >>> X = [[0.0, 0.0], [np.pi / 2, 0.0]]
    >>> kernel(X).round(3)
    array([[1.   , 0.607],
           [0.607, 1.   ]])
    >>> print(kernel.cost(200, shots=100))
    60,000 shots, 600 circuits, 2 submissions
    """

    def __init__(
        self,
        embedding: Embedding = "iqp",
        scale: ArrayLike = 1.0,
        gamma: float = 1.0,
        device: Any = None,
        *,
        qubits: int | None = None,
        weights: ArrayLike | None = None,
        shots: int | None = None,
        random_state: Seed = None,
        memory_gb: float = MEMORY_GB,
        truncation: float = TRUNCATION,
    ) -> None:
        self.embedding = embedding
        self.scale = scale
        self.gamma = gamma
        self.device = device
        self.qubits = qubits
        self.weights = weights
        self.shots = shots
        self.random_state = random_state
        self.memory_gb = memory_gb
        self.truncation = truncation

    def exact(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """K(X, Y) from the simulator, whatever the kernel's shots and device."""
        points, rows = self._points(X, Y)
        return self._compare(self._simulate(points), rows)

    def estimate(
        self,
        X: ArrayLike,
        Y: ArrayLike | None,
        shots: int,
        random_state: Seed = None,
        *,
        training: bool = False,
    ) -> tuple[np.ndarray, Cost]:
        """K(X, Y) from `shots` of each distinct point's three circuits, and what was paid.

        For `training`, points that were measured for training before are not measured again.
        """
        points, rows = self._points(X, Y)
        vectors, cost = self._measure(points, shots, random_state, training)
        return self._compare(vectors, rows), cost

    def bloch_vectors(
        self, X: ArrayLike, shots: int | None = None, random_state: Seed = None
    ) -> np.ndarray:
        """Each qubit's ⟨X⟩, ⟨Y⟩ and ⟨Z⟩, of shape (rows, qubits, 3), with shots as in a call.

        K is the RBF kernel of these features, with a `gamma` of γ/2.

        >>> ProjectedKernel("angle").bloch_vectors([[np.pi / 2]]).round(3) + 0
        array([[[ 0., -1.,  0.]]])
        """
        X, _ = check_points(X)
        if (count := self._shots(shots)) is None:
            return self._simulate(X)
        return self._measure(X, count, self._stream(random_state), training=shots is None)[0]

    def cost(self, rows: int, columns: int | None = None, *, shots: int) -> Cost:
        """What estimating a matrix of that shape takes, if all its points are distinct and new."""
        circuits = np.full(3 * (rows + (columns or 0)), check_count("shots", shots))
        return request_cost(circuits, self.backend.limits if self.backend else Limits())

    def _points(self, X: Any, Y: Any) -> tuple[np.ndarray, int]:
        check_positive("gamma", self.gamma)
        X, Y = check_points(X, Y)
        require_matrix_memory(len(X), len(X if Y is None else Y), self.memory_gb)
        return X if Y is None else np.concatenate([X, Y]), len(X)

    def _embedded(self) -> FidelityKernel:
        return FidelityKernel(**{n: v for n, v in self.get_params(False).items() if n != "gamma"})

    def _simulate(self, X: np.ndarray) -> np.ndarray:
        registers = self._embedded().registers(X, held=1)
        vectors = np.empty((len(X), sum(len(register.wires) for register in registers), 3))
        for register in registers:
            for block in register.blocks(range(len(X)), _STREAMED_AMPLITUDES):
                vectors[block.start : block.stop, register.wires] = bloch_vectors(
                    register.states(block)
                )
        return vectors

    def _measure(
        self, X: np.ndarray, shots: int, random_state: Seed, training: bool
    ) -> tuple[np.ndarray, Cost]:
        shots, cost = check_count("shots", shots), Cost()
        known = self._kept.setdefault(shots, {}) if training else {}
        names = [point.tobytes() for point in X + 0.0]
        if new := {name: row for row, name in enumerate(names) if name not in known}:
            kernel = self._embedded()
            qubits = kernel.noise(X.shape[1]).qubits
            probes = [LocalProbe(np.tile(axis, (qubits, 1))) for axis in np.eye(3)]
            rows, axes = np.divmod(np.arange(3 * len(new)), 3)
            with kernel.probe_meter(
                X[[*new.values()]], probes, random_state, training=training
            ) as meter:
                counts = meter.histograms(rows, axes, np.full(len(rows), shots))
            if not counts.shots.all():
                raise RuntimeError("the device returned no shots for one of the circuits")
            means = [1 - 2 * counts.total(bits) / counts.shots for bits in counts.bits.T]
            known.update(zip(new, np.reshape(means, (qubits, -1, 3)).swapaxes(0, 1), strict=True))
            cost = meter.spent
        return np.array([known[name] for name in names]), cost

    def _compare(self, vectors: np.ndarray, rows: int) -> np.ndarray:
        """‖ρ − ρ′‖² is half the squared distance of the Bloch vectors."""
        flat = vectors.reshape(len(vectors), -1)
        return rbf_kernel(flat[:rows], flat[rows:] if len(flat) > rows else None, self.gamma / 2)
