"""Simulated shots, each circuit's from a stream of its own, so that no draw depends on another."""

import math

import numpy as np

from shofar.compiling import compiled

_STEP = np.uint64(0x9E3779B97F4A7C15)
# A search outwards from the mode takes about √(npq) steps, and lgamma loses digits as n grows.
_LONGEST_SEARCH = 2**24
# Up to this many shots for each outcome, they are quicker to draw one by one.
_FEW_SHOTS = 4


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
    counts, few = np.zeros(chances.shape, dtype=np.int64), _FEW_SHOTS * chances.shape[1]
    levels, picks = np.empty(few), np.empty(few, dtype=np.uint64)
    for i in range(len(shots)):
        if shots[i] > few:
            _deal(streams[i], shots[i], chances[i], counts[i])
        elif shots[i]:
            _pick(chances[i].cumsum(), streams[i], 0, 1, levels, picks[: shots[i]])
            for pick in picks[: shots[i]]:
                counts[i, pick] += 1
    return counts


@compiled
def tallies(
    streams: np.ndarray, shots: np.ndarray, rows: np.ndarray, totals: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """Histograms over independent registers, as three rows: the circuit, outcome and count.

    At a point, a register reads s with the cumulative chance `totals[point, register, s]`, and
    then adds `codes[register, s]` to the outcome.
    """
    registers, size = len(codes), 1 + sum([own.max() for own in codes])
    # One spare entry lets an outcome be written down before it is known to be new.
    found, filled = np.empty((3, np.minimum(shots, size).sum() + 1), dtype=np.int64), 0
    counts, few = np.zeros(size, dtype=np.int64), min(_FEW_SHOTS * size, shots.sum())
    levels, picks, outcomes = np.empty(few), np.empty(few, np.uint64), np.empty(few, np.int64)
    for i in range(len(shots)):
        first = filled
        if shots[i] > few:
            _deal(streams[i], shots[i], _joint(totals[rows[i]], codes, size), counts)
            for seen in counts.nonzero()[0]:
                found[1, filled] = seen
                filled += 1
        else:
            outcomes[: shots[i]] = 0
            for r in range(registers):
                _pick(totals[rows[i], r], streams[i], r, registers, levels, picks[: shots[i]])
                for shot in range(shots[i]):
                    outcomes[shot] += codes[r, picks[shot]]
            for shot in range(shots[i]):
                found[1, filled] = outcome = outcomes[shot]
                filled += counts[outcome] == 0
                counts[outcome] += 1
        for entry in range(first, filled):
            found[0, entry], found[2, entry] = i, counts[found[1, entry]]
            counts[found[1, entry]] = 0
    return found[:, :filled]


@compiled
def _pick(
    totals: np.ndarray, key: np.uint64, first: int, step: int, levels: np.ndarray, picks: np.ndarray
) -> None:
    """Fill `picks` with draws from cumulative `totals`. `levels` is room to work in.

    They take every `step`-th number of the stream from `first` on. All searches halve their range
    together, which needs no branch and is four times as quick as one search after another.
    """
    for shot in range(len(picks)):
        levels[shot], picks[shot] = uniform(key, first + shot * step) * totals[-1], 0
    width = len(totals)
    while width > 1:
        half, last = np.uint64(width // 2), np.uint64(width // 2 - 1)
        for shot in range(len(picks)):
            picks[shot] += half * np.uint64(totals[picks[shot] + last] <= levels[shot])
        width -= width // 2


@compiled
def _deal(stream: np.uint64, shots: int, chances: np.ndarray, counts: np.ndarray) -> None:
    """Many shots, by one binomial draw for each outcome."""
    totals = chances.cumsum()
    for outcome in range(len(totals) - 1, -1, -1):
        if shots and chances[outcome] > 0:
            key = _mix(stream + _mix(np.uint64(outcome)))
            counts[outcome] = binomial(key, shots, chances[outcome] / totals[outcome])
            shots -= counts[outcome]


@compiled
def _joint(totals: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    chances = np.ones(size)
    for r in range(len(codes)):
        own, wires = np.zeros(size), codes[r].max()
        for s in range(codes.shape[1]):
            own[codes[r, s]] += totals[r, s] - (totals[r, s - 1] if s else 0)
        for outcome in range(size):
            chances[outcome] *= own[outcome & wires]
    return chances
