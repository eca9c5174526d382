"""Exact kernel matrices."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import zgemm, zherk

from shofar.kernels.embeddings import Embedding, resolve
from shofar.simulator.states import MEMORY_GB, prepare, require_matrix_memory, require_state_memory
from shofar.simulator.tracing import Trace, trace

_BLOCK = 256
_FEW_QUBITS = 3
_STREAMED_AMPLITUDES = 2**24
_MIN_REGISTER = 4  # narrower registers would save less than their pass over the matrix costs


def fidelities(
    embedding: Embedding,
    X: ArrayLike,
    Y: ArrayLike | None = None,
    qubits: int | None = None,
    memory_gb: float = MEMORY_GB,
) -> np.ndarray:
    """|⟨φ(x)|φ(y)⟩|² for each row x of X and y of Y. Without Y it is exactly symmetric.

    Registers of wires that no gate joins are simulated apart, and their fidelities multiplied.
    """
    X = np.asarray(X, dtype=float)
    Y = None if Y is None else np.asarray(Y, dtype=float)
    if Y is not None and len(Y) > len(X):
        return fidelities(embedding, Y, X, qubits, memory_gb).T
    qubits = qubits or X.shape[1]
    held = len(X if Y is None else Y)
    require_matrix_memory(len(X), held, memory_gb)
    if isinstance(embedding, str) and "iqp" in embedding.split("+"):
        # Refuse before its n² gates are built.
        require_state_memory(held, qubits, memory_gb)
    traces = trace(resolve(embedding), X if Y is None else np.concatenate([Y, X]), qubits)
    if qubits <= _FEW_QUBITS:
        states = prepare(traces, list(range(qubits)), range(sum(len(rows) for rows, _ in traces)))
        return _from_density_matrices(states, None if Y is None else held)
    registers = _registers(traces, qubits)
    require_state_memory(held, max(map(len, registers)), memory_gb)
    matrix = np.ones((len(X), held))
    for wires in registers:
        (_multiply_upper if Y is None else _multiply_streamed)(matrix, traces, wires)
    if Y is None:
        _mirror(matrix)
    return np.minimum(matrix, 1, out=matrix)


def _from_density_matrices(states: np.ndarray, columns: int | None) -> np.ndarray:
    """Tr(ρρ′) as one real product, quicker while ρ is small. The columns' states come first."""
    density = (states[:, :, None] * states[:, None].conj()).reshape(len(states), -1)
    # The real part is symmetric and the imaginary antisymmetric, so their sum loses nothing.
    flat = density.real + density.imag
    matrix = flat[columns:] @ flat[:columns].T
    if columns is None:
        np.fill_diagonal(matrix, 1)
    return matrix.clip(0, 1, out=matrix)


def _registers(traces: list[Trace], qubits: int) -> list[list[int]]:
    joined = {wire: frozenset([wire]) for wire in range(qubits)}
    for wires in {step.wires for _, steps in traces for step in steps}:
        union = frozenset().union(*(joined[wire] for wire in wires))
        joined.update(dict.fromkeys(union, union))
    registers: list[list[int]] = []
    for group in dict.fromkeys(joined.values()):
        if registers and len(registers[-1]) + len(group) <= _MIN_REGISTER:
            registers[-1] += sorted(group)
        else:
            registers.append(sorted(group))
    return registers


def _multiply(matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for first in range(0, len(left), _BLOCK):
        block = slice(first, first + _BLOCK)
        # BLAS conjugates as it goes, so the states are never copied.
        matrix[block] *= _squared(zgemm(1, right.T, left[block].T, trans_a=2).T)


def _multiply_streamed(matrix: np.ndarray, traces: list[Trace], wires: list[int]) -> None:
    """Hold the columns' states, which are traced first, and pass the rows' states by them."""
    rows, held = matrix.shape
    columns = prepare(traces, wires, range(held))
    size = max(1, _STREAMED_AMPLITUDES >> len(wires))
    for first in range(0, rows, size):
        block = slice(first, first + size)
        _multiply(matrix[block], prepare(traces, wires, range(held, held + rows)[block]), columns)


def _multiply_upper(matrix: np.ndarray, traces: list[Trace], wires: list[int]) -> None:
    states = prepare(traces, wires, range(len(matrix)))
    for first in range(0, len(states), _BLOCK):
        block, later = slice(first, first + _BLOCK), slice(first + _BLOCK, None)
        matrix[block, block] *= _squared(zherk(1, states[block].T, trans=2, lower=1).T)
        if len(states[later]):
            _multiply(matrix[block, later], states[block], states[later])


def _squared(amplitudes: np.ndarray) -> np.ndarray:
    parts = amplitudes.view(float)
    parts *= parts
    return parts[:, ::2] + parts[:, 1::2]


def _mirror(matrix: np.ndarray) -> None:
    for first in range(0, len(matrix), _BLOCK):
        block, later = slice(first, first + _BLOCK), slice(first + _BLOCK, None)
        matrix[block, block] += matrix[block, block].T
        matrix[later, block] = matrix[block, later].T
    np.fill_diagonal(matrix, 1)
