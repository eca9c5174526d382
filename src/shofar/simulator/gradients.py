"""Gradients of any function of the states, by running the circuit backwards once.

That adjoint pass is exact, and ends at the gates' angles. How the angles follow from the inputs is
the user's NumPy code, so it is differenced; that is exact too where they are at most quadratic.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pennylane as qml

from shofar.simulator.registers import unjoined
from shofar.simulator.states import prepare, require_state_memory
from shofar.simulator.statevector import ROTATIONS, gate_matrices, rotation_terms
from shofar.simulator.tracing import Circuit, Step, pick, restrict, trace

_NUDGE = 2**-17
_CHUNK_AMPLITUDES = 2**16
_PHASES = {qml.RZ, qml.PhaseShift, qml.IsingZZ, qml.CRZ, qml.ControlledPhaseShift}
# Entries of a gate are waves of frequency ½ or 1 in each angle, so these shifts give their slope.
_SHIFTS = {np.pi / 2: 1 / 2, np.pi: (1 - np.sqrt(2)) / 4}

Slopes = Iterator[tuple[int, int, np.ndarray]]


class Differentiated:
    """A circuit at `inputs` (points, k). Each of its `registers` has `states` (points, 2ⁿ)."""

    def __init__(self, circuit: Circuit, inputs: np.ndarray, qubits: int, memory_gb: float) -> None:
        self._points, count = inputs.shape
        nudges = _NUDGE * np.concatenate([np.zeros((1, count)), np.eye(count), -np.eye(count)])
        self._traces = trace(circuit, (inputs + nudges[:, None]).reshape(-1, count), qubits)
        self._copies = len(nudges)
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
    size = max(1, _CHUNK_AMPLITUDES // states.shape[1])
    for first in range(0, len(own), size):
        part = slice(first, min(first + size, len(own)))
        chunk = [s._replace(parameters=tuple(pick(v, part) for v in s.parameters)) for s in steps]
        both = np.stack([states[own[part]], cotangents[own[part]]], axis=1)
        for index, place, slope in _backwards(chunk, varying, both):
            empty = np.zeros((points, *slope.shape[1:]), slope.dtype)
            slopes.setdefault((index, place), empty)[own[part]] = slope
    total, point = np.zeros(len(rows)), rows % points
    for (index, place), slope in slopes.items():
        terms = (slope.take(point, axis=0) * steps[index].parameters[place]).real
        total += terms.reshape(len(rows), -1).sum(axis=1) if terms.ndim > 1 else terms
    return total


def _backwards(steps: list[Step], varying: list[bool], both: np.ndarray) -> Slopes:
    """(step, parameter, ∂L/∂parameter). `both` is the states and cotangents, (points, 2, 2ⁿ)."""
    qubits = both.shape[2].bit_length() - 1
    layers = _layers(steps)
    while any(varying[index] for layer in layers for index in layer):
        layer = layers.pop()
        step = steps[layer[0]]
        if step.operation in _PHASES:
            rates = np.array([_rates(steps[i].operation, steps[i].wires, qubits) for i in layer])
            slopes = -2 * (both[:, 1].conj() * both[:, 0]).imag @ rates.T
            yield from (
                (i, 0, slope) for i, slope in zip(layer, slopes.T, strict=True) if varying[i]
            )
            if any(varying[index] for earlier in layers for index in earlier):
                angles = np.broadcast_arrays(*(steps[i].parameters[0] for i in layer))
                both = both * np.exp(-1j * (np.transpose(angles) @ rates))[:, None]
            continue
        axes, front = [2 + wire for wire in step.wires], range(1, 1 + len(step.wires))
        moved = np.moveaxis(both.reshape(len(both), 2, *[2] * qubits), axes, front)
        after = moved.reshape(len(both), 2 ** len(axes), -1)
        prepared = step.operation is qml.StatePrep
        matrices = step.parameters[0][..., None] if prepared else gate_matrices(step)
        before = matrices.conj().mT @ after
        if varying[layer[0]]:
            half = after.shape[2] // 2
            by_entry = 2 * after[..., half:].conj() @ before[..., :half].mT
            yield from ((layer[0], *found) for found in enumerate(_slopes(step, by_entry)))
        if prepared:
            before = np.pad(before, [(0, 0), (0, after.shape[1] - 1), (0, 0)])
        both = np.moveaxis(before.reshape(moved.shape), front, axes).reshape(both.shape)


def _layers(steps: list[Step]) -> list[list[int]]:
    """The steps in an equivalent order, each alone but for phase gates, which go together."""
    layers: list[list[int]] = []
    phases: list[int] = []
    for index, step in enumerate(steps):
        if step.operation in _PHASES:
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
