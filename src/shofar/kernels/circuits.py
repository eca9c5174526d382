"""The two circuits that measure an overlap (Figure 2)."""

from collections.abc import Mapping
from functools import cache, reduce
from itertools import product

import numpy as np
import pennylane as qml
from numpy.typing import ArrayLike

from shofar.kernels.embeddings import Embedding, resolve
from shofar.kernels.noise import NoiseModel
from shofar.simulator.tracing import record

Operations = list[qml.operation.Operator]

_MAX_CHANNEL_QUBITS = 5  # the channel has 4ⁿ Kraus matrices


def overlap_tape(
    embedding: Embedding, x: ArrayLike, y: ArrayLike, noise: NoiseModel, shots: int | None = None
) -> qml.tape.QuantumScript:
    """The circuit `noise.circuit` for one pair of points. A shot succeeds if it reads all zeros."""
    circuit = resolve(embedding)
    first, second = (record(circuit, np.array(point, float), noise.qubits) for point in (x, y))
    return compare(first, second, noise, shots)


def compare(
    first: Operations, second: Operations, noise: NoiseModel, shots: int | None
) -> qml.tape.QuantumScript:
    """`overlap_tape`, given the operations that prepare the two states."""
    with qml.QueuingManager.stop_recording():
        operations, read = (_gates if noise.circuit == "gates" else _swap)(first, second, noise)
        measurement = qml.counts(wires=read) if shots else qml.probs(wires=read)
    return qml.tape.QuantumScript(operations, [measurement], shots=shots)


def width(noise: NoiseModel) -> int:
    """How many wires the circuit needs."""
    return noise.qubits if noise.circuit == "gates" else 2 * noise.qubits + 1


def successes(counts: Mapping[str, int]) -> int:
    return int(sum(count for outcome, count in counts.items() if "1" not in outcome))


def _gates(first: Operations, second: Operations, noise: NoiseModel) -> tuple[Operations, range]:
    """Prepare one state and undo the other (Eq. 21)."""
    wires = range(noise.qubits)
    channel = _depolarizing(noise, wires)
    undo = [qml.adjoint(op) for op in reversed(second)]
    return [*first, *channel, *undo, *channel], wires


def _swap(first: Operations, second: Operations, noise: NoiseModel) -> tuple[Operations, range]:
    """Prepare both states, and swap them under the control of wire 0 (Eq. 24)."""
    registers = range(1, noise.qubits + 1), range(noise.qubits + 1, width(noise))
    operations = []
    for preparation, wires in zip((first, second), registers, strict=True):
        operations += [op.map_wires(dict(enumerate(wires))) for op in preparation]
        operations += _depolarizing(noise, wires)
    swaps = [qml.CSWAP([0, *pair]) for pair in zip(*registers, strict=True)]
    return [*operations, qml.Hadamard(0), *swaps, qml.Hadamard(0)], range(1)


def _depolarizing(noise: NoiseModel, wires: range) -> Operations:
    """Eq. 115's channel on a whole register."""
    if not noise.depolarizing:
        return []
    if len(wires) > _MAX_CHANNEL_QUBITS:
        raise ValueError(
            f"a circuit can hold the depolarizing channel of up to {_MAX_CHANNEL_QUBITS} qubits, "
            f"not {len(wires)}; without a device, any number is simulated"
        )
    return [qml.QubitChannel(_kraus(noise.depolarizing, len(wires)), wires=wires)]


@cache
def _kraus(rate: float, qubits: int) -> list[np.ndarray]:
    """A uniformly random Pauli word leaves the maximally mixed state."""
    paulis = [np.eye(2), *(pauli.compute_matrix() for pauli in (qml.X, qml.Y, qml.Z))]
    chances = np.full(4**qubits, rate / 4**qubits)
    chances[0] += 1 - rate
    words = (reduce(np.kron, word) for word in product(paulis, repeat=qubits))
    return [np.sqrt(chance) * word for chance, word in zip(chances, words, strict=True)]
