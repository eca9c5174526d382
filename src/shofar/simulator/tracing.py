"""Find the steps that each point takes through an embedding, for many points at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml

from shofar.simulator.stacked import Branch, FewValues, Stacked, Unstackable

_MAX_BRANCH_DEPTH = 4
Circuit = Callable[[Any, Sequence[int]], Any]

# Gates whose matrix follows from their class and parameters, and which broadcast.
_PLAIN = {
    *(qml.Hadamard, qml.X, qml.Y, qml.Z, qml.S, qml.T, qml.SX, qml.CNOT, qml.CZ, qml.SWAP),
    *(qml.RX, qml.RY, qml.RZ, qml.Rot, qml.PhaseShift, qml.U2, qml.U3, qml.QubitUnitary),
    *(qml.CRX, qml.CRY, qml.CRZ, qml.CRot, qml.ControlledPhaseShift),
    *(qml.IsingXX, qml.IsingYY, qml.IsingZZ, qml.IsingXY),
}
_NATIVE = _PLAIN - {qml.Rot, qml.CRot, qml.U2, qml.IsingXY, qml.QubitUnitary}
PHASE_GATES = {qml.RZ, qml.PhaseShift, qml.IsingZZ, qml.CRZ, qml.ControlledPhaseShift}
_QUARTER_TURNS = {
    qml.S: (qml.RZ, np.pi / 2),
    qml.T: (qml.RZ, np.pi / 4),
    qml.SX: (qml.RX, np.pi / 2),
}
_IDLE = {qml.Identity, qml.GlobalPhase, qml.Barrier, qml.Snapshot}
_MAX_MATRIX_WIRES = 3


class Stackable(partial):
    """A circuit that is known to do for `Stacked` points what it does for each."""


class Trace(NamedTuple):
    """The points at `rows`, in rising order, all run `steps`."""

    rows: np.ndarray
    steps: list[Step]


def trace(circuit: Circuit, X: np.ndarray, qubits: int, native: bool = False) -> list[Trace]:
    """One trace for each path that the points take through `circuit`.

    With `native`, steps are named gates that a device can run, and not matrices or whole states.
    """
    lowered = partial(lower, circuit, qubits=qubits, native=native)
    with qml.QueuingManager.stop_recording():
        if isinstance(circuit, Stackable):
            return [Trace(np.arange(len(X)), lowered(Stacked(X)))]
        return list(_together(lowered, X, np.arange(len(X)), _MAX_BRANCH_DEPTH))


def _together(lowered: Callable, X: np.ndarray, rows: np.ndarray, depth: int) -> Iterator[Trace]:
    try:
        # The view is read-only, so a circuit that changes its point runs on copies below.
        steps = lowered(Stacked(np.broadcast_to(X, X.shape) if len(rows) == len(X) else X[rows]))
        if _agree(steps, lowered(X[rows[0]].copy())):
            yield Trace(rows, steps)
            return
    except Branch as branch:
        if depth:
            yield from _together(lowered, X, rows[branch.taken], depth - 1)
            yield from _together(lowered, X, rows[~branch.taken], depth - 1)
            return
    except FewValues as few:
        if depth:
            groups = (rows[few.groups == group] for group in range(few.groups.max() + 1))
            yield from _pooled(t for own in groups for t in _together(lowered, X, own, depth - 1))
            return
    except (Unstackable, Exception):
        pass  # a real fault in the circuit recurs below, as its author would see it
    yield from _pooled(Trace(np.array([row]), lowered(X[row].copy())) for row in rows)


def _pooled(traces: Iterable[Trace]) -> Iterator[Trace]:
    """One trace for each path."""
    paths: dict[tuple, list[Trace]] = defaultdict(list)
    for part in traces:
        paths[_path(part.steps)].append(part)
    for parts in paths.values():
        rows, sizes = np.concatenate([p.rows for p in parts]), [len(p.rows) for p in parts]
        order = rows.argsort()
        alike = zip(*(part.steps for part in parts), strict=True)
        yield Trace(rows[order], [_stack(steps, sizes, order) for steps in alike])


def _stack(steps: Sequence[Step], sizes: list[int], order: np.ndarray) -> Step:
    def join(values: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(values, sizes, strict=True)
        return np.concatenate([v if len(v) == n else v.repeat(n, axis=0) for v, n in pairs])[order]

    parameters = zip(*(step.parameters for step in steps), strict=True)
    return steps[0]._replace(parameters=tuple(map(join, parameters)))


def _path(steps: list[Step]) -> tuple:
    return tuple((step.operation, step.wires) for step in steps)


def _agree(stacked: list[Step], plain: list[Step]) -> bool:
    """Whether the stacked run did for its first point what a plain run does."""
    ours, theirs = (
        np.concatenate([[0], *(value[0].ravel() for step in steps for value in step.parameters)])
        for steps in (stacked, plain)
    )
    return _path(stacked) == _path(plain) and np.abs(ours - theirs).max() < 1e-9


class Step(NamedTuple):
    """Each parameter's first axis runs over the points, or has length 1 if they all share it."""

    operation: Any
    wires: tuple[int, ...]
    parameters: tuple[np.ndarray, ...]


def pick(values: np.ndarray, points: slice) -> np.ndarray:
    return values if len(values) == 1 else values[points]


def inverse(steps: list[Step]) -> list[Step]:
    """Native steps that undo native `steps`, up to a global phase."""
    return [_undo(step) for step in reversed(steps)]


def _undo(step: Step) -> Step:
    gate, wires, parameters = step
    if gate in _QUARTER_TURNS:
        rotation, angle = _QUARTER_TURNS[gate]
        return Step(rotation, wires, (np.array([-angle]),))
    if gate is qml.QubitUnitary:
        return Step(gate, wires, (parameters[0].conj().swapaxes(1, 2),))
    if gate is qml.U3:
        theta, phi, delta = parameters
        return Step(gate, wires, (-theta, -delta, -phi))
    return Step(gate, wires, tuple(-angle for angle in parameters))


def restrict(traces: list[Trace], wires: list[int], points: range) -> list[Trace]:
    """What some points do on `wires`, which no gate joins to others. Both are renumbered from 0."""
    place = {wire: index for index, wire in enumerate(wires)}
    restricted = []
    for rows, steps in traces:
        part = slice(*rows.searchsorted([points.start, points.stop]))
        if part.start < part.stop:
            own = [
                Step(gate, tuple([place[w] for w in acted]), tuple([pick(v, part) for v in values]))
                for gate, acted, values in steps
                if acted[0] in place
            ]
            restricted.append(Trace(rows[part] - points.start, own))
    return restricted


def record(circuit: Circuit, x: Any, qubits: int) -> list[qml.operation.Operator]:
    """The operations that `circuit` applies for one point."""
    with qml.queuing.AnnotatedQueue() as queue:
        circuit(x, list(range(qubits)))
    tape = qml.tape.QuantumScript.from_queue(queue)
    if tape.measurements or not tape.operations:
        raise ValueError("an embedding must apply gates and measure nothing; it is not a QNode")
    if stray := {wire for op in tape.operations for wire in op.wires.labels} - set(range(qubits)):
        raise ValueError(
            f"the embedding acts on wires {list(stray)}, outside the {qubits} that it was given; "
            "set the kernel's qubits"
        )
    with_arrays = (op for op in tape.operations if not all(map(np.isscalar, op.data)))
    if isinstance(x, np.ndarray) and any(op.batch_size for op in with_arrays):
        raise ValueError("an embedding takes one point, but it gave a gate a whole array of angles")
    return tape.operations


def lower(
    circuit: Circuit, x: np.ndarray | Stacked, qubits: int, native: bool = False
) -> list[Step]:
    """The steps of `circuit`, with its templates decomposed."""
    steps: list[Step] = []
    used: set[int] = set()
    pending = record(circuit, x, qubits)[::-1]
    while pending:
        op = pending.pop()
        if type(op) in _IDLE:
            continue
        wires = op.wires.labels
        if found := _elementary(op, used.isdisjoint(wires), native):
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


def _elementary(op: qml.operation.Operator, fresh: bool, native: bool) -> tuple[Any, tuple] | None:
    """The gate and parameters that stand for `op`, or None if it should be decomposed."""
    if type(op) is qml.MultiRZ and len(op.wires) == 2:
        return qml.IsingZZ, op.data
    if native and type(op) not in _NATIVE and op.has_decomposition:
        return None
    if type(op) in _PLAIN:
        return type(op), op.data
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
