"""What measuring matrix product states gives: shots, moments, and each qubit's Bloch vector."""

from functools import lru_cache

import numpy as np

from shofar.compiling import compiled
from shofar.simulator.chain import Chains, isolate, left_environments
from shofar.simulator.draws import uniform
from shofar.simulator.statevector import pauli_words

Wires = tuple[int, ...]

_PAULIS = pauli_words(1)[1:]


def canonical(chains: Chains) -> list[np.ndarray]:
    """The sites as isometries from the right, as the functions below take them."""
    sites = list(chains.sites)
    for wire in range(len(sites) - 1, 0, -1):
        isolate(sites, wire)
    return [np.ascontiguousarray(site) for site in sites]


def bloch_vectors(states: np.ndarray | Chains) -> np.ndarray:
    """⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each qubit, of shape (points, qubits, 3)."""
    if isinstance(states, Chains):
        sites = canonical(states)
        reduced = [
            np.einsum("pasc,patc->pst", site.conj(), (left @ _flat(site)).reshape(site.shape))
            for site, left in zip(sites, left_environments(sites), strict=False)
        ]
    else:
        reduced = [_reduced(states, wire) for wire in range(states.shape[1].bit_length() - 1)]
    return np.einsum("wpst,kst->pwk", reduced, _PAULIS).real


def bloch_cotangents(states: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """What `Differentiated.gradient` takes, given a function's `slopes` in the Bloch vectors."""
    total = np.zeros_like(states)
    for wire, observables in enumerate(np.einsum("pwk,kst->wpst", slopes, _PAULIS)):
        halves = states.reshape(len(states), 2**wire, 2, -1)
        total += np.einsum("pst,patb->pasb", observables, halves).reshape(states.shape)
    return total


def _reduced(states: np.ndarray, wire: int) -> np.ndarray:
    halves = states.reshape(len(states), 2**wire, 2, -1).swapaxes(1, 2).reshape(len(states), 2, -1)
    return np.vecdot(halves[:, :, None], halves[:, None])


def _flat(site: np.ndarray) -> np.ndarray:
    return site.reshape(*site.shape[:2], -1)


def draw_shots(
    sites: list[np.ndarray], points: np.ndarray, shots: np.ndarray, streams: np.ndarray, kept: float
) -> np.ndarray:
    """Bits (Σ shots, qubits): `shots[i]` of `points[i]`. A share 1 − `kept` is uniform noise."""
    shapes = np.array([site.shape[1::2] for site in sites])
    packed = np.concatenate([site.reshape(len(site), -1) for site in sites], axis=1)
    return _draw(packed, shapes, points, shots, streams, kept)


@compiled
def _draw(
    packed: np.ndarray,
    shapes: np.ndarray,
    points: np.ndarray,
    shots: np.ndarray,
    streams: np.ndarray,
    kept: float,
) -> np.ndarray:
    qubits, row = len(shapes), 0
    bits = np.empty((shots.sum(), qubits), np.uint8)
    state, branches = np.empty((2, 2 * shapes.max()), np.complex128)
    for job in range(len(points)):
        entries = packed[points[job]]
        for shot in range(shots[job]):
            first = shot * (qubits + 1)
            noisy = uniform(streams[job], first + qubits) >= kept
            state[0], at = 1, 0
            for wire in range(qubits):
                left, right = shapes[wire, 0], shapes[wire, 1]
                zero = total = 0.0
                for branch in range(2 * right):
                    amplitude = 0j
                    for bond in range(left):
                        amplitude += state[bond] * entries[at + 2 * right * bond + branch]
                    branches[branch] = amplitude
                    total += amplitude.real**2 + amplitude.imag**2
                    if branch == right - 1:
                        zero = total
                drawn = uniform(streams[job], first + wire)
                bit = int(drawn * total >= zero)
                bits[row, wire] = drawn >= 0.5 if noisy else bit
                stretch = 1 / np.sqrt(total - zero if bit else zero)
                for bond in range(right):
                    state[bond] = branches[bit * right + bond] * stretch
                at += 2 * left * right
            row += 1
    return bits


def chance_of_zeros(sites: list[np.ndarray]) -> np.ndarray:
    amplitudes = np.ones((len(sites[0]), 1, 1))
    for site in sites:
        amplitudes = amplitudes @ site[:, :, 0]
    return np.abs(amplitudes[:, 0, 0]) ** 2


def parity_moments(sites: list[np.ndarray], terms: tuple[Wires, ...]) -> tuple[np.ndarray, ...]:
    """For products of Z on one or two wires: their means (points, terms), and the second moments
    (terms, terms), summed over the points.

    A product of two terms is a head followed by a tail. One sweep carries every head along the
    chain, and closes them all with the tails that start at each wire.
    """
    halves, heads, tails, own = _halves(terms)
    starts = np.array([half[0] if half else -1 for half in halves])
    points = len(sites[0])
    means, table = np.ones((points, len(halves))), np.full((len(halves),) * 2, float(points))
    carried = np.ones((points, 1, 1, 1), complex)  # (point, bra's bond, head, ket's bond)
    for wire, site in enumerate(sites):
        if (new := np.flatnonzero(starts == wire)).size:
            closing = np.stack([_tail(sites, halves[tail]) for tail in new], axis=-1)
            closed = carried.swapaxes(1, 2).reshape(points, carried.shape[2], -1) @ closing
            means[:, new], table[: closed.shape[1], new] = closed[:, 0].real, closed.real.sum(0)
            carried = np.concatenate([carried, carried[:, :, [0] * len(new)]], axis=2)
        signs = np.array([1 - 2 * (wire in half) for half in halves[: carried.shape[2]]])
        carried = _carry(carried, site, signs)
    return means[:, own], table[heads, tails]


def _carry(carried: np.ndarray, site: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Environments past one more site, with Z on it where the sign is −1."""
    points, left, _, right = site.shape
    flat = carried.reshape(points, -1, left)
    zero, one = (
        (site[:, :, bit].conj().mT @ (flat @ site[:, :, bit]).reshape(points, left, -1))
        for bit in range(2)
    )
    return (zero + one * signs.repeat(right)).reshape(points, right, -1, right)


def _tail(sites: list[np.ndarray], wires: Wires) -> np.ndarray:
    points, *_, bond = sites[wires[-1]].shape
    carried = np.broadcast_to(np.eye(bond)[:, None], (points, bond, 1, bond))
    for wire in range(wires[-1], wires[0] - 1, -1):
        carried = _carry(carried, sites[wire].swapaxes(1, 3), np.array([1 - 2 * (wire in wires)]))
    return carried.reshape(points, -1)


@lru_cache(4)
def _halves(terms: tuple[Wires, ...]) -> tuple[list[Wires], np.ndarray, np.ndarray, list[int]]:
    """The halves by first wire, the head and tail of each product, and where the terms are."""
    known = {(), *(tuple(sorted(term)) for term in terms)}
    splits = []
    for first in terms:
        for second in terms:
            wires = tuple(sorted({*first} ^ {*second}))
            cuts = range(max(0, len(wires) - 2), max(1, min(3, len(wires))))
            ways = [(wires[:cut], wires[cut:]) for cut in cuts]
            splits.append(max(ways, key=lambda way: (way[0] in known) + (way[1] in known)))
    halves = sorted(known.union(*splits))
    place = {half: index for index, half in enumerate(halves)}
    heads, tails = np.array([[place[half] for half in way] for way in splits]).T
    shape = len(terms), len(terms)
    return halves, heads.reshape(shape), tails.reshape(shape), [place[*sorted(t),] for t in terms]
