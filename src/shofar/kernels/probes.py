"""Probes: what is done to a point's state before every qubit is measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pennylane as qml

from shofar.simulator.tracing import Circuit, Step, Trace, inverse, lower, trace


class OverlapProbe(NamedTuple):
    """Undo the embedding of a `landmark`, of shape (features,). All zeros has the chance K.

    >>> from shofar import FidelityKernel
    >>> probe = OverlapProbe(np.array([np.pi / 2]))
    >>> FidelityKernel("angle").outcomes([[0.0]], [probe]).distributions(0).round(3)
    array([[0.5, 0.5]])
    """

    landmark: np.ndarray


class LocalProbe(NamedTuple):
    """Measure each qubit along its own axis: `directions` has a row (x, y, z) for each.

    A qubit reads 0 if it is found along its axis.

    >>> from shofar import FidelityKernel
    >>> probe = LocalProbe(np.array([[0.0, -1.0, 0.0]]))
    >>> FidelityKernel("angle").outcomes([[np.pi / 2]], [probe]).distributions(0).round(3)
    array([[1., 0.]])
    """

    directions: np.ndarray


class BasisProbe(NamedTuple):
    """Apply a `unitary` of shape (2ⁿ, 2ⁿ) to all n qubits, with wire 0 as the leading bit.

    >>> from shofar import FidelityKernel
    >>> probe = BasisProbe(np.array([[0.0, 1.0], [1.0, 0.0]]))
    >>> FidelityKernel("angle").outcomes([[0.0]], [probe]).distributions(0).round(3)
    array([[0., 1.]])
    """

    unitary: np.ndarray


Probe = OverlapProbe | LocalProbe | BasisProbe


def probe_traces(
    probes: Sequence[Probe], circuit: Circuit, qubits: int, native: bool = False
) -> list[Trace]:
    """The steps of each probe, where landmarks are points as `circuit` takes them."""
    traces = []
    rows, landmarks = _of_kind(probes, OverlapProbe)
    if rows.size:
        own = trace(circuit, landmarks, qubits, native=True)
        traces += [Trace(rows[part], inverse(steps)) for part, steps in own]
    rows, directions = _of_kind(probes, LocalProbe)
    if rows.size:
        x, y, z = directions.T
        turns = {qml.RZ: -np.arctan2(y, x), qml.RY: -np.arctan2(np.hypot(x, y), z)}
        steps = [Step(g, (w,), (turn[w],)) for w in range(qubits) for g, turn in turns.items()]
        traces.append(Trace(rows, steps))
    for row, probe in enumerate(probes):
        if isinstance(probe, BasisProbe):
            with qml.QueuingManager.stop_recording():
                steps = lower(qml.QubitUnitary, probe.unitary, qubits, native)
            traces.append(Trace(np.array([row]), steps))
    return traces


def _of_kind(probes: Sequence[Probe], kind: type) -> tuple[np.ndarray, np.ndarray]:
    rows = [row for row, probe in enumerate(probes) if isinstance(probe, kind)]
    return np.array(rows, dtype=int), np.array([probes[row][0] for row in rows], dtype=float)
