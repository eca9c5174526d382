"""Simulated shots, each circuit's from a stream of its own, so that no draw depends on another."""

import math

import numpy as np

from shofar.compiling import compiled

_STEP = np.uint64(0x9E3779B97F4A7C15)
# A search outwards from the mode takes about √(npq) steps, and lgamma loses digits as n grows.
_LONGEST_SEARCH = 2**24


def keys(*identity: np.ndarray | int) -> np.ndarray:
    """A stream's key for each combination of these whole numbers, which are broadcast together."""
    parts = np.broadcast_arrays(*identity)
    mixed = np.zeros(parts[0].size, dtype=np.uint64)
    for part in parts:
        _absorb(mixed, part.astype(np.uint64).ravel())
    return mixed.reshape(parts[0].shape)


@compiled
def _absorb(mixed: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(mixed)):
        mixed[i] = _mix(mixed[i] + _STEP + _mix(values[i]))


@compiled
def _mix(z: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def uniform(key: np.uint64, index: int) -> float:
    """The stream's number at `index`, in [0, 1)."""
    return (_mix(key + np.uint64(index + 1) * _STEP) >> np.uint64(11)) * 2.0**-53


@compiled
def binomial(key: np.uint64, shots: int, chance: float) -> int:
    total = 0
    for piece in range(-(-shots // _LONGEST_SEARCH)):
        size = min(_LONGEST_SEARCH, shots - piece * _LONGEST_SEARCH)
        rarer = _invert(uniform(key, piece), size, min(chance, 1 - chance))
        total += rarer if chance <= 0.5 else size - rarer
    return total


@compiled
def _invert(left: float, n: int, p: float) -> int:
    """The count at which the binomial law, of p ≤ ½ and summed from its mode, passes `left`."""
    if p <= 0:
        return 0
    odds = p / (1 - p)
    if n <= 16:
        low = high = 0
        below = above = (1 - p) ** n
    else:
        low = high = min(int((n + 1) * p), n)
        ways = math.lgamma(n + 1) - math.lgamma(low + 1) - math.lgamma(n - low + 1)
        below = above = math.exp(ways + low * math.log(p) + (n - low) * math.log1p(-p))
    mode = low
    left -= above
    while left >= 0 and max(below, above) > 1e-18:
        above *= odds * (n - high) / (high + 1)
        high += 1
        left -= above
        if left < 0:
            return high
        below *= low / (odds * (n - low + 1))
        low -= 1
        left -= below
        if left < 0:
            return low
    return mode


@compiled
def binomials(streams: np.ndarray, shots: np.ndarray, chances: np.ndarray) -> np.ndarray:
    successes = np.empty(len(shots), dtype=np.int64)
    for i in range(len(shots)):
        successes[i] = binomial(streams[i], shots[i], chances[i])
    return successes


@compiled
def multinomials(streams: np.ndarray, shots: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Counts shaped like `chances`, whose rows are normalised here."""
    counts = np.zeros(chances.shape, dtype=np.int64)
    for i in range(len(shots)):
        totals, left = chances[i].cumsum(), shots[i]
        if left <= 4 * len(totals):
            for shot in range(left):
                drawn = np.searchsorted(totals, uniform(streams[i], shot) * totals[-1], "right")
                counts[i, min(drawn, len(totals) - 1)] += 1
            continue
        for outcome in range(len(totals) - 1, -1, -1):
            if left and chances[i, outcome] > 0:
                key = _mix(streams[i] + _mix(np.uint64(outcome)))
                counts[i, outcome] = binomial(key, left, chances[i, outcome] / totals[outcome])
                left -= counts[i, outcome]
    return counts
