"""The circuits that measure a kernel: a probe after the embedding, or the SWAP test (Figure 2)."""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np
import pennylane as qml

from shofar.devices.circuits import Circuits, Halves
from shofar.kernels.noise import NoiseModel
from shofar.kernels.probes import Probe, probe_traces
from shofar.simulator.statevector import pauli_words
from shofar.simulator.tracing import Circuit, Step, Trace, record, trace

_MAX_CHANNEL_QUBITS = 5  # the channel has 4ⁿ Kraus matrices


def kernel_circuits(
    circuit: Circuit,
    X: np.ndarray,
    probes: Sequence[Probe],
    noise: NoiseModel,
    flipped: Sequence[bool] | None = None,
) -> Circuits:
    """Each point of X under each probe. The SWAP circuit takes overlap probes alone.

    Under readout mitigation, the probes that are `flipped` end by inverting every bit.
    The halves of the controls follow, as `Circuits` expects them.
    """
    swap = noise.circuit == "swap"
    width, read = (2 * noise.qubits + 1 if swap else noise.qubits), noise.wires_read
    firsts = _placed(trace(circuit, X, noise.qubits, native=True), int(swap), noise)
    seconds = _second_halves(circuit, probes, noise)
    if noise.readout is not None:
        # Circuits that calibrate the readout differ by an angle alone, so they get the same qubits.
        turns = np.pi * np.broadcast_to(False if flipped is None else flipped, len(probes))
        seconds = [Trace(rows, steps + _turned(turns[rows], read)) for rows, steps in seconds]
    [(_, last)] = _second_halves(circuit, probes[-1:], noise)
    firsts.append(Trace(np.array([len(X)]), _hadamards(read)))
    seconds.append(Trace(np.array([len(probes)]), []))
    seconds.append(Trace(np.array([len(probes) + 1]), last + _turned(np.array([np.pi]), read)))
    return Circuits(Halves(firsts), Halves(seconds), width, read)


def _second_halves(circuit: Circuit, probes: Sequence[Probe], noise: NoiseModel) -> list[Trace]:
    n = noise.qubits
    if noise.circuit == "gates":
        # One state is prepared, and the other undone (Eq. 21).
        return _placed(probe_traces(probes, circuit, n, native=True), 0, noise)
    # Both states are prepared, and swapped under the control of wire 0 (Eq. 24).
    landmarks = trace(circuit, np.array([probe[0] for probe in probes]), n, native=True)
    swaps = [Step(qml.CSWAP, (0, 1 + wire, 1 + n + wire), ()) for wire in range(n)]
    test = [*_hadamards(1), *swaps, *_hadamards(1)]
    return [Trace(rows, steps + test) for rows, steps in _placed(landmarks, 1 + n, noise)]


def _turned(angles: np.ndarray, wires: int) -> list[Step]:
    return [Step(qml.RX, (wire,), (angles,)) for wire in range(wires)]


def first_format_digests(
    circuit: Circuit,
    X: np.ndarray,
    Y: np.ndarray,
    noise: NoiseModel,
    device: str,
    pairs: np.ndarray,
) -> list[bytes]:
    """What a counts folder of format 1 knows the overlap circuit of each (row, column) by."""

    @cache
    def digest(side: int, row: int) -> bytes:
        total = hashlib.sha256()
        for op in record(circuit, (X, Y)[side][row].copy(), noise.qubits):
            leaves, structure = qml.pytrees.flatten(op)
            total.update(repr(structure).encode())
            for leaf in leaves:
                total.update(np.asarray(leaf).tobytes())
        return total.digest()

    setting = repr((device, noise.circuit, noise.depolarizing, noise.qubits)).encode()
    return [
        hashlib.sha256(setting + digest(0, row) + digest(1, column)).digest()[:16]
        if row < len(X) and column < len(Y)
        else b""
        for row, column in pairs.tolist()
    ]


def depolarize(rate: float, wires: Sequence) -> qml.QubitChannel:
    """Eq. 115's channel on a whole register."""
    return qml.QubitChannel(_kraus(rate, len(wires)), wires=wires)


def _hadamards(wires: int) -> list[Step]:
    return [Step(qml.Hadamard, (wire,), ()) for wire in range(wires)]


def _placed(traces: list[Trace], first_wire: int, noise: NoiseModel) -> list[Trace]:
    """The steps on the register that starts at `first_wire`, followed by its noise."""
    channel = []
    if noise.depolarizing:
        if noise.qubits > _MAX_CHANNEL_QUBITS:
            raise ValueError(
                f"a circuit can hold the depolarizing channel of up to {_MAX_CHANNEL_QUBITS} "
                f"qubits, not {noise.qubits}; without a device, any number is simulated"
            )
        channel = [Step(depolarize, tuple(range(noise.qubits)), (np.array([noise.depolarizing]),))]
    return [
        Trace(
            rows,
            [s._replace(wires=tuple(first_wire + w for w in s.wires)) for s in steps + channel],
        )
        for rows, steps in traces
    ]


@cache
def _kraus(rate: float, qubits: int) -> list[np.ndarray]:
    """A uniformly random Pauli word leaves the maximally mixed state."""
    chances = np.full(4**qubits, rate / 4**qubits)
    chances[0] += 1 - rate
    return list(np.sqrt(chances)[:, None, None] * pauli_words(qubits))
