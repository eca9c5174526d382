"""Mutual information, in nats, between columns of level codes (Eq. 13).

`codes` has one row per feature and one column per sample. Its values are small integers from 0.
"""

from itertools import pairwise

import numpy as np
from scipy.special import entr, xlogy

# Two counts share one float32, whose 24 bits are exact while each count stays below 2^12.
_COUNT_BITS = 12
_SHUFFLES = 30


def joint_counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The contingency table of two coded columns."""
    height, width = int(first.max()) + 1, int(second.max()) + 1
    cells = first.astype(np.intp) * width + second
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    """I(first; second). Exactly 0 if either is constant."""
    table = joint_counts(first, second)
    rows, columns = np.nonzero(table)
    counts = table[rows, columns]
    ratio = counts * len(first) / (table.sum(axis=1)[rows] * table.sum(axis=0)[columns])
    return max(float(counts @ np.log(ratio)) / len(first), 0.0)


def entropy(column: np.ndarray) -> float:
    return float(entr(np.bincount(column) / len(column)).sum())


def information_above_chance(column: np.ndarray, target: np.ndarray) -> float:
    """I(column; target), less what shuffling gives: its mean and two standard deviations.

    Counted MI grows with the number of levels even when a column is noise.
    """
    rng = np.random.default_rng(0)
    # Sorted, so that the estimate depends on neither the order of rows nor the names of levels.
    first, second = (_sorted_like(codes) for codes in (column, target))
    chance = [mutual_information(first, rng.permutation(second)) for _ in range(_SHUFFLES)]
    return max(mutual_information(column, target) - float(np.mean(chance) + 2 * np.std(chance)), 0)


def _sorted_like(codes: np.ndarray) -> np.ndarray:
    counts = np.sort(np.bincount(codes))
    return np.repeat(np.arange(len(counts)), counts)


def pairwise_information(codes: np.ndarray) -> np.ndarray:
    """I(Xi; Xj) for every pair of features, with a zero diagonal.

    All contingency tables come from products of indicator matrices. Level 0 needs no indicator,
    since its cells follow from the margins.
    """
    information = np.zeros((len(codes), len(codes)))
    varying = np.flatnonzero(codes.max(axis=1) > codes.min(axis=1))
    if len(varying) < 2:
        return information
    codes = codes[varying]
    samples = codes.shape[1]
    starts = np.append(0, np.cumsum(codes.max(axis=1), dtype=np.intp))
    indicators = np.empty((starts[-1], samples), dtype=np.float32)
    totals = np.empty(starts[-1], dtype=np.int32)
    for column, (start, end) in zip(codes, pairwise(starts), strict=True):
        indicators[start:end] = column == np.arange(1, end - start + 1, dtype=codes.dtype)[:, None]
        totals[start:end] = np.bincount(column)[1:]
    count_log = xlogy(np.arange(samples + 1), np.arange(samples + 1))
    zeros = samples - np.add.reduceat(totals, starts[:-1])
    margins = np.add.reduceat(count_log[totals], starts[:-1]) + count_log[zeros]

    block = min(max(len(codes) // 16, 32), 128)
    for first in range(0, len(codes), block):
        last = min(first + block, len(codes))
        low, high = starts[first], starts[last]
        down, across = starts[first : last + 1] - low, starts[first:-1] - low
        both = _coincidences(indicators[low:high], indicators[low:])
        left_only = totals[low:high, None] - np.add.reduceat(both, across, axis=1)
        right_only = totals[low:] - _sum_rows(both, down)
        neither = zeros[first:] - _sum_rows(left_only, down)
        joint = count_log[neither] + _sum_rows(count_log[left_only], down)
        joint += np.add.reduceat(
            _sum_rows(count_log[both], down) + count_log[right_only], across, axis=1
        )
        joint += count_log[samples] - margins[first:last, None] - margins[first:]
        information[np.ix_(varying[first:last], varying[first:])] = joint / samples
    information = np.triu(np.maximum(information, 0), 1)
    return information + information.T


def _sum_rows(matrix: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """`np.add.reduceat` over rows, which itself strides through memory and is slower."""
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


def conditional_information(codes: np.ndarray, target: np.ndarray) -> np.ndarray:
    """I(Xi; Xj | Y) for every pair of features, with a zero diagonal.

    Each class adds a table, and so a table's upward bias. Miller and Madow's estimate of that
    addition is taken off, which leaves the same bias as in `pairwise_information`.
    """
    information = _bias(codes)
    for label in np.unique(target):
        members = codes[:, target == label]
        information += members.shape[1] * pairwise_information(members) - _bias(members)
    return information / len(target)


def _bias(codes: np.ndarray) -> np.ndarray:
    """The number of samples times the expected MI of independent columns."""
    freedom = np.array([np.count_nonzero(np.bincount(column)) - 1 for column in codes])
    return (np.outer(freedom, freedom) - np.diag(freedom**2)) / 2
