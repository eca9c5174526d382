"""Gradients of any function of the states, by running the circuit backwards once.

That adjoint pass is exact, and ends at the gates' angles. How the angles follow from the inputs is
the user's NumPy code, so it is differenced; that is exact too where they are at most quadratic.
"""

from collections.abc import Iterator
from functools import cache
from itertools import dropwhile
from typing import Any

import numpy as np
import pennylane as qml

from shofar.compiling import compiled
from shofar.simulator.registers import unjoined
from shofar.simulator.states import prepare, require_state_memory
from shofar.simulator.statevector import ROTATIONS, gate_matrices, rotation_terms
from shofar.simulator.tracing import PHASE_GATES, Circuit, Step, pick, restrict, trace

_NUDGE = 2**-17
_CHUNK_AMPLITUDES = 2**16
_LEAST_CHUNK = 16  # points, over which the sweep is vectorised
# Entries of a gate are waves of frequency ½ or 1 in each angle, so these shifts give their slope.
_SHIFTS = {np.pi / 2: 1 / 2, np.pi: (1 - np.sqrt(2)) / 4}

Slopes = Iterator[tuple[int, int, np.ndarray]]


class Differentiated:
    """A circuit at `inputs` (points, k). Each of its `registers` has `states` (points, 2ⁿ).

    The gradient leaves out the first `fixed` inputs.
    """

    def __init__(
        self, circuit: Circuit, inputs: np.ndarray, qubits: int, memory_gb: float, fixed: int = 0
    ) -> None:
        self._points, count = inputs.shape
        nudges = _NUDGE * np.eye(count)[:, fixed:]
        nudges = np.hstack([np.zeros((count, 1)), nudges, -nudges])
        # A circuit reads one input at a time, so each is kept in one piece.
        copies = (inputs.T.copy()[:, None] + nudges[..., None]).reshape(count, -1)
        self._traces, self._copies = trace(circuit, copies.T, qubits), nudges.shape[1]
        self.registers = unjoined(self._traces, qubits)
        require_state_memory(3 * self._points, max(map(len, self.registers)), memory_gb)
        self.states = [prepare(self._traces, w, range(self._points)) for w in self.registers]

    def gradient(self, cotangents: list[np.ndarray]) -> np.ndarray:
        """∂L/∂inputs, where dL = 2 Re Σ ⟨cotangent|d state⟩. It is 0 where a branch changes."""
        changes = np.zeros((self._copies, self._points))
        for wires, states, pulled in zip(self.registers, self.states, cotangents, strict=True):
            for rows, steps in restrict(self._traces, wires, range(changes.size)):
                own = rows[rows < self._points]
                angles = np.full(changes.size, np.nan)
                angles[rows] = _weighted_angles(steps, rows, self._points, states, pulled)
                changes[:, own] += angles.reshape(changes.shape)[:, own]
        up, down = np.split(changes[1:], 2)
        return np.nan_to_num(up - down).T / (2 * _NUDGE)


def _weighted_angles(
    steps: list[Step], rows: np.ndarray, points: int, states: np.ndarray, cotangents: np.ndarray
) -> np.ndarray:
    """Σ angle · ∂L/∂angle for each row, with the slopes of the point that it is a copy of."""
    own = rows[rows < points]
    varying = [any(len(values) > 1 for values in step.parameters) for step in steps]
    slopes: dict[tuple[int, int], np.ndarray] = {}
    size = max(_LEAST_CHUNK, _CHUNK_AMPLITUDES // states.shape[1])
    for first in range(0, len(own), size):
        part = slice(first, min(first + size, len(own)))
        chunk = [s._replace(parameters=tuple(pick(v, part) for v in s.parameters)) for s in steps]
        pair = states[own[part]].T, cotangents[own[part]].T
        both = np.array([(side.real, side.imag) for side in pair])
        for index, place, slope in _backwards(chunk, varying, both):
            empty = np.zeros((points, *slope.shape[1:]), slope.dtype)
            slopes.setdefault((index, place), empty)[own[part]] = slope
    total, point = np.zeros(len(rows)), rows % points
    for (index, place), slope in slopes.items():
        if len(values := steps[index].parameters[place]) > 1:
            _add_terms(total, slope.reshape(points, -1), point, values.reshape(len(rows), -1))
    return total


@compiled
def _add_terms(total: np.ndarray, slope: np.ndarray, point: np.ndarray, values: np.ndarray) -> None:
    for column in range(values.shape[1]):
        for row in range(len(total)):
            total[row] += (slope[point[row], column] * values[row, column]).real


def _backwards(steps: list[Step], varying: list[bool], both: np.ndarray) -> Slopes:
    """(step, parameter, ∂L/∂parameter). `both` is as `_sweep` takes it, and is used up."""
    qubits = both.shape[2].bit_length() - 1
    layers = list(dropwhile(lambda layer: not any(varying[i] for i in layer), _layers(steps)))
    while layers:
        layer = layers.pop()
        if steps[layer[0]].operation in PHASE_GATES and (len(layer) > qubits or not layers):
            slopes = _through_phases([steps[i] for i in layer], both, undo=bool(layers))
            yield from ((i, 0, slope) for i, slope in zip(layer, slopes, strict=True) if varying[i])
            continue
        for index in reversed(layer):
            by_entry = _undo(steps[index], both)
            if varying[index]:
                yield from ((index, *found) for found in enumerate(_slopes(steps[index], by_entry)))


def _through_phases(gates: list[Step], both: np.ndarray, undo: bool) -> np.ndarray:
    """The slopes (gates, points) of many phase gates at once, which may then be undone at once."""
    real, imaginary, qubits = both[:, 0], both[:, 1], both.shape[2].bit_length() - 1
    rates = np.array([_rates(gate.operation, gate.wires, qubits) for gate in gates])
    slopes = 2 * (rates @ (imaginary[1] * real[0] - real[1] * imaginary[0]))
    if undo:
        phases = rates.T @ np.broadcast_arrays(*(gate.parameters[0] for gate in gates))
        cosine, sine = np.cos(phases), np.sin(phases)
        real[:], imaginary[:] = real * cosine + imaginary * sine, imaginary * cosine - real * sine
    return slopes


def _undo(step: Step, both: np.ndarray) -> np.ndarray:
    """Take `both` back through a step, and give ∂L/∂(each entry of its matrix) at each point."""
    qubits, points = both.shape[2].bit_length() - 1, both.shape[3]
    prepared = step.operation is qml.StatePrep
    matrices = step.parameters[0][..., None] if prepared else gate_matrices(step)
    places = _changing_entries(step.operation, *matrices.shape[1:])
    entries = np.empty((2, places.shape[1], points))
    entries[0], entries[1] = (values := matrices[:, *places].T).real, values.imag
    real, imaginary = _sweep(both, _amplitudes(step.wires, qubits), *places, entries)
    by_entry = np.zeros((points, *matrices.shape[1:]), complex)
    by_entry[:, *places] = 2 * (real + 1j * imaginary).T
    return by_entry


@compiled
def _sweep(
    both: np.ndarray, groups: np.ndarray, rows: np.ndarray, columns: np.ndarray, entries: np.ndarray
) -> np.ndarray:
    """Apply the adjoint of a sparse matrix to each of `groups` of amplitudes, in place.

    `both` is (state or cotangent, real or imaginary, amplitude, point), and `entries` (real or
    imaginary, entry, point). Points come last, so that every inner loop is vectorised. The result
    sums, for each entry, its row's conjugate cotangent times its column's earlier state.
    """
    points, sums, moved = both.shape[3], np.zeros_like(entries), np.unique(rows)
    after = np.empty((2, 2, groups.shape[1], points))
    for group in range(len(groups)):
        for side in range(2):
            for row in moved:
                at = groups[group, row]
                for part in range(2):
                    for p in range(points):
                        after[side, part, row, p] = both[side, part, at, p]
                        both[side, part, at, p] = 0
            for entry in range(len(rows)):
                row, at = rows[entry], groups[group, columns[entry]]
                for p in range(points):
                    a, b = entries[0, entry, p], entries[1, entry, p]
                    c, d = after[side, 0, row, p], after[side, 1, row, p]
                    both[side, 0, at, p] += a * c + b * d
                    both[side, 1, at, p] += a * d - b * c
        for entry in range(len(rows)):
            row, at = rows[entry], groups[group, columns[entry]]
            for p in range(points):
                a, b = after[1, 0, row, p], after[1, 1, row, p]
                c, d = both[0, 0, at, p], both[0, 1, at, p]
                sums[0, entry, p] += a * c + b * d
                sums[1, entry, p] += a * d - b * c
    return sums


@cache
def _changing_entries(operation: Any, height: int, width: int) -> np.ndarray:
    """The (rows, columns) of a gate's nonzero entries, but for rows that are the identity's."""
    if operation in (qml.StatePrep, qml.QubitUnitary):
        return np.indices((height, width)).reshape(2, -1)
    matrix = operation.compute_matrix(*np.ones(operation.num_params))
    return np.array(np.nonzero(matrix * (matrix != np.eye(height)).any(axis=1, keepdims=True)))


def _amplitudes(wires: tuple[int, ...], qubits: int) -> np.ndarray:
    """The amplitudes' places, with a row for each setting of the other wires."""
    others = [wire for wire in range(qubits) if wire not in wires]
    places = np.arange(2**qubits).reshape([2] * qubits).transpose(*others, *wires)
    return np.ascontiguousarray(places.reshape(-1, 2 ** len(wires)))


def _layers(steps: list[Step]) -> list[list[int]]:
    """The steps in an equivalent order, each alone but for phase gates, which go together."""
    layers: list[list[int]] = []
    phases: list[int] = []
    for index, step in enumerate(steps):
        if step.operation in PHASE_GATES:
            phases.append(index)
            continue
        if any(wire in steps[other].wires for other in phases for wire in step.wires):
            layers, phases = [*layers, phases], []
        layers.append([index])
    return [*layers, phases] if phases else layers


def _slopes(step: Step, by_entry: np.ndarray) -> Iterator[np.ndarray]:
    """The slope in each parameter, from those in the entries of the step's matrix."""
    if step.operation in (qml.StatePrep, qml.QubitUnitary):
        yield by_entry.reshape(len(by_entry), *step.parameters[0].shape[1:])
        return
    if step.operation in ROTATIONS:
        terms, half = rotation_terms(step.operation).reshape(3, -1), step.parameters[0] / 2
        _, by_cosine, by_sine = (terms @ by_entry.reshape(len(by_entry), -1).T).real
        yield (by_sine * np.cos(half) - by_cosine * np.sin(half)) / 2
        return
    shifts = np.array([*_SHIFTS, *(-shift for shift in _SHIFTS)])
    weights = np.array([*_SHIFTS.values(), *(-weight for weight in _SHIFTS.values())])
    for place in range(len(step.parameters)):
        angles = (
            (np.broadcast_to(values, len(by_entry)) + shifts[:, None] * (other == place)).ravel()
            for other, values in enumerate(step.parameters)
        )
        shifted = gate_matrices(step._replace(parameters=tuple(angles))).reshape(len(shifts), -1)
        yield ((weights @ shifted).reshape(by_entry.shape) * by_entry).sum(axis=(1, 2)).real


def _rates(operation: Any, wires: tuple[int, ...], qubits: int) -> np.ndarray:
    """The phase that each amplitude gains for a unit of the gate's angle."""
    bits = np.arange(2**qubits) >> (qubits - 1 - np.array(wires))[:, None] & 1
    return _own_rates(operation)[2 ** np.arange(len(wires))[::-1] @ bits]


@cache
def _own_rates(operation: Any) -> np.ndarray:
    return np.angle(operation.compute_matrix(1.0).diagonal())
