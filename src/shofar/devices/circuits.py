"""What goes to a device and what comes back: circuits by shape, and their histograms."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml

from shofar.compiling import compiled
from shofar.simulator.tracing import PHASE_GATES, Trace

_MANY_ENTRIES = 2**18  # fewer are sorted at once, with nothing to compile

# Every native step has a gate of the same matrix in Qiskit.
QISKIT_NAMES = {
    **{qml.Hadamard: "h", qml.X: "x", qml.Y: "y", qml.Z: "z", qml.S: "s", qml.T: "t", qml.SX: "sx"},
    **{qml.RX: "rx", qml.RY: "ry", qml.RZ: "rz", qml.PhaseShift: "p", qml.U3: "u"},
    **{qml.CNOT: "cx", qml.CZ: "cz", qml.SWAP: "swap", qml.CSWAP: "cswap"},
    **{qml.CRX: "crx", qml.CRY: "cry", qml.CRZ: "crz", qml.ControlledPhaseShift: "cp"},
    **{qml.IsingXX: "rxx", qml.IsingYY: "ryy", qml.IsingZZ: "rzz"},
}
_ROTATIONS = PHASE_GATES | {qml.RX, qml.RY, qml.CRX, qml.CRY, qml.IsingXX, qml.IsingYY}


class Slot(NamedTuple):
    """A gate whose `angles` are places in a circuit's list of angles."""

    operation: Any
    wires: tuple[int, ...]
    angles: tuple[int, ...]

    def bound(self, angles: Sequence[float]) -> qml.operation.Operator:
        return self.operation(*(angles[place] for place in self.angles), wires=self.wires)

    def __str__(self) -> str:
        return f"{self.operation.__name__}{list(self.angles) or ''} {list(self.wires)}"


class Shape(NamedTuple):
    """Gates on `width` wires, of which the first `read` are then measured."""

    gates: tuple[Slot, ...]
    width: int
    read: int

    def __str__(self) -> str:
        return "; ".join([*map(str, self.gates), f"measure {list(range(self.read))}"])


class Batch(NamedTuple):
    """Circuits of one shape, with a row of `angles` and a number of `shots` for each."""

    shape: Shape
    angles: np.ndarray
    shots: np.ndarray


@dataclass(frozen=True)
class Histograms:
    """The outcomes of `size` circuits, as entries in rising order of `circuit`.

    Entry i says that `counts[i]` shots of `circuit[i]` read `bits[i]`, which has a 0 or 1 for each
    wire. An outcome may have several entries.
    """

    size: int
    circuit: np.ndarray
    bits: np.ndarray
    counts: np.ndarray

    @classmethod
    def of_shots(cls, bits: np.ndarray, shots: np.ndarray) -> Histograms:
        """From a row of bits for each shot, and each circuit's number of them."""
        circuit = np.repeat(np.arange(len(shots)), shots)
        ones = np.broadcast_to(np.int64(1), len(circuit))
        return cls(len(shots), circuit, bits.astype(np.uint8, copy=False), ones)

    @classmethod
    def gather(cls, size: int, parts: Sequence[tuple[np.ndarray, Histograms]]) -> Histograms:
        """Pool parts, each of which comes with the places of its circuits among `size`."""
        if not parts:
            return cls.of_shots(np.zeros((0, 1)), np.zeros(size, dtype=int))
        if len(parts) == 1 and np.array_equal(parts[0][0], np.arange(size)):
            return parts[0][1]
        circuit = np.concatenate([places[part.circuit] for places, part in parts])
        order = circuit.argsort(kind="stable")
        bits = np.concatenate([part.bits for _, part in parts])
        counts = np.concatenate([part.counts for _, part in parts])
        return cls(size, circuit[order], bits[order], counts[order])

    @cached_property
    def starts(self) -> np.ndarray:
        """Circuit c has the entries from `starts[c]` up to `starts[c + 1]`."""
        return np.r_[0, np.bincount(self.circuit, minlength=self.size).cumsum()]

    @cached_property
    def shots(self) -> np.ndarray:
        """Each circuit's shots. A device may return fewer than were asked for."""
        return self.total(1).astype(np.int64)

    def total(self, values: np.ndarray | float) -> np.ndarray:
        """Each circuit's sum, over its shots, of a value that is given for each entry."""
        return np.bincount(self.circuit, self.counts * values, self.size)

    def take(self, circuits: np.ndarray) -> Histograms:
        """The histograms of those circuits, where -1 stands for an empty one."""
        if len(circuits) == self.size and (circuits == np.arange(self.size)).all():
            return self
        lengths = np.r_[np.diff(self.starts), 0][circuits]
        circuit = np.repeat(np.arange(len(circuits)), lengths)
        shift = self.starts[circuits] - lengths.cumsum() + lengths
        entries = np.arange(len(circuit)) + shift[circuit]
        return Histograms(len(circuits), circuit, self.bits[entries], self.counts[entries])

    def widened(self, wires: int) -> Histograms:
        """With zeros for any wires that were not kept."""
        return replace(self, bits=np.pad(self.bits, [(0, 0), (0, wires - self.bits.shape[1])]))

    def merged(self, ordered: np.ndarray) -> Histograms:
        """With one entry for each outcome, except in the circuits that are marked `ordered`."""
        wires, any_ordered = self.bits.shape[1], ordered.any()
        if not any_ordered and len(self.circuit) >= max(_MANY_ENTRIES, self.size << wires):
            table = _tally(self.size, self.circuit, self.bits, self.counts)
            circuit, outcome = table.nonzero()
            return Histograms(
                self.size, circuit, every_outcome(wires)[outcome], table[circuit, outcome]
            )
        keys = [*np.packbits(self.bits, axis=1).T[::-1], self.circuit]
        if any_ordered:
            keys.insert(-1, np.arange(len(self.circuit)) * ordered[self.circuit])
        order = np.lexsort(keys)
        new = np.zeros(len(order), dtype=bool)
        new[:1] = True
        for key in keys:
            new[1:] |= np.diff(key[order]) != 0
        counts = np.bincount(new.cumsum() - 1, self.counts[order]).astype(np.int64)
        return Histograms(self.size, self.circuit[order[new]], self.bits[order[new]], counts)


@compiled
def outcome_numbers(bits: np.ndarray) -> np.ndarray:
    """Each outcome's row in `every_outcome`."""
    numbers = np.empty(len(bits), np.int64)
    for entry in range(len(bits)):
        number = 0
        for wire in range(bits.shape[1]):
            number = 2 * number + bits[entry, wire]
        numbers[entry] = number
    return numbers


@compiled
def _tally(size: int, circuit: np.ndarray, bits: np.ndarray, counts: np.ndarray) -> np.ndarray:
    table = np.zeros((size, 1 << bits.shape[1]), np.int64)
    for entry, outcome in enumerate(outcome_numbers(bits)):
        table[circuit[entry], outcome] += counts[entry]
    return table


@cache
def every_outcome(qubits: int) -> np.ndarray:
    """The bits of each outcome, of shape (2ⁿ, n), in the order of a state's amplitudes."""
    return (np.arange(2**qubits)[:, None] >> np.arange(qubits)[::-1] & 1).astype(np.uint8)


def all_zeros(bits: np.ndarray) -> np.ndarray:
    """Whether each outcome is the one that counts towards an overlap."""
    return np.asarray(~bits.any(axis=1))


class Halves:
    """Numbered sequences of gates, to be the first or the second halves of circuits."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        size = sum(len(rows) for rows, _ in traces)
        self.kind, self.place = np.empty((2, size), dtype=int)
        members: dict[tuple[Slot, ...], list[tuple[np.ndarray, np.ndarray]]] = {}
        for rows, steps in traces:
            gates: list[Slot] = []
            columns: list[np.ndarray] = []
            for operation, wires, parameters in steps:
                if any(parameter.ndim > 1 for parameter in parameters):
                    raise ValueError(f"a device cannot run {operation.__name__} on {wires}")
                places = range(len(columns), len(columns) + len(parameters))
                gates.append(Slot(operation, wires, tuple(places)))
                columns += [np.broadcast_to(parameter, len(rows)) for parameter in parameters]
            angles = np.array(columns, dtype=float).reshape(len(columns), len(rows)).T
            if not np.isfinite(angles).all():
                raise ValueError("one of the embedding's angles is NaN or infinite")
            members.setdefault(tuple(gates), []).append((rows, angles))
        self.gates, self.angles = list(members), []
        for kind, alike in enumerate(members.values()):
            rows, angles = map(np.concatenate, zip(*alike, strict=True))
            self.kind[rows], self.place[rows] = kind, np.arange(len(rows))
            self.angles.append(angles)

    @cached_property
    def digests(self) -> list[bytes]:
        names = ["; ".join(map(str, gates)).encode() for gates in self.gates]
        names = [hashlib.sha256(name).digest() for name in names]
        # Round-off, as from another BLAS, does not make another circuit.
        angles = [angles.round(9) + 0.0 for angles in self.angles]
        return [
            hashlib.sha256(names[kind] + angles[kind][place].tobytes()).digest()
            for kind, place in zip(self.kind, self.place, strict=True)
        ]


@dataclass(frozen=True)
class Circuits:
    """Every first half followed by every second half. Circuits are built only when they are due.

    The last first half and the last two second halves are for controls: see `coin` and `inverted`.
    """

    firsts: Halves
    seconds: Halves
    width: int
    read: int

    @property
    def coin(self) -> tuple[int, int]:
        """The halves that toss a coin on each wire that is read. Those shots keep their order."""
        return len(self.firsts.kind) - 1, len(self.seconds.kind) - 2

    @property
    def inverted(self) -> int:
        """The second half that repeats the last probe, and then inverts every bit."""
        return len(self.seconds.kind) - 1

    def digests(self, device: str, pairs: np.ndarray) -> list[bytes]:
        """What the archive knows each (first, second) of `pairs` by."""
        setting = f"{device} {self.width} {self.read}".encode()
        firsts, seconds = self.firsts.digests, self.seconds.digests
        return [
            hashlib.sha256(setting + firsts[first] + seconds[second]).digest()[:16]
            for first, second in pairs.tolist()
        ]

    def batches(self, pairs: np.ndarray, shots: np.ndarray) -> Iterator[tuple[np.ndarray, Batch]]:
        """The circuits by shape, in order of first appearance, with their places in `pairs`."""
        firsts, seconds = self.firsts, self.seconds
        kinds = firsts.kind[pairs[:, 0]] * len(seconds.gates) + seconds.kind[pairs[:, 1]]
        for kind in dict.fromkeys(kinds.tolist()):
            places = np.flatnonzero(kinds == kind)
            first, second = divmod(kind, len(seconds.gates))
            gates, targets = _join(firsts.gates[first], seconds.gates[second])
            opening = firsts.angles[first][firsts.place[pairs[places, 0]]]
            angles = np.zeros((len(places), sum(len(gate.angles) for gate in gates)))
            angles[:, : opening.shape[1]] = opening
            closing = seconds.angles[second][seconds.place[pairs[places, 1]]]
            np.add.at(angles.T, targets, closing.T)
            yield places, Batch(Shape(gates, self.width, self.read), angles, shots[places])


@cache
def _join(first: tuple[Slot, ...], second: tuple[Slot, ...]) -> tuple[tuple[Slot, ...], np.ndarray]:
    """The gates of both halves, and the angle that each of the second half's is added to.

    Rotations that meet become one, which halves the two-qubit gates of an IQP overlap.
    """
    gates = list(first)
    targets: list[int] = []
    count = sum(len(gate.angles) for gate in first)
    for gate in second:
        if (twin := _rotation_to_extend(gates, gate)) is None:
            twin = gate._replace(angles=tuple(range(count, count + len(gate.angles))))
            count += len(gate.angles)
            gates.append(twin)
        targets += twin.angles
    return tuple(gates), np.array(targets, dtype=int)


def _rotation_to_extend(earlier: list[Slot], gate: Slot) -> Slot | None:
    if gate.operation in _ROTATIONS:
        for other in reversed(earlier):
            if other[:2] == gate[:2]:
                return other
            diagonal = {other.operation, gate.operation} <= PHASE_GATES
            if not (diagonal or set(other.wires).isdisjoint(gate.wires)):
                break
    return None
