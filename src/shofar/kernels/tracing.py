"""Find the steps that each point takes through an embedding, for many points at once."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pennylane as qml

from shofar.kernels.embeddings import Circuit
from shofar.kernels.stacked import Branch, Stacked, Unstackable
from shofar.kernels.steps import Step, lower

_MAX_BRANCH_DEPTH = 4


class Trace(NamedTuple):
    """The points at `rows`, in rising order, all run `steps`."""

    rows: np.ndarray
    steps: list[Step]


def trace(circuit: Circuit, X: np.ndarray, qubits: int) -> list[Trace]:
    """One trace for each path that the points take through `circuit`."""
    with qml.QueuingManager.stop_recording():
        return list(_together(circuit, X, np.arange(len(X)), qubits, _MAX_BRANCH_DEPTH))


def _together(
    circuit: Circuit, X: np.ndarray, rows: np.ndarray, qubits: int, depth: int
) -> Iterator[Trace]:
    try:
        steps = lower(circuit, Stacked(X[rows]), qubits)
        if _agree(steps, lower(circuit, X[rows[0]].copy(), qubits)):
            yield Trace(rows, steps)
            return
    except Branch as branch:
        if depth:
            yield from _together(circuit, X, rows[branch.taken], qubits, depth - 1)
            yield from _together(circuit, X, rows[~branch.taken], qubits, depth - 1)
            return
    except (Unstackable, Exception):
        pass  # a real fault in the circuit recurs below, as its author would see it
    yield from _one_by_one(circuit, X, rows, qubits)


def _one_by_one(circuit: Circuit, X: np.ndarray, rows: np.ndarray, qubits: int) -> Iterator[Trace]:
    paths: dict[tuple, dict[int, list[Step]]] = defaultdict(dict)
    for row in rows:
        steps = lower(circuit, X[row].copy(), qubits)
        paths[_path(steps)][row] = steps
    for points in paths.values():
        steps = [_stack(*alike) for alike in zip(*points.values(), strict=True)]
        yield Trace(np.array(list(points)), steps)


def _stack(first: Step, *others: Step) -> Step:
    if not (others and first.parameters):
        return first
    parameters = zip(first.parameters, *(step.parameters for step in others), strict=True)
    return first._replace(parameters=tuple(map(np.concatenate, parameters)))


def _path(steps: list[Step]) -> tuple:
    return tuple((step.operation, step.wires) for step in steps)


def _agree(stacked: list[Step], plain: list[Step]) -> bool:
    """Whether the stacked run did for its first point what a plain run does."""
    ours, theirs = (
        np.concatenate([[0], *(value[0].ravel() for step in steps for value in step.parameters)])
        for steps in (stacked, plain)
    )
    return _path(stacked) == _path(plain) and np.abs(ours - theirs).max() < 1e-9
