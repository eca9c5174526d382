"""A circuit as a list of elementary steps, which the simulators take."""

from typing import Any, NamedTuple

import numpy as np
import pennylane as qml

from shofar.kernels.embeddings import Circuit, record
from shofar.kernels.stacked import Stacked

# Gates whose matrix follows from their class and parameters, and which broadcast.
_PLAIN = {
    *(qml.Hadamard, qml.X, qml.Y, qml.Z, qml.S, qml.T, qml.SX, qml.CNOT, qml.CZ, qml.SWAP),
    *(qml.RX, qml.RY, qml.RZ, qml.Rot, qml.PhaseShift, qml.U2, qml.U3, qml.QubitUnitary),
    *(qml.CRX, qml.CRY, qml.CRZ, qml.CRot, qml.ControlledPhaseShift),
    *(qml.IsingXX, qml.IsingYY, qml.IsingZZ, qml.IsingXY),
}
_IDLE = {qml.Identity, qml.GlobalPhase, qml.Barrier, qml.Snapshot}
_MAX_MATRIX_WIRES = 3


class Step(NamedTuple):
    """Each parameter's first axis runs over the points, or has length 1 if they all share it."""

    operation: Any
    wires: tuple[int, ...]
    parameters: tuple[np.ndarray, ...]


def pick(values: np.ndarray, points: slice) -> np.ndarray:
    return values if len(values) == 1 else values[points]


def lower(circuit: Circuit, x: np.ndarray | Stacked, qubits: int) -> list[Step]:
    """The steps of `circuit`, with its templates decomposed."""
    steps: list[Step] = []
    used: set[int] = set()
    pending = record(circuit, x, qubits)[::-1]
    while pending:
        op = pending.pop()
        if type(op) in _IDLE:
            continue
        wires = op.wires.labels
        if found := _elementary(op, fresh=used.isdisjoint(wires)):
            steps.append(Step(found[0], wires, tuple(map(_over_points, found[1]))))
            used.update(wires)
        elif op.has_decomposition:
            pending.extend(op.decomposition()[::-1])
        else:
            raise ValueError(
                f"an embedding must be a unitary circuit, and {op.name} is not a unitary gate; "
                "put noise in the kernel's depolarizing or its device"
            )
    return steps


def _elementary(op: qml.operation.Operator, fresh: bool) -> tuple[Any, tuple] | None:
    """The gate and parameters that stand for `op`, or None if it should be decomposed."""
    if type(op) in _PLAIN:
        return type(op), op.data
    if type(op) is qml.MultiRZ and len(op.wires) == 2:
        return qml.IsingZZ, op.data
    if isinstance(op, qml.StatePrep) and fresh and not op.is_sparse:
        return qml.StatePrep, op.data
    varies = any(isinstance(value, Stacked) for value in op.data)
    if not op.has_matrix or (
        op.has_decomposition and (varies or len(op.wires) > _MAX_MATRIX_WIRES)
    ):
        return None
    return qml.QubitUnitary, (op.matrix(),)


def _over_points(parameter: Any) -> np.ndarray:
    return parameter.values if isinstance(parameter, Stacked) else np.asarray(parameter)[None]
