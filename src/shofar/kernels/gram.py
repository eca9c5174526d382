"""Exact kernel matrices."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import zgemm, zherk

from shofar.kernels.embeddings import Embedding, is_named, resolve
from shofar.simulator.chain import Chains, chain_fidelities
from shofar.simulator.registers import TRUNCATION, Register, split
from shofar.simulator.states import MEMORY_GB, prepare, require_matrix_memory, require_state_memory
from shofar.simulator.tracing import trace

_BLOCK = 256
_FEW_QUBITS = 3
_REMEMBERED_QUBITS = 10
_STREAMED_AMPLITUDES = 2**24


@dataclass(frozen=True)
class Simulation:
    """How the exact kernel of some points is computed.

    Attributes
    ----------
    qubits : the most that are simulated together.
    bond : the widest bond of a matrix product state, or None if state vectors serve.
    error : no entry is further than this from the circuit's own, apart from rounding.

    Examples
    --------
    >>> from shofar import FidelityKernel
    >>> FidelityKernel("iqp").simulation(np.ones((3, 5)))
    Simulation(qubits=5, bond=None, error=0.0)
    """

    qubits: int
    bond: int | None
    error: float


def fidelities(
    embedding: Embedding,
    X: ArrayLike,
    Y: ArrayLike | None = None,
    qubits: int | None = None,
    memory_gb: float = MEMORY_GB,
    truncation: float = TRUNCATION,
) -> np.ndarray:
    """|⟨φ(x)|φ(y)⟩|² for each row x of X and y of Y. Without Y it is exactly symmetric.

    Registers of wires that no gate joins are simulated apart, and their fidelities multiplied.
    The shapes are (rows, features) and (columns, features), and the result (rows, columns).

    >>> fidelities("angle", [[0.0]], [[0.0], [np.pi / 2]]).round(3)
    array([[1. , 0.5]])
    """
    X = np.asarray(X, dtype=float)
    Y = None if Y is None else np.asarray(Y, dtype=float)
    if Y is not None and len(Y) > len(X):
        return fidelities(embedding, Y, X, qubits, memory_gb, truncation).T
    qubits = qubits or X.shape[1]
    held = len(X if Y is None else Y)
    if Y is not None and len(X) == 1 and is_named(embedding) and qubits <= _REMEMBERED_QUBITS:
        first, second = (_lone_state(embedding, point.tobytes(), qubits) for point in (X, Y))
        return np.array([[min(abs(np.vdot(first, second)) ** 2, 1)]])
    require_matrix_memory(len(X), held, memory_gb)
    points = X if Y is None else np.concatenate([Y, X])
    if qubits <= _FEW_QUBITS:
        traces = trace(resolve(embedding), points, qubits)
        states = prepare(traces, list(range(qubits)), range(len(points)))
        return _from_density_matrices(states, None if Y is None else held)
    parts = registers(embedding, points, qubits, held, memory_gb, truncation)
    matrix = np.ones((len(X), held))
    for register in parts:
        (_multiply_upper if Y is None else _multiply_streamed)(matrix, register)
    if Y is None:
        _mirror(matrix)
    return np.minimum(matrix, 1, out=matrix)


def registers(
    embedding: Embedding, X: np.ndarray, qubits: int, held: int, memory_gb: float, truncation: float
) -> list[Register]:
    """The registers of the embedding at the points X, of which `held` are in memory at once."""
    if isinstance(embedding, str) and "iqp" in embedding.split("+"):
        # Refuse before its n² gates are built.
        require_state_memory(held, qubits, memory_gb)
    return split(trace(resolve(embedding), X, qubits), qubits, held, memory_gb, truncation)


def describe(parts: list[Register], points: int) -> Simulation:
    chains = [part.chains(range(points)) for part in parts if part.tolerance is not None]
    return Simulation(
        qubits=max(len(part.wires) for part in parts),
        bond=max((chain.bond for chain in chains), default=None),
        error=2 * float(np.max(sum(chain.errors for chain in chains))),
    )


@lru_cache(4096)
def _lone_state(name: str, point: bytes, qubits: int) -> np.ndarray:
    """Other libraries ask pair by pair. Only a name is sure to mean the same circuit next time."""
    return prepare(
        trace(resolve(name), np.frombuffer(point)[None], qubits), [*range(qubits)], range(1)
    )


def _from_density_matrices(states: np.ndarray, columns: int | None) -> np.ndarray:
    """Tr(ρρ′) as one real product, quicker while ρ is small. The columns' states come first."""
    density = (states[:, :, None] * states[:, None].conj()).reshape(len(states), -1)
    # The real part is symmetric and the imaginary antisymmetric, so their sum loses nothing.
    flat = density.real + density.imag
    matrix = flat[columns:] @ flat[:columns].T
    if columns is None:
        np.fill_diagonal(matrix, 1)
    return matrix.clip(0, 1, out=matrix)


def _multiply(matrix: np.ndarray, left: Any, right: Any) -> None:
    if isinstance(left, Chains):
        matrix *= chain_fidelities(left, right)
        return
    for first in range(0, len(left), _BLOCK):
        block = slice(first, first + _BLOCK)
        # BLAS conjugates as it goes, so the states are never copied.
        matrix[block] *= _squared(zgemm(1, right.T, left[block].T, trans_a=2).T)


def _multiply_streamed(matrix: np.ndarray, register: Register) -> None:
    """Hold the columns' states, which are traced first, and pass the rows' states by them."""
    rows, held = matrix.shape
    columns = register.states(range(held))
    for block in register.blocks(range(held, held + rows), _STREAMED_AMPLITUDES):
        _multiply(matrix[block.start - held : block.stop - held], register.states(block), columns)


def _multiply_upper(matrix: np.ndarray, register: Register) -> None:
    states = register.states(range(len(matrix)))
    if isinstance(states, Chains):
        matrix *= chain_fidelities(states)
        return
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
