"""Matrix product states, for circuits that are too wide for state vectors but shallow.

A gate multiplies the bonds that it spans by its operator Schmidt rank, which is exact. Bonds that
have outgrown their last size are then cut back by singular values, and what that drops is added up.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pennylane as qml

from shofar.simulator.states import MemoryLimitError, require_unit_norms
from shofar.simulator.statevector import Gate, gate_matrices, merge
from shofar.simulator.tracing import Step, Trace, restrict

MAX_BOND = 64
_MAX_WORK = 2e8  # multiplications in one point's factorisations: about a second
_FREE_BOND = 4  # cheaper to carry than to compress
_CHUNK_ENTRIES = 2**21
_BLOCK_SIDE = 100  # points times bond: a block of pairs then stays in the processor's cache


@dataclass(frozen=True)
class Chains:
    """A state for each point. `sites[w]` has the shape (points, left bond, 2, right bond).

    `errors` bounds each state's trace distance from the circuit's own.
    """

    sites: list[np.ndarray]
    errors: np.ndarray

    def __len__(self) -> int:
        return len(self.errors)

    def __getitem__(self, points: slice) -> Chains:
        return Chains([site[points] for site in self.sites], self.errors[points])

    @property
    def bond(self) -> int:
        return max(site.shape[1] for site in self.sites)

    @property
    def entries(self) -> int:
        """How many numbers a point takes."""
        return sum(site[0].size for site in self.sites)


def prepare_chains(
    traces: list[Trace],
    wires: list[int],
    points: range,
    tolerance: float,
    memory_gb: float,
    bond: int = MAX_BOND,
) -> Chains:
    """The states of some traced points on `wires`, each within `tolerance` in trace distance.

    Unless the `bond` is known to stay small, one point goes first, for a quick refusal.
    """
    parts: list[tuple[np.ndarray, Chains]] = []
    done, size = 0, max(1, _CHUNK_ENTRIES // (2 * len(wires) * bond**2) * (bond <= _FREE_BOND))
    while chunk := points[done : done + size]:
        for rows, steps in restrict(traces, wires, chunk):
            parts.append((done + rows, _Evolution(len(wires), len(rows), tolerance).run(steps)))
        entries = max(chains.entries for _, chains in parts)
        if (needed := 32 * entries * len(points) / 2**30) > memory_gb:
            raise MemoryLimitError(
                f"{len(points):,} matrix product states of {len(wires)} qubits need {needed:.3g} "
                f"GB of memory, more than memory_gb={memory_gb:g}; use fewer rows or raise it"
            )
        done, size = done + size, max(1, _CHUNK_ENTRIES // entries)
    return _gather(parts, len(points))


def _gather(parts: list[tuple[np.ndarray, Chains]], points: int) -> Chains:
    """The parts in the order of their rows, with narrower bonds padded by zeros."""
    shapes = np.max([[site.shape[1:] for site in chains.sites] for _, chains in parts], axis=0)
    whole = Chains([np.zeros((points, *shape), complex) for shape in shapes], np.empty(points))
    for rows, chains in parts:
        whole.errors[rows] = chains.errors
        for target, site in zip(whole.sites, chains.sites, strict=True):
            target[rows, : site.shape[1], :, : site.shape[3]] = site
    return whole


class _Evolution:
    """Sites before `first` are isometries from the left, and those after `last` from the right."""

    def __init__(self, qubits: int, points: int, tolerance: float) -> None:
        self.sites = [np.broadcast_to(np.eye(2, 1, dtype=complex), (points, 1, 2, 1))] * qubits
        self.tolerance, self.errors, self.work = tolerance, np.zeros(points), 0
        self.settled = [1] * qubits  # each site's right bond after its last compression
        self.first, self.last = qubits - 1, 0

    def run(self, steps: list[Step]) -> Chains:
        gates = _gates(steps)
        for done, gate in enumerate(gates):
            factors = _factors(gate)
            if len(factors) > 1:
                if any(self._outgrows(wire, factor.shape[-1]) for wire, factor in factors.items()):
                    self._compress(self.tolerance * done / len(gates))
                self.first, self.last = min(self.first, *factors), max(self.last, *factors)
            for wire, factor in factors.items():
                self.sites[wire] = _act(factor, self.sites[wire])
        if any(site.shape[3] > 2 for site in self.sites):
            self._compress(self.tolerance)
        require_unit_norms(left_environments(self.sites)[-1])
        return Chains(self.sites, self.errors)

    def _outgrows(self, wire: int, rank: int) -> bool:
        bond, settled = self.sites[wire].shape[3], self.settled[wire]
        return bond > settled and bond * rank > max(_FREE_BOND, 2 * settled)

    def _compress(self, allowed: float) -> None:
        """Cut back the bonds from `first` to `last`, until the errors total at most `allowed`."""
        sites, points = self.sites, len(self.errors)
        for wire in range(self.last, self.first, -1):
            self._charge(sites[wire].reshape(points, sites[wire].shape[1], -1))
            isolate(sites, wire)
        # The cuts of one sweep are orthogonal, so the weights that they drop add up.
        each = (allowed - self.errors[:, None]) ** 2 / max(1, self.last - self.first)
        dropped = np.zeros(points)
        for wire in range(self.first, self.last):
            matrix = self._charge(sites[wire].reshape(points, -1, sites[wire].shape[3]))
            u, s, v = np.linalg.svd(matrix, full_matrices=False)
            tails = np.cumsum(s[:, ::-1] ** 2, axis=1)[:, ::-1]
            require_unit_norms(tails[:, 0])
            self.settled[wire] = bond = max(1, (tails > each).sum(axis=1).max())
            if bond > MAX_BOND:
                raise self._past_reach(f"needs bonds above {MAX_BOND}")
            lost = (s[:, bond:] ** 2).sum(axis=1)
            dropped += lost
            rest = (s[:, :bond] / np.sqrt(1 - lost)[:, None])[..., None] * v[:, :bond]
            sites[wire] = u[..., :bond].reshape(points, -1, 2, bond)
            after = sites[wire + 1]
            sites[wire + 1] = (rest @ after.reshape(points, after.shape[1], -1)).reshape(
                points, bond, 2, -1
            )
        self.errors += np.sqrt(dropped)
        self.first = self.last

    def _charge(self, matrices: np.ndarray) -> np.ndarray:
        self.work += matrices[0].size * min(matrices.shape[1:])
        if self.work > _MAX_WORK:
            raise self._past_reach("would take over a second a point")
        return matrices

    def _past_reach(self, cause: str) -> MemoryLimitError:
        return MemoryLimitError(
            f"too many qubits: {len(self.sites)} entangled ones do not fit in memory_gb as state "
            f"vectors, and their matrix product state {cause}; use fewer features or layers, join "
            "only neighbours as the 'chain' embedding does, or raise the kernel's truncation"
        )


def _gates(steps: list[Step]) -> list[Gate]:
    """Successive gates on the same wires are merged: CNOT, RZ, CNOT then only doubles a bond."""
    gates: dict[int, Gate] = {}
    since: dict[int, list[int]] = defaultdict(list)  # each wire's last joint gate, and those after
    for index, step in enumerate(steps):
        if not all(np.isfinite(values).all() for values in step.parameters):
            require_unit_norms(np.array(np.nan))
        if step.operation is qml.StatePrep:
            gates[index] = Gate(step.wires, step.parameters[0][..., None].astype(complex))
            continue
        gates[index] = Gate(step.wires, gate_matrices(step))
        if len(step.wires) > 1:
            earlier = sorted({other for wire in step.wires for other in since[wire]})
            starts = {since[wire][0] if since[wire] else None for wire in step.wires}
            if len(starts) == 1 and earlier and {*gates[earlier[0]].wires} == {*step.wires}:
                gates[index] = merge([gates.pop(other) for other in [*earlier, index]])
            since.update({wire: [index] for wire in step.wires})
        else:
            since[step.wires[0]].append(index)
    return list(gates.values())


def _factors(gate: Gate) -> dict[int, np.ndarray]:
    """A factor (points, left, out, in, right) for each wire from the gate's first to its last.

    Only the last depends on the point, so one small SVD serves them all.
    """
    count, points = len(gate.wires), len(gate.matrices)
    inputs = 1 if gate.matrices.shape[2] == 1 else 2  # a prepared state reads only |0⟩
    order = [1 + axis + side for axis in np.argsort(gate.wires) for side in (0, count)]
    rest = gate.matrices.reshape(points, *[2] * count, *[inputs] * count).transpose(0, *order)
    factors, rank = {}, 1
    for wire in range(min(gate.wires), max(gate.wires)):
        if wire not in gate.wires:
            factors[wire] = np.einsum("ab,st->astb", np.eye(rank), np.eye(2))[None]
            continue
        rest = rest.reshape(points, rank * 2 * inputs, -1)
        u, s, _ = np.linalg.svd(rest.swapaxes(0, 1).reshape(rest.shape[1], -1), full_matrices=False)
        basis = u[:, s >= 1e-14 * s[0]]
        factors[wire] = basis.reshape(1, rank, 2, inputs, -1)
        rest, rank = basis.conj().T @ rest, basis.shape[1]
    return factors | {max(gate.wires): rest.reshape(points, rank, 2, inputs, 1)}


def _act(factor: np.ndarray, site: np.ndarray) -> np.ndarray:
    (count, left, _, inputs, right), (points, before, _, after) = factor.shape, site.shape
    if count == 1:  # one long product, and not one for each point
        product = np.tensordot(site[:, :, :inputs], factor[0], (2, 2))
    else:
        columns = factor.transpose(0, 3, 1, 2, 4).reshape(points, inputs, -1)
        product = site[:, :, :inputs].swapaxes(2, 3).reshape(points, -1, inputs) @ columns
    product = product.reshape(points, before, after, left, 2, right).transpose(0, 3, 1, 4, 5, 2)
    return product.reshape(points, left * before, 2, -1)


def left_environments(sites: list[np.ndarray]) -> list[np.ndarray]:
    """For each bond, the Gram matrices (points, bra, ket) of the states to its left."""
    environments = [np.ones((len(sites[0]), 1, 1), complex)]
    for site in sites:
        points, left, _, right = site.shape
        kets = (environments[-1] @ site.reshape(points, left, -1)).reshape(points, -1, right)
        environments.append(site.reshape(points, -1, right).conj().mT @ kets)
    return environments


def isolate(sites: list[np.ndarray], wire: int) -> None:
    """Make a site an isometry from the right, and hand the rest of it to its left neighbour."""
    (points, left, _, right), before = sites[wire].shape, sites[wire - 1]
    q, r = np.linalg.qr(sites[wire].reshape(points, left, -1).mT)
    sites[wire] = q.mT.reshape(points, -1, 2, right)
    sites[wire - 1] = (before.reshape(points, -1, left) @ r.mT).reshape(*before.shape[:3], -1)


def chain_fidelities(rows: Chains, columns: Chains | None = None) -> np.ndarray:
    """|⟨row|column⟩|². Without `columns`, the pairs of rows above the diagonal, and zeros below."""
    other = rows if columns is None else columns
    matrix = np.zeros((len(rows), len(other)))
    size = max(4, _BLOCK_SIDE // max(rows.bond, other.bond))
    for top in range(0, len(rows), size):
        for left in range(top if columns is None else 0, len(other), size):
            block = slice(top, top + size), slice(left, left + size)
            matrix[block] = np.abs(_overlaps(rows[block[0]].sites, other[block[1]].sites)) ** 2
    return np.triu(matrix) if columns is None else matrix


def _overlaps(bras: list[np.ndarray], kets: list[np.ndarray]) -> np.ndarray:
    """Each product runs over all points of the other side, so that BLAS gets long matrices."""
    rows, columns = len(bras[0]), len(kets[0])
    joint = np.ones((rows, 1, columns), complex)  # (row, its bond, column and its bond)
    for bra, ket in zip(bras, kets, strict=True):
        half = bra.reshape(rows, bra.shape[1], -1).conj().mT @ joint
        half = half.reshape(rows, 2, -1, columns, ket.shape[1]).transpose(3, 4, 1, 0, 2)
        flat = ket.reshape(columns, -1, ket.shape[3])
        whole = flat.mT @ half.reshape(columns, flat.shape[1], -1)
        joint = whole.reshape(-1, rows, bra.shape[3]).transpose(1, 2, 0).copy()
    return joint[:, 0]
