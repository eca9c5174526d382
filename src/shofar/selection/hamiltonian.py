"""H(s) = -(1 - s) Σσˣ + s E (Eq. 2), applied to states without building its matrix.

E is diagonal, and is given as `energies`: one for each of the 2ⁿ basis states.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

GAP_QUBITS = 14
EVOLUTION_QUBITS = 18
# One small matrix product acts on this many qubits faster than a pass over the state for each.
_GROUP = 5
_TIE = 1e-10


def check_qubits(qubits: int, limit: int, task: str) -> None:
    if qubits > limit:
        raise ValueError(
            f"{task} is limited to {limit} qubits, one for each candidate feature, "
            f"but this problem has {qubits}."
        )


def qubit_count(energies: np.ndarray) -> int:
    qubits = len(energies).bit_length() - 1
    if qubits < 1 or len(energies) != 2**qubits or not np.isfinite(energies).all():
        raise ValueError(
            f"Expected 2^n finite energies with n ≥ 1, but got {len(energies)} values."
        )
    return qubits


def ground_space(energies: np.ndarray) -> np.ndarray:
    """A mask of the basis states that tie for the lowest energy."""
    return energies <= energies.min() + _TIE * np.ptp(energies)


def largest_flip(energies: np.ndarray) -> float:
    """The most that flipping one qubit changes the energy."""
    pairs = (energies.reshape(-1, 2, 2**qubit) for qubit in range(qubit_count(energies)))
    return max(float(np.abs(pair[:, 0] - pair[:, 1]).max()) for pair in pairs)


def unit_scale(energies: np.ndarray) -> np.ndarray:
    """Energies from 0 to n, the size of the driver's. Gaps compare only at a fixed scale.

    >>> unit_scale(np.array([-1.0, 0.0, 1.0, 3.0])).tolist()
    [0.0, 0.5, 1.0, 2.0]
    """
    return (energies - energies.min()) * qubit_count(energies) / (np.ptp(energies) or 1.0)


def qubit_groups(qubits: int) -> Iterator[tuple[np.ndarray, int]]:
    """Split the qubits in groups. Yield each one's Hamming distances and its lowest bit's value."""
    groups = -(-qubits // _GROUP)
    for group in range(groups):
        low, high = qubits * group // groups, qubits * (group + 1) // groups
        yield _distances(high - low), 2**low


@cache
def _distances(qubits: int) -> np.ndarray:
    states = np.arange(2**qubits)
    return np.bitwise_count(states[:, None] ^ states).astype(np.intp)


def apply_to_group(matrix: np.ndarray, stride: int, states: np.ndarray) -> np.ndarray:
    """Apply a symmetric `matrix` to one group of qubits of a state, or of each row of `states`."""
    if stride == 1:
        return (states.reshape(-1, len(matrix)) @ matrix).reshape(states.shape)
    return (matrix @ states.reshape(-1, len(matrix), stride)).reshape(states.shape)


def flip_sum(states: np.ndarray) -> np.ndarray:
    """Σσˣ applied to a state, or to each row of `states`."""
    total = np.zeros_like(states)
    for distances, stride in qubit_groups(states.shape[-1].bit_length() - 1):
        total += apply_to_group((distances == 1).astype(float), stride, states)
    return total
