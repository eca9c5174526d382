"""A state-vector simulator for one circuit at many points, which fuses gates into few passes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
import pennylane as qml

from shofar.simulator.tracing import Step, pick

_CHUNK_AMPLITUDES = 2**16  # few enough to stay in the processor's cache
Kind = Literal["diagonal", "permutation", "dense"]
Factors = dict[tuple[int, ...], np.ndarray]

_MAX_BLOCK_WIRES = 4
ROTATIONS = {
    *(qml.RX, qml.RY, qml.RZ, qml.CRX, qml.CRY, qml.CRZ, qml.IsingXX, qml.IsingYY, qml.IsingZZ)
}


def run_schedule(
    factors: Factors, runs: list[GateRun], qubits: int, points: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """The states of a scheduled circuit, for one chunk of its points after another."""
    start = [_spread(wires, vectors, qubits) for wires, vectors in factors.items()]
    if runs and runs[0].kind == "diagonal":
        start, runs = start + _phases(runs[0], qubits), runs[1:]
    opening = _Product(start)
    passes = [_fuse(run, qubits) for run in runs]
    size = max(1, _CHUNK_AMPLITUDES >> qubits)
    for first in range(0, points, size):
        chunk = slice(first, first + size)
        state = opening.at(chunk)
        for fused in passes:
            if isinstance(fused, Gate):
                state = apply_gate(pick(fused.matrices, chunk), fused.wires, state)
            elif isinstance(fused, _Product):
                state = state * fused.at(chunk)
            else:
                state = state.reshape(len(state), -1).take(fused, axis=1).reshape(state.shape)
        yield chunk, state.reshape(len(state), -1)


class _Product:
    """Factors, ordered so that their product grows by one wire at a time, from the last wire up.

    The n² phases of an IQP layer then cost a few multiplications for each amplitude, not n².
    """

    def __init__(self, factors: list[np.ndarray]) -> None:
        self.by_first_wire: dict[int, list[np.ndarray]] = defaultdict(list)
        for factor in sorted(factors, key=lambda factor: factor.shape[1:]):
            self.by_first_wire[factor.shape.index(2, 1)].append(factor)

    def at(self, chunk: slice) -> np.ndarray:
        groups = ([pick(f, chunk) for f in group] for group in self.by_first_wire.values())
        return reduce(np.multiply, (reduce(np.multiply, group) for group in groups))


def _fuse(run: GateRun, qubits: int) -> Gate | _Product | np.ndarray:
    """A run as one dense gate, as one phase, or as an order of the amplitudes."""
    if run.kind == "diagonal":
        return _Product(_phases(run, qubits))
    if run.kind == "permutation":
        order = np.arange(2**qubits, dtype=float).reshape(1, *[2] * qubits)
        for gate in run.gates:
            order = apply_gate(gate.matrices.real, gate.wires, order)
        return order.ravel().astype(np.intp)
    return merge(run.gates)


def merge(gates: list[Gate]) -> Gate:
    """One gate that does what `gates` do in turn."""
    if len(gates) == 1:
        return gates[0]
    wires = sorted({wire for gate in gates for wire in gate.wires})
    size = 2 ** len(wires)
    spans_all = gates[0].wires == tuple(wires)
    block = (gates[0].matrices if spans_all else np.eye(size)).reshape(-1, *[2] * len(wires), size)
    for gate in gates[spans_all:]:
        block = apply_gate(gate.matrices, tuple(map(wires.index, gate.wires)), block)
    return Gate(tuple(wires), block.reshape(-1, size, size))


def apply_gate(matrices: np.ndarray, wires: tuple[int, ...], state: np.ndarray) -> np.ndarray:
    """Apply a gate to states of shape (points, 2, ..., 2)."""
    axes = [wire + 1 for wire in wires]
    order = [0, *axes, *(axis for axis in range(1, state.ndim) if axis not in axes)]
    moved = state.transpose(order)
    columns = moved.reshape(len(state), matrices.shape[1], -1)
    if columns[0].size <= 8 and len(wires) == 1:
        # BLAS would be called once for each point, which costs more than these few products.
        # In Fortran's order, NumPy's loops run over the points and not over two entries.
        left, right = np.asfortranarray(matrices), np.asfortranarray(columns)
        result = left[..., :1] * right[:, :1] + left[..., 1:] * right[:, 1:]
    else:
        result = matrices @ columns
    return result.reshape(-1, *moved.shape[1:]).transpose(_inverse(order))


def _phases(run: GateRun, qubits: int) -> list[np.ndarray]:
    return [_spread(gate.wires, gate.matrices.diagonal(0, 1, 2), qubits) for gate in run.gates]


def _spread(wires: tuple[int, ...], vectors: np.ndarray, qubits: int) -> np.ndarray:
    """Vectors over `wires`, shaped to broadcast against states."""
    tensor = vectors.reshape(-1, *[2] * len(wires)).transpose(_inverse([-1, *wires]))
    return tensor.reshape(-1, *(2 if wire in wires else 1 for wire in range(qubits)))


def _inverse(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


class Gate(NamedTuple):
    """`matrices` has one for each point, or one for all of them."""

    wires: tuple[int, ...]
    matrices: np.ndarray
    kind: Kind = "dense"


@dataclass
class GateRun:
    """Gates that are applied in one pass: as one phase, one shuffle or one small matrix."""

    kind: Kind
    wires: set[int] = field(default_factory=set)
    gates: list[Gate] = field(default_factory=list)


def schedule(steps: list[Step], qubits: int) -> tuple[Factors, list[GateRun]]:
    """The factors of the product state that the circuit opens with, and its other gates in runs."""
    factors: Factors = {(wire,): np.array([[1, 0]], dtype=complex) for wire in range(qubits)}
    runs: list[GateRun] = []
    latest: dict[int, int] = {}
    for step in steps:
        if step.operation is qml.StatePrep:
            for wire in step.wires:
                del factors[wire,]
            factors[step.wires] = step.parameters[0].astype(complex)
            continue
        matrices = gate_matrices(step)
        after = max(latest.get(wire, -1) for wire in step.wires)
        if after < 0 and step.wires in factors:
            factors[step.wires] = np.einsum("...ij,...j", matrices, factors[step.wires])
            continue
        gate = Gate(step.wires, matrices, _kind(matrices))
        index = _place(gate, runs, max(after, 0), min(_MAX_BLOCK_WIRES, qubits // 2 - 1))
        runs[index].wires.update(gate.wires)
        runs[index].gates.append(gate)
        latest.update(dict.fromkeys(gate.wires, index))
    return factors, runs


def gate_matrices(step: Step) -> np.ndarray:
    if not step.parameters:
        return _fixed_matrix(step.operation)
    if step.operation in ROTATIONS and np.isrealobj(step.parameters[0]):
        half = step.parameters[0].astype(float) / 2
        waves = np.array([np.ones(len(half)), np.cos(half), np.sin(half)]).T
        terms = rotation_terms(step.operation)
        return (
            (waves @ terms.reshape(3, -1).view(float)).view(complex).reshape(-1, *terms.shape[1:])
        )
    matrices = step.operation.compute_matrix(*np.broadcast_arrays(*step.parameters))
    return np.asarray(matrices, dtype=complex)


@cache
def rotation_terms(operation: Any) -> np.ndarray:
    """The matrices that multiply 1, cos(θ/2) and sin(θ/2). PennyLane builds gates more slowly."""
    start, half, whole = np.asarray(operation.compute_matrix(np.pi * np.arange(3)), complex).round()
    return np.array([start + whole, start - whole, 2 * half - start - whole]) / 2


@cache
def pauli_words(qubits: int) -> np.ndarray:
    """The matrix of every product of I, X, Y and Z on so many qubits, the identity first."""
    single = [np.eye(2), *(pauli.compute_matrix() for pauli in (qml.X, qml.Y, qml.Z))]
    return np.array([reduce(np.kron, word) for word in product(single, repeat=qubits)])


@cache
def _fixed_matrix(operation: Any) -> np.ndarray:
    return np.array([operation.compute_matrix()], dtype=complex)


def _kind(matrices: np.ndarray) -> Kind:
    size = matrices.shape[1]
    if np.count_nonzero(matrices[0]) != size:
        return "dense"
    if np.count_nonzero(matrices) == np.count_nonzero(matrices.diagonal(0, 1, 2)):
        return "diagonal"
    return "permutation" if len(matrices) == 1 and (matrices == 1).sum() == size else "dense"


def _place(gate: Gate, runs: list[GateRun], earliest: int, width: int) -> int:
    """The first run from `earliest` on that can take `gate`, or a new one."""
    for index in range(earliest, len(runs)):
        run = runs[index]
        if run.kind != "dense":
            fits = run.kind == gate.kind
        elif gate.kind == "dense":
            fits = len(run.wires.union(gate.wires)) <= max(width, len(run.wires))
        else:
            fits = len(gate.wires) == 1 and gate.wires[0] in run.wires
        if fits:
            return index
    runs.append(GateRun(gate.kind))
    return len(runs) - 1
