"""The state of each point, prepared once."""

import numpy as np
from numpy.typing import ArrayLike

from shofar.kernels.embeddings import Embedding, resolve
from shofar.kernels.simulator import simulate
from shofar.kernels.tracing import Trace, trace

MEMORY_GB = 4.0


class MemoryLimitError(ValueError):
    """The states, or the kernel matrix, would not fit in the memory allowed."""


def states(
    embedding: Embedding, X: ArrayLike, qubits: int | None = None, memory_gb: float = MEMORY_GB
) -> np.ndarray:
    """|φ(x)⟩ up to a global phase, of shape (rows, 2ⁿ), with wire 0 as the leading bit."""
    X = np.asarray(X, dtype=float)
    qubits = qubits or X.shape[1]
    require_state_memory(len(X), qubits, memory_gb)
    return prepare(trace(resolve(embedding), X, qubits), list(range(qubits)), range(len(X)))


def prepare(traces: list[Trace], wires: list[int], points: range) -> np.ndarray:
    """The states of some traced points on `wires`, which must be entangled with no others."""
    out = np.empty((len(points), 2 ** len(wires)), dtype=complex)
    for rows, gates in traces:
        part = slice(*rows.searchsorted([points.start, points.stop]))
        if len(rows[part]):
            simulate([gate.at(part) for gate in gates], wires, out, rows[part] - points.start)
    if not (np.abs(np.vecdot(out, out) - 1) < 1e-6).all():
        raise ValueError(
            "the embedding gives a state whose norm is not 1: "
            "one of its angles is NaN or infinite, or a gate is not unitary"
        )
    return out


def require_state_memory(rows: int, qubits: int, memory_gb: float) -> None:
    # The simulator works on a few copies of a state besides.
    if (rows + 4) * 16 * 2**qubits > memory_gb * 2**30:
        most = max(0, int(np.log2(memory_gb * 2**30 / (rows + 4) / 16)))
        raise MemoryLimitError(
            f"too many qubits: {rows:,} states of {qubits} entangled qubits do not fit in "
            f"memory_gb={memory_gb:g}, which holds them up to {most} qubits; select fewer "
            "features, use the 'angle' embedding or raise memory_gb"
        )


def require_matrix_memory(rows: int, columns: int, memory_gb: float) -> None:
    if (needed := 8 * rows * columns / 2**30) > memory_gb:
        raise MemoryLimitError(
            f"a {rows:,} × {columns:,} kernel matrix needs {needed:.3g} GB of memory, more than "
            f"memory_gb={memory_gb:g}; use fewer rows or raise memory_gb"
        )
