"""Turn an embedding and its points into gates whose matrices cover many points at once."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml

from shofar.kernels.embeddings import Circuit, record
from shofar.kernels.simulator import Gate
from shofar.kernels.stacked import Branch, Stacked, Unstackable

# Gates whose matrix follows from their class, width and parameters, and which broadcast.
_PLAIN = {
    *(qml.Hadamard, qml.X, qml.Y, qml.Z, qml.S, qml.T, qml.SX, qml.CNOT, qml.CZ, qml.SWAP),
    *(qml.RX, qml.RY, qml.RZ, qml.Rot, qml.PhaseShift, qml.U2, qml.U3, qml.QubitUnitary),
    *(qml.CRX, qml.CRY, qml.CRZ, qml.CRot, qml.ControlledPhaseShift),
    *(qml.IsingXX, qml.IsingYY, qml.IsingZZ, qml.IsingXY),
}
_IDLE = (qml.Identity, qml.GlobalPhase, qml.Barrier, qml.Snapshot)
_MAX_MATRIX_WIRES = 3
_MAX_BRANCH_DEPTH = 4


class Trace(NamedTuple):
    """The points at `rows`, in rising order, all run `gates`."""

    rows: np.ndarray
    gates: list[Gate]


class _Step(NamedTuple):
    operation: Any
    wires: tuple[int, ...]
    parameters: tuple[Any, ...]


def trace(circuit: Circuit, X: np.ndarray, qubits: int) -> list[Trace]:
    """One trace for each path that the points take through `circuit`."""
    with qml.QueuingManager.stop_recording():
        return list(_together(circuit, X, np.arange(len(X)), qubits, _MAX_BRANCH_DEPTH))


def _together(
    circuit: Circuit, X: np.ndarray, rows: np.ndarray, qubits: int, depth: int
) -> Iterator[Trace]:
    # Run plainly first, so that a fault in the circuit is reported as its author would see it.
    first = _steps(circuit, X[rows[0]].copy(), qubits)
    try:
        steps = _steps(circuit, Stacked(X[rows]), qubits)
        if _agree(steps, first):
            yield Trace(rows, [_gate(step) for step in steps])
            return
    except Branch as branch:
        if depth:
            yield from _together(circuit, X, rows[branch.taken], qubits, depth - 1)
            yield from _together(circuit, X, rows[~branch.taken], qubits, depth - 1)
            return
    except (Unstackable, Exception):
        pass
    yield from _one_by_one(circuit, X, rows, qubits)


def _one_by_one(circuit: Circuit, X: np.ndarray, rows: np.ndarray, qubits: int) -> Iterator[Trace]:
    paths: dict[tuple, dict[int, list]] = defaultdict(dict)
    for row in rows:
        steps = _steps(circuit, X[row].copy(), qubits)
        paths[_path(steps)][row] = [step.parameters for step in steps]
    for path, points in paths.items():
        gates = []
        for (operation, wires), *parameters in zip(path, *points.values(), strict=True):
            stacked = [Stacked(np.array(values)) for values in zip(*parameters, strict=True)]
            gates.append(_gate(_Step(operation, wires, tuple(stacked))))
        yield Trace(np.array(list(points)), gates)


def _path(steps: list[_Step]) -> tuple:
    return tuple((step.operation, step.wires) for step in steps)


def _agree(steps: list[_Step], first: list[_Step]) -> bool:
    """Whether the stacked run did for its first point what the plain run did."""
    return _path(steps) == _path(first) and all(
        np.abs(_values(ours)[0] - theirs).max() < 1e-9
        for step, plain in zip(steps, first, strict=True)
        for ours, theirs in zip(step.parameters, plain.parameters, strict=True)
    )


def _steps(circuit: Circuit, x: Any, qubits: int) -> list[_Step]:
    steps: list[_Step] = []
    used: set[int] = set()
    pending = record(circuit, x, qubits)[::-1]
    while pending:
        op = pending.pop()
        if isinstance(op, _IDLE):
            continue
        wires = tuple(op.wires)
        step = _as_step(op, wires, used.isdisjoint(wires))
        if step:
            steps.append(step)
            used.update(wires)
        elif op.has_decomposition:
            pending.extend(op.decomposition()[::-1])
        else:
            raise ValueError(
                f"an embedding must be a unitary circuit, and {op.name} is not a unitary gate; "
                "put noise in the kernel's depolarizing or its device"
            )
    return steps


def _as_step(op: qml.operation.Operator, wires: tuple[int, ...], fresh: bool) -> _Step | None:
    """`op` as one step, or None if it should be decomposed."""
    if type(op) in _PLAIN:
        return _Step(type(op), wires, op.data)
    if type(op) is qml.MultiRZ and len(wires) == 2:
        return _Step(qml.IsingZZ, wires, op.data)
    if isinstance(op, qml.StatePrep) and fresh and not op.is_sparse:
        return _Step(qml.StatePrep, wires, op.data)
    varies = any(isinstance(value, Stacked) for value in op.data)
    if op.has_decomposition and (varies or len(wires) > _MAX_MATRIX_WIRES):
        return None
    return _Step(qml.QubitUnitary, wires, (op.matrix(),)) if op.has_matrix else None


def _values(parameter: Any) -> np.ndarray:
    return parameter.values if isinstance(parameter, Stacked) else np.asarray(parameter)[None]


def _gate(step: _Step) -> Gate:
    if not step.parameters:
        return _fixed_gate(step.operation, step.wires)
    values = np.broadcast_arrays(*map(_values, step.parameters))
    if step.operation is qml.StatePrep:
        return Gate(step.wires, values[0].astype(complex), "state")
    return Gate.of(step.wires, step.operation.compute_matrix(*values))


@cache
def _fixed_gate(operation: Any, wires: tuple[int, ...]) -> Gate:
    return Gate.of(wires, operation.compute_matrix()[None])
