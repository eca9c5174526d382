"""Group a circuit's gates so that a simulator passes over the amplitudes seldom."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pennylane as qml

from shofar.kernels.steps import Step

Kind = Literal["diagonal", "permutation", "dense"]
Factors = dict[tuple[int, ...], np.ndarray]

_MAX_BLOCK_WIRES = 4


class Gate(NamedTuple):
    """`matrices` has one for each point, or one for all of them."""

    wires: tuple[int, ...]
    matrices: np.ndarray
    kind: Kind = "dense"


@dataclass
class Run:
    """Gates that are applied in one pass: as one phase, one shuffle or one small matrix."""

    kind: Kind
    wires: set[int] = field(default_factory=set)
    gates: list[Gate] = field(default_factory=list)


def schedule(steps: list[Step], qubits: int) -> tuple[Factors, list[Run]]:
    """The factors of the product state that the circuit opens with, and its other gates in runs."""
    factors: Factors = {(wire,): np.array([[1, 0]], dtype=complex) for wire in range(qubits)}
    runs: list[Run] = []
    latest: dict[int, int] = {}
    for step in steps:
        if step.operation is qml.StatePrep:
            for wire in step.wires:
                del factors[wire,]
            factors[step.wires] = step.parameters[0].astype(complex)
            continue
        matrices = _matrices(step)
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


def _matrices(step: Step) -> np.ndarray:
    if not step.parameters:
        return _fixed_matrix(step.operation)
    matrices = step.operation.compute_matrix(*np.broadcast_arrays(*step.parameters))
    return np.asarray(matrices, dtype=complex)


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


def _place(gate: Gate, runs: list[Run], earliest: int, width: int) -> int:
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
    runs.append(Run(gate.kind))
    return len(runs) - 1
