"""The fidelity kernel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pennylane import probs
from pennylane.tape import QuantumScript
from sklearn.base import clone

from shofar.checks import check_count, check_positive
from shofar.kernels.base import QuantumKernel, Seed, check_points
from shofar.kernels.bias import BiasReport, check_bias
from shofar.kernels.circuits import first_format_digests, kernel_circuits
from shofar.kernels.cost import Cost, matrix_cost
from shofar.kernels.embeddings import Embedding, resolve
from shofar.kernels.gram import Simulation, describe, fidelities, registers
from shofar.kernels.meter import DeviceMeter, Meter, SimulatedMeter, overlap_sampler
from shofar.kernels.noise import NoiseModel
from shofar.kernels.outcomes import Outcomes
from shofar.kernels.probes import OverlapProbe, Probe
from shofar.simulator.registers import TRUNCATION, Register
from shofar.simulator.states import MEMORY_GB, require_matrix_memory
from shofar.simulator.tracing import Circuit

_MEASURED_ENTRY_BYTES = 100  # with the indices and counts that go with it


class FidelityKernel(QuantumKernel):
    """K(x, y) = |⟨φ(x)|φ(y)⟩|²: exact, simulated with shots, or measured on a device.

    Parameters
    ----------
    embedding : str or function, default="iqp"
        "angle", "iqp", "chain", names joined by "+" (the left one is applied first), a PennyLane
        function `f(x, wires)` of one point, its path as "package.module:function", or a Qiskit
        `QuantumCircuit` whose parameters, in Qiskit's order, are the features and then any weights.
    scale : float or array of shape (features,), default=1.0
        Multiplies the inputs. Nothing else is done to them.
    circuit : {"gates", "swap"}, default="gates"
        The circuit that estimates an entry (Eqs. 21 and 24).
    depolarizing : float, default=0.0
        λ of Eq. 115, applied to both states. The exact kernel is then the infinite-shot mean.
    device : a `Backend`, or anything that one takes, optional
        Runs every call that has shots. Without one, shots are binomial draws.
    qubits : int, optional
        One for each feature by default. On more, a named embedding repeats the features.
    weights : array, optional
        The embedding is then a function `f(x, wires, weights)`. `align` trains them.
    shots : int, optional
        The shots of each entry, for calls that name none, as scikit-learn's and PennyLane's do.
        An entry that a device has measured for such a call is not paid for again.
    random_state : int or generator, optional
        Starts the stream of this kernel's simulated shots.
    calibration : (slope, offset), optional
        The device's response, from `check_bias`. Estimates are corrected for it, which amplifies
        their noise by 1/slope. Without a device, that amplified noise is simulated.
    readout : array of shape (wires that are read, 2), optional
        The device's readout errors, from `check_readout`. Estimates are corrected for them, and
        every bound allows for the noise that this adds.
    memory_gb : float, default=4.0
        The most memory for the states, and for the matrix. A larger job is refused at once.
    truncation : float, default=1e-9
        The most that matrix product states, which simulate wide circuits, may move an entry.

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
        scale: Any = 1.0,
        circuit: str = "gates",
        depolarizing: float = 0.0,
        device: Any = None,
        *,
        qubits: int | None = None,
        weights: ArrayLike | None = None,
        shots: int | None = None,
        random_state: Seed = None,
        calibration: tuple[float, float] | None = None,
        readout: ArrayLike | None = None,
        memory_gb: float = MEMORY_GB,
        truncation: float = TRUNCATION,
    ) -> None:
        self.embedding = embedding
        self.scale = scale
        self.circuit = circuit
        self.depolarizing = depolarizing
        self.device = device
        self.qubits = qubits
        self.weights = weights
        self.shots = shots
        self.random_state = random_state
        self.calibration = calibration
        self.readout = readout
        self.memory_gb = memory_gb
        self.truncation = truncation

    def exact(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """K(X, Y) from the simulator, whatever the kernel's shots and device.

        >>> FidelityKernel("angle", shots=10).exact([[0.0]], [[0.0], [np.pi / 2]]).round(3)
        array([[1. , 0.5]])
        """
        X, Y = check_points(X, Y)
        return self._exact(X, Y, self.noise(X.shape[1]))

    def simulation(self, X: ArrayLike) -> Simulation:
        """How the exact kernel of the points X (rows, features) is computed, and its error.

        >>> FidelityKernel("chain").simulation(np.ones((3, 60)))
        Simulation(qubits=60, bond=2, error=0.0)
        """
        X, _ = check_points(X)
        return describe(self.registers(X, held=len(X)), len(X))

    def estimate(
        self,
        X: ArrayLike,
        Y: ArrayLike | None,
        shots: int,
        random_state: Seed = None,
        *,
        training: bool = False,
    ) -> tuple[np.ndarray, Cost]:
        """K(X, Y) from `shots` for each entry, and what was paid for it.

        Without Y, each pair is estimated once and mirrored, and the diagonal is estimated too.
        For `training`, a device's counts that earlier training paid for are used again.
        """
        X, Y = check_points(X, Y)
        noise, shots = self.noise(X.shape[1]), check_count("shots", shots)
        if self.device is not None:
            return self._measure(X, Y, shots, noise, training)
        sample = noise.sample_symmetric if Y is None else noise.sample
        matrix = sample(self._exact(X, Y, noise), shots, np.random.default_rng(random_state))
        return matrix, self.cost(len(X), None if Y is None else len(Y), shots=shots)

    def noise(self, n_features: int) -> NoiseModel:
        """The noise of this kernel's estimates, on points with that many features."""
        own = getattr(self.embedding, "num_qubits", n_features)
        qubits = own if self.qubits is None else check_count("qubits", self.qubits)
        slope, offset = (1.0, 0.0) if self.calibration is None else self.calibration
        return NoiseModel(
            self.circuit,
            self.depolarizing,
            qubits,
            slope=slope,
            offset=offset,
            readout=self.readout,
        )

    def cost(self, rows: int, columns: int | None = None, *, shots: int) -> Cost:
        """What estimating a matrix of that shape takes; without `columns`, a training matrix."""
        backend, shots = self.backend, check_count("shots", shots)
        return matrix_cost(rows, columns, shots=shots, limits=backend.limits if backend else None)

    @contextmanager
    def meter(
        self, X: ArrayLike, Y: ArrayLike, random_state: Seed = None, *, training: bool = False
    ) -> Iterator[Meter]:
        """Measure entries of K(X, Y) one round at a time. No shot is served twice in the block.

        A column stands for its overlap probe, and only whether a shot is all zeros has meaning.
        """
        X, Y = check_points(X, Y)
        noise = self.noise(X.shape[1])
        if (backend := self.backend) is None:
            sampler = overlap_sampler(self._exact(X, Y, noise), noise)
            yield SimulatedMeter(sampler, np.random.default_rng(random_state))
            return
        circuit, X, Y = self.preparation(), self.scaled(X), self.scaled(Y)
        circuits = kernel_circuits(circuit, X, list(map(OverlapProbe, Y)), noise)
        known_as = partial(first_format_digests, circuit, X, Y, noise, backend.name)
        with backend.transaction() as call:
            yield DeviceMeter(
                backend, call, circuits, training, None if noise.readout else known_as
            )

    @contextmanager
    def probe_meter(
        self,
        X: ArrayLike,
        probes: Sequence[Probe],
        random_state: Seed = None,
        *,
        training: bool = False,
    ) -> Iterator[Meter]:
        """Measure every qubit of the points X after any of `probes`, one round at a time.

        For `training`, a device's counts that earlier training paid for are used again.
        """
        X, _ = check_points(X)
        if (backend := self.backend) is None:
            yield SimulatedMeter(
                self.outcomes(X, probes).sample, np.random.default_rng(random_state)
            )
            return
        noise = replace(self.noise(X.shape[1]), circuit="gates", readout=None)
        circuit = self.preparation()
        circuits = kernel_circuits(circuit, self.scaled(X), self._scaled_probes(probes), noise)
        with backend.transaction() as call:
            yield DeviceMeter(backend, call, circuits, training)

    def outcomes(self, X: ArrayLike, probes: Sequence[Probe]) -> Outcomes:
        """What `probes` read from the points X on the simulator, even if there is a device."""
        X, _ = check_points(X)
        circuit, noise = self.preparation(), self.noise(X.shape[1])
        return Outcomes(
            circuit, self.scaled(X), self._scaled_probes(probes), noise, *self._limits()
        )

    def tape(self, x: ArrayLike, probe: Probe) -> QuantumScript:
        """The circuit that a device gets for one point, of shape (features,), under one probe."""
        X, _ = check_points(np.reshape(x, (1, -1)))
        noise, probes = self.noise(X.shape[1]), self._scaled_probes([probe])
        circuits = kernel_circuits(self.preparation(), self.scaled(X), probes, noise)
        [(_, (shape, [angles], _))] = circuits.batches(np.zeros((1, 2), int), np.ones(1, int))
        gates = [gate.bound(angles) for gate in shape.gates]
        return QuantumScript(gates, [probs(wires=range(shape.read))])

    def transaction(self) -> AbstractContextManager:
        """The backend's `transaction`, if there is a device."""
        return nullcontext() if (backend := self.backend) is None else backend.transaction()

    def check_bias(self, X: ArrayLike, shots: int = 1000, random_state: Seed = None) -> BiasReport:
        """Measure all pairs of X, without any calibration, and compare with the exact kernel."""
        plain = clone(self).set_params(calibration=None)
        exact = plain.exact(X)
        with self.transaction():
            return check_bias(plain(X, None, shots, random_state), exact, shots, self.circuit)

    def check_readout(self, X: ArrayLike, shots: int = 4000) -> np.ndarray:
        """The device's errors for `readout`: each wire's chances of reading 0 as 1, and 1 as 0.

        They come from two circuits: the overlap of X's first row with itself, plain and inverted.
        """
        if (backend := self.backend) is None:
            raise ValueError("check_readout measures a device, and this kernel has none")
        point = self.scaled(check_points(X)[0][:1])
        noise = clone(self).set_params(readout=None).noise(point.shape[1])
        noise = replace(noise, readout=np.zeros((noise.wires_read, 2)))
        probes = [OverlapProbe(point[0])] * 2
        circuits = kernel_circuits(self.preparation(), point, probes, noise, [False, True])
        with backend.transaction() as call:
            requests = np.array([[0, 0], [0, 1], [check_count("shots", shots)] * 2])
            read = DeviceMeter(backend, call, circuits).histograms(*requests)
        ones = np.array([read.total(wire) / read.shots for wire in read.bits.T])
        return np.column_stack([ones[:, 0], 1 - ones[:, 1]])

    def scaled(self, X: np.ndarray) -> np.ndarray:
        """The points as the embedding takes them."""
        if np.ndim(self.scale) == 0:
            return X * check_positive("scale", self.scale)
        scale = np.asarray(self.scale, dtype=float)
        if scale.shape != X.shape[-1:]:
            raise ValueError(
                f"the kernel has {scale.size} scales, but X has {X.shape[-1]} features"
            )
        if not (np.isfinite(scale).all() and scale.min() >= 0):
            raise ValueError(f"each feature's scale must be finite and not negative, not {scale}")
        return X * scale

    def preparation(self) -> Circuit:
        """The embedding with its weights, as a function `f(x, wires)` of a scaled point."""
        return resolve(self.embedding, self._weights())

    def registers(self, X: np.ndarray, held: int) -> list[Register]:
        """The embedding at the points X for the simulator, which holds `held` states at once."""
        qubits = self.noise(X.shape[1]).qubits
        return registers(self._simulated(), self.scaled(X), qubits, held, *self._limits())

    def _weights(self) -> np.ndarray | None:
        return None if self.weights is None else np.array(self.weights, dtype=float)

    def _simulated(self) -> Embedding:
        """A name lets the simulator take short cuts."""
        return self.embedding if self.weights is None else self.preparation()

    def _limits(self) -> tuple[float, float]:
        if check_positive("truncation", self.truncation) >= 1:
            raise ValueError(f"truncation must be below 1, not {self.truncation!r}")
        return self.memory_gb, self.truncation

    def _scaled_probes(self, probes: Sequence[Probe]) -> list[Probe]:
        return [
            OverlapProbe(self.scaled(np.asarray(p.landmark))) if isinstance(p, OverlapProbe) else p
            for p in probes
        ]

    def _exact(self, X: np.ndarray, Y: np.ndarray | None, noise: NoiseModel) -> np.ndarray:
        Y = None if Y is None else self.scaled(Y)
        matrix = fidelities(self._simulated(), self.scaled(X), Y, noise.qubits, *self._limits())
        return noise.depolarize(matrix) if noise.depolarizing else matrix

    def _measure(
        self, X: np.ndarray, Y: np.ndarray | None, shots: int, noise: NoiseModel, training: bool
    ) -> tuple[np.ndarray, Cost]:
        other = X if Y is None else Y
        require_matrix_memory(len(X), len(other), self.memory_gb, _MEASURED_ENTRY_BYTES)
        matrix = np.empty((len(X), len(other)))
        rows, columns = np.triu_indices(len(X)) if Y is None else np.indices(matrix.shape)
        rows, columns = rows.ravel(), columns.ravel()
        with self.meter(X, other, training=training) as meter:
            frequencies = meter.means(rows, columns, np.full(len(rows), shots), noise.value)
        matrix[rows, columns] = noise.estimate(frequencies)
        if Y is None:
            matrix[columns, rows] = matrix[rows, columns]
        if self.calibration is not None:
            # The line does not hold for a point against itself, whose overlap is known anyway.
            _, point = np.unique(np.concatenate([X, other]), axis=0, return_inverse=True)
            matrix[point[: len(X), None] == point[len(X) :]] = noise.depolarize(1.0)
        return matrix, meter.spent


def check_kernel(kernel: Any) -> None:
    if not isinstance(kernel, FidelityKernel):
        raise ValueError(f"kernel must be a FidelityKernel, not {kernel!r}")
