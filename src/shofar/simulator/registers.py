"""Split a circuit into registers that no gate joins, and choose how each is simulated."""

from dataclasses import dataclass

import numpy as np
import pennylane as qml

from shofar.simulator.chain import MAX_BOND, Chains, prepare_chains
from shofar.simulator.states import MEMORY_GB, prepare, states_fit
from shofar.simulator.tracing import Trace

TRUNCATION = 1e-9

_MIN_REGISTER = 4  # narrower registers would save less than their pass over the matrix costs
_MIN_CHAIN = 11  # narrower state vectors are quicker than any chain
_RANK_FOUR = {qml.SWAP, qml.IsingXY, qml.QubitUnitary, qml.StatePrep}


@dataclass(frozen=True)
class Register:
    """Some wires of a traced circuit. With a `tolerance`, their states are `Chains` within it."""

    traces: list[Trace]
    wires: list[int]
    tolerance: float | None
    memory_gb: float

    def states(self, points: range) -> np.ndarray | Chains:
        if self.tolerance is None:
            return prepare(self.traces, self.wires, points)
        return self.chains(points)

    def chains(self, points: range) -> Chains:
        return prepare_chains(
            self.traces, self.wires, points, self.tolerance or 0, self.memory_gb, self.bond()
        )

    def blocks(self, points: range, amplitudes: int) -> list[range]:
        """`points` in parts whose states take about that many numbers at most."""
        width = len(self.wires)
        each = 2**width if self.tolerance is None else 2 * width * self.bond() ** 2
        size = max(1, amplitudes // each)
        return [points[first : first + size] for first in range(0, len(points), size)]

    def bond(self) -> int:
        return min(MAX_BOND, 2 ** _crossings(self.traces, self.wires))


def split(
    traces: list[Trace],
    qubits: int,
    held: int,
    memory_gb: float = MEMORY_GB,
    truncation: float = TRUNCATION,
) -> list[Register]:
    """The registers, for `held` states at once, each within `truncation` / 2 in trace distance."""
    groups = unjoined(traces, qubits)
    chained = [
        not states_fit(held, len(wires), memory_gb) or is_shallow(traces, wires) for wires in groups
    ]
    return [
        Register(traces, wires, truncation / 2 / sum(chained) if chain else None, memory_gb)
        for wires, chain in zip(groups, chained, strict=True)
    ]


def unjoined(traces: list[Trace], qubits: int) -> list[list[int]]:
    """Groups of wires, with no gate between two groups."""
    joined = {wire: frozenset([wire]) for wire in range(qubits)}
    for wires in {step.wires for _, steps in traces for step in steps}:
        union = frozenset().union(*(joined[wire] for wire in wires))
        joined.update(dict.fromkeys(union, union))
    groups: list[list[int]] = []
    for group in dict.fromkeys(joined.values()):
        if groups and len(groups[-1]) + len(group) <= _MIN_REGISTER:
            groups[-1] += sorted(group)
        else:
            groups.append(sorted(group))
    return groups


def is_shallow(traces: list[Trace], wires: list[int]) -> bool:
    """Whether an overlap of chains is sure to cost less than one of state vectors."""
    if len(wires) < _MIN_CHAIN:
        return False
    bond = 2 ** _crossings(traces, wires)
    return bond <= MAX_BOND and 16 * len(wires) * bond**3 < 2 ** len(wires)


def _crossings(traces: list[Trace], wires: list[int]) -> int:
    """log₂ of the widest bond that the gates could make."""
    place = {wire: index for index, wire in enumerate(wires)}
    crossings = np.zeros((len(traces), len(wires)), int)
    for counts, (_, steps) in zip(crossings, traces, strict=True):
        for step in steps:
            if len(step.wires) > 1 and step.wires[0] in place:
                first, last = place[min(step.wires)], place[max(step.wires)]
                counts[first:last] += len(step.wires) if step.operation in _RANK_FOUR else 1
    return int(crossings.max())
