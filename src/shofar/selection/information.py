"""Mutual information, in nats, between columns of level codes (Eq. 13).

`codes` has one row per feature and one column per sample. Its values are small integers from 0.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc, chdtri, entr, gammaln, xlogy

# Two counts share one float32, whose 24 bits are exact while each count stays below 2^12.
_COUNT_BITS = 12
# A cell is sparse if it expects fewer samples than this.
_SPARSE = 10


def joint_counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The contingency table of two coded columns."""
    height, width = int(first.max()) + 1, int(second.max()) + 1
    cells = first.astype(np.intp) * width + second
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    """I(first; second). Exactly 0 if either is constant."""
    return table_information(joint_counts(first, second))


def table_information(table: np.ndarray) -> float:
    """The MI between a contingency table's rows and its columns."""
    samples = table.sum()
    rows, columns = np.nonzero(table)
    counts = table[rows, columns]
    ratio = counts * samples / (table.sum(axis=1)[rows] * table.sum(axis=0)[columns])
    return max(float(counts @ np.log(ratio)) / int(samples), 0.0)


def entropy(column: np.ndarray) -> float:
    return float(entr(np.bincount(column) / len(column)).sum())


@dataclass(frozen=True)
class Chance:
    """Counted MI under shuffled labels: `unit` times a χ² variable with `freedom` degrees.

    χ² holds where no cell is sparse. Elsewhere it is stretched to the exact `mean`, if need be.
    """

    mean: float
    freedom: int
    samples: int

    @classmethod
    def of(cls, table: np.ndarray) -> "Chance":
        """For a contingency table's margins."""
        down, across = (sums[sums > 0] for sums in (table.sum(axis=1), table.sum(axis=0)))
        samples, freedom = int(down.sum()), (len(down) - 1) * (len(across) - 1)
        if down.min() * across.min() >= _SPARSE * samples:
            return cls(freedom / (2 * samples), freedom, samples)
        (a, times_a), (b, times_b) = (
            np.unique(sums, return_counts=True) for sums in (down, across)
        )
        excess = _cell_excess(a[:, None], b, samples)
        return cls(float((np.outer(times_a, times_b) * excess).sum()) / samples, freedom, samples)

    def beyond(self, coarser: "Chance") -> "Chance":
        """For what splitting the rows of a `coarser` table adds to its MI."""
        return Chance(self.mean - coarser.mean, self.freedom - coarser.freedom, self.samples)

    @property
    def unit(self) -> float:
        return max(1 / (2 * self.samples), self.mean / max(self.freedom, 1))

    def p_value(self, information: float) -> float:
        return float(chdtrc(self.freedom, max(information, 0) / self.unit)) if self.freedom else 1.0

    def threshold(self, p_value: float) -> float:
        return float(chdtri(self.freedom, p_value)) * self.unit if self.freedom else 0.0


def trend_p_value(table: np.ndarray) -> float:
    """The chance that shuffled classes (columns) differ as much in their mean level (rows).

    A steady rise shows here in fewer samples than it does in MI.
    """
    sizes, classes = table.sum(axis=1), table.sum(axis=0)
    shares, levels = sizes / sizes.sum(), np.arange(len(table))
    levels = levels - levels @ shares
    spread = ((levels @ table) ** 2 / classes).sum() / (levels**2 @ shares)
    return float(chdtrc(len(classes) - 1, spread))


def _cell_excess(a: np.ndarray, b: np.ndarray, samples: int) -> np.ndarray:
    """The mean of x·ln(x / E[x]) for the hypergeometric count x of a cell with margins a and b."""
    a, b = np.broadcast_arrays(a, b)
    expected = a * b / samples
    excess = (1 - a / samples) * (1 - b / samples) / 2
    sparse = expected < _SPARSE
    a, b, x = a[sparse, None], b[sparse, None], np.arange(1, 5 * _SPARSE)
    rest = samples - a - b + x
    logs = sum(gammaln(n + 1) for n in (a, b, samples - a, samples - b)) - gammaln(samples + 1)
    # An impossible count puts a pole of gammaln here, and gets the weight 0.
    logs = logs - sum(gammaln(n + 1) for n in (x, a - x, b - x, rest))
    excess[sparse] = (np.exp(logs) * x * np.log(x / expected[sparse, None])).sum(axis=1)
    return excess


def pairwise_information(codes: np.ndarray) -> np.ndarray:
    """I(Xi; Xj) for every pair of features, with a zero diagonal."""
    return _information(codes, np.array([0, codes.shape[1]]))[0]


def redundancy_and_synergy(codes: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """I(Xi; Xj) and I(Xi; Xj | Y) for every pair of features, with zero diagonals.

    Each class adds a table, and so a table's upward bias. Miller and Madow's estimate of that
    addition is taken off, which leaves the same bias in both.
    """
    codes = codes.take(np.argsort(target, kind="stable"), axis=1)
    edges = np.unique(np.append(0, np.bincount(target).cumsum()))
    redundancy, synergy = _information(codes, edges)
    added = sum(pair_bias(codes[:, low:high]) for low, high in pairwise(edges)) - pair_bias(codes)
    return redundancy, synergy - added / len(target)


def _information(codes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """MI over all samples and, if `edges` part them into several runs, its mean within the runs.

    All contingency tables come from products of indicator matrices, and those of the runs add up
    to the whole's. Level 0 needs no indicator, since its cells follow from the margins.
    """
    runs = [slice(low, high) for low, high in pairwise(edges)]
    information = np.zeros((min(len(runs), 2), len(codes), len(codes)))
    varying = np.flatnonzero(codes.max(axis=1) > codes.min(axis=1))
    if len(varying) < 2:
        return information
    codes = codes[varying]
    samples = codes.shape[1]
    starts = np.append(0, np.cumsum(codes.max(axis=1), dtype=np.intp))
    indicators = np.empty((starts[-1], samples), dtype=np.float32)
    totals = np.empty((len(runs), starts[-1]), dtype=np.int32)
    for column, (start, end) in zip(codes, pairwise(starts), strict=True):
        found = column == np.arange(1, end - start + 1, dtype=codes.dtype)[:, None]
        indicators[start:end] = found
        totals[:, start:end] = np.add.reduceat(found, edges[:-1], axis=1, dtype=np.int32).T
    count_log = xlogy(np.arange(samples + 1), np.arange(samples + 1))

    block = min(max(len(codes) // 16, 32), 128)
    for first in range(0, len(codes), block):
        last = min(first + block, len(codes))
        low, high = starts[first], starts[last]
        cells = np.ix_(varying[first:last], varying[first:])
        summed = partial(_summed_information, starts[first:] - low, last - first, count_log)
        whole = np.zeros((high - low, starts[-1] - low), dtype=np.int32)
        for run, counts in zip(runs, totals, strict=True):
            both = _coincidences(indicators[low:high, run], indicators[low:, run])
            whole += both
            if len(runs) > 1:
                information[1][cells] += summed(both, counts[low:], run.stop - run.start) / samples
        information[0][cells] = summed(whole, totals[:, low:].sum(axis=0), samples) / samples
    for matrix in information:
        upper = np.triu(np.maximum(matrix, 0), 1)
        np.add(upper, upper.T, out=matrix)
    return information


def _summed_information(
    starts: np.ndarray,
    height: int,
    count_log: np.ndarray,
    both: np.ndarray,
    totals: np.ndarray,
    samples: int,
) -> np.ndarray:
    """Samples times MI, between the first `height` features and all.

    `totals` counts each level but 0, `both` each pair of them, and `starts` says whose they are.
    """
    down, across = starts[: height + 1], starts[:-1]
    zeros = samples - np.add.reduceat(totals, across)
    margins = np.add.reduceat(count_log[totals], across) + count_log[zeros]
    left_only = totals[: len(both), None] - np.add.reduceat(both, across, axis=1)
    right_only = totals - _sum_rows(both, down)
    neither = zeros - _sum_rows(left_only, down)
    joint = count_log[neither] + _sum_rows(count_log[left_only], down)
    joint += np.add.reduceat(
        _sum_rows(count_log.take(both), down) + count_log[right_only], across, axis=1
    )
    return joint + (count_log[samples] - margins[:height, None] - margins)


def _sum_rows(matrix: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """`np.add.reduceat` over rows, which itself strides through memory and is slower."""
    if not np.ptp(sizes := np.diff(edges)):
        return matrix.reshape(len(sizes), sizes[0], -1).sum(axis=1, dtype=matrix.dtype)
    return np.array([matrix[low:high].sum(0, dtype=matrix.dtype) for low, high in pairwise(edges)])


def _coincidences(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T` for 0/1 matrices, in half the multiplications."""
    half = (len(left) + 1) // 2
    packed = left[:half].copy()
    packed[: len(left) - half] += left[half:] * 2**_COUNT_BITS
    counts = np.zeros((2 * half, len(right)), dtype=np.int32)
    most = 2**_COUNT_BITS - 1
    for start in range(0, left.shape[1], most):
        chunk = slice(start, start + most)
        product = (packed[:, chunk] @ right[:, chunk].T).astype(np.int32)
        counts[:half] += product & most
        counts[half:] += product >> _COUNT_BITS
    return counts[: len(left)]


def pair_bias(codes: np.ndarray) -> np.ndarray:
    """The number of samples times the expected MI of independent columns."""
    present = [(codes == level).any(axis=1) for level in range(int(codes.max()) + 1)]
    freedom = np.sum(present, axis=0) - 1
    return (np.outer(freedom, freedom) - np.diag(freedom**2)) / 2
