"""What probes read from simulated states: exact distributions, and shots drawn from them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pennylane as qml

from shofar.devices.circuits import Histograms
from shofar.kernels.noise import NoiseModel
from shofar.kernels.probes import Probe, probe_traces
from shofar.simulator.draws import multinomials
from shofar.simulator.states import MEMORY_GB, prepare, states
from shofar.simulator.tracing import Circuit, Step, Trace, pick


@cache
def every_outcome(qubits: int) -> np.ndarray:
    """The bits of each outcome, of shape (2ⁿ, n), in the order of a state's amplitudes."""
    return (np.arange(2**qubits)[:, None] >> np.arange(qubits)[::-1] & 1).astype(np.uint8)


def outcome_features(bits: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """φ for each outcome: each qubit's ±1, the products of `pairs`, and whether all bits are 0.

    The shapes are (outcomes, n) and (p, 2), and the result's is (outcomes, n + p + 1).
    """
    signs = 1.0 - 2.0 * bits
    return np.column_stack([signs, signs[:, pairs].prod(axis=2), ~bits.any(axis=1)])


class Outcomes:
    """The points X, as `circuit` takes them, under each of `probes`."""

    def __init__(
        self,
        circuit: Circuit,
        X: np.ndarray,
        probes: Sequence[Probe],
        noise: NoiseModel,
        memory_gb: float = MEMORY_GB,
    ) -> None:
        self._noise = noise
        self._states = states(circuit, X, noise.qubits, memory_gb)
        self._steps = {
            row: [
                step._replace(parameters=tuple(pick(p, slice(at, at + 1)) for p in step.parameters))
                for step in steps
            ]
            for rows, steps in probe_traces(probes, circuit, noise.qubits)
            for at, row in enumerate(rows.tolist())
        }

    def distributions(self, probe: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The chance of `every_outcome` at those rows, of shape (rows, 2ⁿ)."""
        start, wires = self._states[rows], list(range(self._noise.qubits))
        steps = [Step(qml.StatePrep, tuple(wires), (start,)), *self._steps[probe]]
        amplitudes = prepare([Trace(np.arange(len(start)), steps)], wires, range(len(start)))
        chances = amplitudes.real**2 + amplitudes.imag**2
        return self._noise.depolarize(chances) if self._noise.depolarizing else chances

    def moments(self, probe: int, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """φ's mean at each point, and its covariance within a point, averaged over the points."""
        chances = self.distributions(probe)
        features = outcome_features(every_outcome(self._noise.qubits), pairs)
        means = chances @ features
        second = features.T @ (chances.mean(axis=0)[:, None] * features)
        return means, second - means.T @ means / len(means)

    def sample(
        self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray, streams: np.ndarray
    ) -> Histograms:
        """`shots[i]` shots of `probes[i]` at `rows[i]`, from the stream of key `streams[i]`."""
        parts = []
        for probe in np.unique(probes):
            places = np.flatnonzero(probes == probe)
            chances = self.distributions(probe, rows[places])
            counts = multinomials(streams[places], shots[places], chances)
            circuit, outcome = counts.nonzero()
            bits = every_outcome(self._noise.qubits)[outcome]
            parts.append((places, Histograms(len(places), circuit, bits, counts[circuit, outcome])))
        return Histograms.gather(len(rows), parts)
