"""What probes read from simulated states: exact distributions, and shots drawn from them."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pennylane as qml

from shofar.devices.circuits import Histograms, all_zeros, every_outcome
from shofar.kernels.noise import NoiseModel
from shofar.kernels.probes import Probe, probe_traces
from shofar.simulator.draws import tallies
from shofar.simulator.measuring import canonical, chance_of_zeros, draw_shots, parity_moments
from shofar.simulator.registers import TRUNCATION, Register, is_shallow, unjoined
from shofar.simulator.states import MEMORY_GB, prepare, require_state_memory, states_fit
from shofar.simulator.tracing import Circuit, Step, Trace, pick, trace

_FEW_ROWS = 256
_BLOCK_ENTRIES = 2**20
_KEPT_BLOCKS = 32


def outcome_features(bits: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """φ for each outcome: each qubit's ±1, the products of `pairs`, and whether all bits are 0.

    The shapes are (outcomes, n) and (p, 2), and the result's is (outcomes, n + p + 1).
    """
    signs = 1.0 - 2.0 * bits
    return np.column_stack([signs, signs[:, pairs].prod(axis=2), all_zeros(bits)])


class Outcomes:
    """The points X, as `circuit` takes them, under each of `probes`.

    `moments` and `sample` turn to matrix product states where the circuit is wide. No chance is
    then off by more than `truncation`.
    """

    def __init__(
        self,
        circuit: Circuit,
        X: np.ndarray,
        probes: Sequence[Probe],
        noise: NoiseModel,
        memory_gb: float = MEMORY_GB,
        truncation: float = TRUNCATION,
    ) -> None:
        self._noise, self._points, self._wires = noise, range(len(X)), list(range(noise.qubits))
        self._memory_gb, self._truncation = memory_gb, truncation
        self._traces = trace(circuit, X, noise.qubits)
        too_wide = not states_fit(min(len(X), _FEW_ROWS), noise.qubits, memory_gb)
        self.chained = too_wide or is_shallow(self._traces, self._wires)
        self._kept: dict[tuple[int, range], list[np.ndarray]] = {}
        self._totals: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._steps = {
            row: [
                step._replace(parameters=tuple(pick(p, slice(at, at + 1)) for p in step.parameters))
                for step in steps
            ]
            for rows, steps in probe_traces(probes, circuit, noise.qubits)
            for at, row in enumerate(rows.tolist())
        }

    @cached_property
    def _states(self) -> np.ndarray:
        require_state_memory(len(self._points), len(self._wires), self._memory_gb)
        return prepare(self._traces, self._wires, self._points)

    def distributions(self, probe: int) -> np.ndarray:
        """The chance of `every_outcome` at each point, of shape (points, 2ⁿ)."""
        start, wires = self._states, self._wires
        steps = [Step(qml.StatePrep, tuple(wires), (start,)), *self._steps[probe]]
        amplitudes = prepare([Trace(np.arange(len(start)), steps)], wires, range(len(start)))
        chances = amplitudes.real**2 + amplitudes.imag**2
        return self._noise.depolarize(chances) if self._noise.depolarizing else chances

    def moments(self, probe: int, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """φ's mean at each point, and its covariance within a point, averaged over the points."""
        if self.chained:
            return self._chain_moments(probe, pairs)
        chances = self.distributions(probe)
        features = outcome_features(every_outcome(self._noise.qubits), pairs)
        means = chances @ features
        second = features.T @ (chances.mean(axis=0)[:, None] * features)
        return means, second - means.T @ means / len(means)

    def sample(
        self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray, streams: np.ndarray
    ) -> Histograms:
        """`shots[i]` shots of `probes[i]` at `rows[i]`, from the stream of key `streams[i]`."""
        parts: list[tuple[np.ndarray, Histograms]] = []
        for probe in np.unique(probes):
            places = np.flatnonzero(probes == probe)
            if self.chained:
                parts += self._chain_shots(probe, places, rows, shots, streams)
                continue
            request = streams[places], shots[places], rows[places]
            circuit, outcome, counts = tallies(*request, *self._cumulative(probe))
            bits = every_outcome(self._noise.qubits).take(outcome, axis=0)
            parts.append((places, Histograms(len(places), circuit, bits, counts)))
        return Histograms.gather(len(rows), parts)

    def _cumulative(self, probe: int) -> tuple[np.ndarray, np.ndarray]:
        """What `tallies` takes. It is kept, since each round of a prediction asks for it again."""
        if probe in self._totals:
            return self._totals[probe]
        traces, qubits = self._register(probe).traces, self._noise.qubits
        groups = [self._wires] if self._noise.depolarizing else unjoined(traces, qubits)
        if len(groups) == 1:
            groups, parts = [self._wires], [self.distributions(probe)]
        else:
            parts = [np.abs(prepare(traces, wires, self._points)) ** 2 for wires in groups]
        chances = np.zeros((len(self._points), len(groups), max(part.shape[1] for part in parts)))
        codes = np.zeros(chances.shape[1:], dtype=np.int64)
        for place, (wires, part) in enumerate(zip(groups, parts, strict=True)):
            chances[:, place, : part.shape[1]] = part
            codes[place, : part.shape[1]] = every_outcome(len(wires)) @ (
                1 << qubits - 1 - np.array(wires)
            )
        found = chances.cumsum(axis=2, out=chances), codes
        if (len(self._totals) + 1) * chances.size <= _KEPT_BLOCKS * _BLOCK_ENTRIES:
            self._totals[probe] = found
        return found

    def _register(self, probe: int) -> Register:
        traces = [Trace(rows, steps + self._steps[probe]) for rows, steps in self._traces]
        return Register(traces, self._wires, self._truncation, self._memory_gb)

    def _blocks(self, probe: int) -> list[range]:
        return self._register(probe).blocks(self._points, _BLOCK_ENTRIES)

    def _sites(self, probe: int, block: range) -> list[np.ndarray]:
        """The first blocks are kept, since each round of a prediction asks for them again."""
        sites = self._kept.get((probe, block)) or canonical(self._register(probe).chains(block))
        if len(self._kept) < _KEPT_BLOCKS:
            self._kept[probe, block] = sites
        return sites

    def _chain_moments(self, probe: int, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms = (*zip(self._wires), *map(tuple, np.asarray(pairs).tolist()))
        means = np.empty((len(self._points), len(terms) + 1))
        second = np.zeros((len(terms) + 1,) * 2)
        for block in self._blocks(probe):
            sites, rows = self._sites(probe, block), slice(block.start, block.stop)
            means[rows, :-1], products = parity_moments(sites, terms)
            means[rows, -1] = chance_of_zeros(sites)
            second[:-1, :-1] += products / len(means)
        # Depolarizing mixes in uniform bits, whose parities are 0 on average unless they are equal.
        kept = self._noise.kept
        means[:, :-1] *= kept
        means[:, -1] = self._noise.depolarize(means[:, -1])
        equal = [[set(term) == set(other) for term in terms] for other in terms]
        second[:-1, :-1] = kept * second[:-1, :-1] + (1 - kept) * np.array(equal)
        second[-1] = second[:, -1] = means[:, -1].mean()  # all zeros makes every feature 1
        return means, second - means.T @ means / len(means)

    def _chain_shots(
        self,
        probe: int,
        places: np.ndarray,
        rows: np.ndarray,
        shots: np.ndarray,
        streams: np.ndarray,
    ) -> Iterator[tuple[np.ndarray, Histograms]]:
        for block in self._blocks(probe):
            own = places[(block.start <= rows[places]) & (rows[places] < block.stop)]
            if own.size:
                sites, points = self._sites(probe, block), rows[own] - block.start
                bits = draw_shots(sites, points, shots[own], streams[own], self._noise.kept)
                yield own, Histograms.of_shots(bits, shots[own])
