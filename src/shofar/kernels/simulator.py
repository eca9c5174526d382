"""A state-vector simulator for one circuit at many points.

Its speed comes from passing over the amplitudes seldom. A run of diagonal gates becomes one phase,
a run of CNOTs one shuffle, and neighbouring dense gates one small matrix.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

import numpy as np

Kind = Literal["state", "diagonal", "permutation", "dense"]

_CHUNK_AMPLITUDES = 2**17  # small enough to stay in the processor's cache
_MAX_BLOCK_WIRES = 4


@dataclass(frozen=True)
class Gate:
    """`values` has a matrix (for "state", a vector) for each point, or one for all of them."""

    wires: tuple[int, ...]
    values: np.ndarray
    kind: Kind = "dense"

    @classmethod
    def of(cls, wires: tuple[int, ...], matrices: np.ndarray) -> "Gate":
        matrices = np.asarray(matrices, dtype=complex)
        filled = np.count_nonzero(matrices.any(axis=0))
        if filled == matrices.shape[1] and matrices[0].diagonal().all():
            return cls(wires, matrices, "diagonal")
        if len(matrices) == 1 and filled == matrices.shape[1] == np.count_nonzero(matrices == 1):
            return cls(wires, matrices, "permutation")
        return cls(wires, matrices)

    def at(self, points: slice) -> "Gate":
        return Gate(self.wires, _at(self.values, points), self.kind)


@dataclass
class _Run:
    """Gates that are applied in one pass."""

    kind: Kind
    wires: set[int] = field(default_factory=set)
    gates: list[Gate] = field(default_factory=list)


def simulate(gates: list[Gate], wires: list[int], out: np.ndarray, rows: np.ndarray) -> None:
    """Write into `out[rows]` the states of `wires`, which no gate may join to other wires."""
    qubits = len(wires)
    factors, runs = _schedule(_restrict(gates, wires), qubits)
    start = [_spread(factor.wires, factor.values, qubits) for factor in factors]
    if runs and runs[0].kind == "diagonal":
        start += _phases(runs.pop(0), qubits)
    passes = [_fuse(run, qubits) for run in runs]
    size = max(1, _CHUNK_AMPLITUDES >> qubits)
    for first in range(0, len(rows), size):
        chunk = slice(first, first + size)
        state = _product(start, chunk)
        for fused in passes:
            if isinstance(fused, Gate):
                state = _apply(_at(fused.values, chunk), fused.wires, state)
            elif isinstance(fused, list):
                state = state * _product(fused, chunk)
            else:
                state = state.reshape(len(state), -1).take(fused, axis=1).reshape(state.shape)
        out[rows[chunk]] = state.reshape(len(state), -1)


def _restrict(gates: list[Gate], wires: list[int]) -> list[Gate]:
    place = {wire: index for index, wire in enumerate(wires)}
    return [
        Gate(tuple(place[wire] for wire in gate.wires), gate.values, gate.kind)
        for gate in gates
        if gate.wires[0] in place
    ]


def _schedule(gates: list[Gate], qubits: int) -> tuple[list[Gate], list[_Run]]:
    """The product state that the opening one-qubit gates make, and the other gates in runs."""
    zero = np.array([[1, 0]], dtype=complex)
    factors = {(wire,): zero for wire in range(qubits)}
    runs: list[_Run] = []
    latest: dict[int, int] = {}
    for gate in gates:
        after = max(latest.get(wire, -1) for wire in gate.wires)
        if gate.kind == "state":
            for wire in gate.wires:
                del factors[wire,]
            factors[gate.wires] = gate.values
        elif after < 0 and gate.wires in factors:
            factors[gate.wires] = np.einsum("...ij,...j", gate.values, factors[gate.wires])
        else:
            index = _place(gate, runs, max(after, 0), min(_MAX_BLOCK_WIRES, qubits // 2 - 1))
            runs[index].wires.update(gate.wires)
            runs[index].gates.append(gate)
            latest.update(dict.fromkeys(gate.wires, index))
    return [Gate(wires, values, "state") for wires, values in factors.items()], runs


def _place(gate: Gate, runs: list[_Run], earliest: int, width: int) -> int:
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
    runs.append(_Run(gate.kind))
    return len(runs) - 1


def _fuse(run: _Run, qubits: int) -> Gate | list[np.ndarray] | np.ndarray:
    """A run as one dense gate, as the factors of a phase, or as an order of the amplitudes."""
    if run.kind == "diagonal":
        return _phases(run, qubits)
    if run.kind == "permutation":
        order = np.arange(2**qubits, dtype=float).reshape(1, *[2] * qubits)
        for gate in run.gates:
            order = _apply(gate.values.real, gate.wires, order)
        return order.ravel().astype(np.intp)
    if len(run.gates) == 1:
        return run.gates[0]
    wires = sorted(run.wires)
    size = 2 ** len(wires)
    block = np.eye(size).reshape(1, *[2] * len(wires), size)
    for gate in _restrict(run.gates, wires):
        block = _apply(gate.values, gate.wires, block)
    return Gate(tuple(wires), block.reshape(-1, size, size))


def _apply(matrices: np.ndarray, wires: tuple[int, ...], state: np.ndarray) -> np.ndarray:
    """Apply a gate to states of shape (points, 2, ..., 2)."""
    axes = [wire + 1 for wire in wires]
    order = [0, *axes, *(axis for axis in range(1, state.ndim) if axis not in axes)]
    moved = state.transpose(order)
    result = matrices @ moved.reshape(len(state), matrices.shape[1], -1)
    return result.reshape(-1, *moved.shape[1:]).transpose(np.argsort(order))


def _phases(run: _Run, qubits: int) -> list[np.ndarray]:
    return [_spread(gate.wires, gate.values.diagonal(0, 1, 2), qubits) for gate in run.gates]


def _spread(wires: tuple[int, ...], vectors: np.ndarray, qubits: int) -> np.ndarray:
    """Vectors over `wires`, shaped to broadcast against states."""
    tensor = vectors.reshape(-1, *[2] * len(wires)).transpose(0, *(np.argsort(wires) + 1))
    return tensor.reshape(-1, *(2 if wire in wires else 1 for wire in range(qubits)))


def _product(factors: list[np.ndarray], chunk: slice) -> np.ndarray:
    """Multiply factors so that the result grows by one wire at a time, from the last wire up.

    The n² phases of an IQP layer then cost a few multiplications for each amplitude, not n².
    """
    by_first_wire = defaultdict(list)
    for factor in sorted(factors, key=lambda factor: factor.shape[1:]):
        by_first_wire[factor.shape[1:].index(2)].append(_at(factor, chunk))
    return reduce(np.multiply, (reduce(np.multiply, group) for group in by_first_wire.values()))


def _at(values: np.ndarray, chunk: slice) -> np.ndarray:
    return values if len(values) == 1 else values[chunk]
