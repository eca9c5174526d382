"""The state of each point, prepared once."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pennylane as qml
from numpy.typing import ArrayLike

from shofar.simulator.statevector import run_schedule, schedule
from shofar.simulator.tracing import Circuit, Step, Trace, pick, restrict, trace

MEMORY_GB = 4.0

# Rough nanoseconds. They only choose between two simulators that give the same states.
_FUSED_STEP, _FUSED_PASS_PER_AMPLITUDE = 40_000, 4.0
_LIGHTNING_POINT, _LIGHTNING_STEP, _LIGHTNING_STEP_PER_AMPLITUDE = 60_000, 12_000, 0.4


class MemoryLimitError(ValueError):
    """The states, or the kernel matrix, would not fit in the memory allowed."""


class NormError(ValueError):
    """A circuit gave something that is not a state."""


def states(
    circuit: Circuit, X: ArrayLike, qubits: int | None = None, memory_gb: float = MEMORY_GB
) -> np.ndarray:
    """|φ(x)⟩ up to a global phase, of shape (rows, 2ⁿ), with wire 0 as the leading bit."""
    X = np.asarray(X, dtype=float)
    qubits = qubits or X.shape[1]
    require_state_memory(len(X), qubits, memory_gb)
    return prepare(trace(circuit, X, qubits), list(range(qubits)), range(len(X)))


def prepare(traces: list[Trace], wires: list[int], points: range) -> np.ndarray:
    """The states of some traced points on `wires`, which must be entangled with no others."""
    out = np.empty((len(points), 2 ** len(wires)), dtype=complex)
    lightning = cache(lambda: qml.device("lightning.qubit", wires=len(wires), seed=0))
    for rows, steps in restrict(traces, wires, points):
        for chunk, vectors in _run(steps, len(wires), len(rows), lightning):
            out[rows[chunk]] = vectors
    require_unit_norms(np.vecdot(out, out))
    return out


def require_unit_norms(norms: np.ndarray) -> None:
    if not (np.abs(norms - 1) < 1e-6).all():
        raise NormError(
            "the embedding gives a state whose norm is not 1: "
            "one of its angles is NaN or infinite, or a gate is not unitary"
        )


def _run(
    steps: list[Step], qubits: int, points: int, lightning: Callable[[], Any]
) -> Iterator[tuple[slice, np.ndarray]]:
    """Lightning is faster for a lone point, and for wide circuits whose gates barely fuse."""
    each_step = _LIGHTNING_STEP + _LIGHTNING_STEP_PER_AMPLITUDE * 2**qubits
    # What fused simulation may spend on its passes, and still win.
    allowance = points * (_LIGHTNING_POINT + len(steps) * each_step) - len(steps) * _FUSED_STEP
    # Lightning takes StatePrep only as a circuit's first gate.
    prepared = any(step.operation is qml.StatePrep for step in steps)
    if allowance > 0 or prepared:
        factors, runs = schedule(steps, qubits)
        if prepared or points * len(runs) * _FUSED_PASS_PER_AMPLITUDE * 2**qubits < allowance:
            return run_schedule(factors, runs, qubits, points)
    return _run_on_lightning(lightning(), steps, points)


def _run_on_lightning(
    device: Any, steps: list[Step], points: int
) -> Iterator[tuple[slice, np.ndarray]]:
    for point in range(points):
        chunk = slice(point, point + 1)
        with qml.QueuingManager.stop_recording():
            operations = [
                step.operation(*(pick(p, chunk)[0] for p in step.parameters), wires=step.wires)
                for step in steps
            ]
            tape = qml.tape.QuantumScript(operations, [qml.state()])
        yield chunk, device.execute(tape)


def states_fit(rows: int, qubits: int, memory_gb: float) -> bool:
    # The simulator works on a few copies of a state besides.
    return (rows + 4) * 16 * 2**qubits <= memory_gb * 2**30


def require_state_memory(rows: int, qubits: int, memory_gb: float) -> None:
    if not states_fit(rows, qubits, memory_gb):
        most = max(0, int(np.log2(memory_gb * 2**30 / (rows + 4) / 16)))
        raise MemoryLimitError(
            f"too many qubits: {rows:,} states of {qubits} entangled qubits do not fit in "
            f"memory_gb={memory_gb:g}, which holds them up to {most} qubits; select fewer "
            "features, use the 'angle' or 'chain' embedding or raise memory_gb"
        )


def require_matrix_memory(rows: int, columns: int, memory_gb: float, entry_bytes: int = 8) -> None:
    if (needed := entry_bytes * rows * columns / 2**30) > memory_gb:
        raise MemoryLimitError(
            f"a {rows:,} × {columns:,} kernel matrix needs {needed:.3g} GB of memory, more than "
            f"memory_gb={memory_gb:g}; use fewer rows or raise memory_gb"
        )
