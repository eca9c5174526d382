"""The vote among several classes, from one two-class decision for each pair of them."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np


def class_pairs(n_classes: int) -> np.ndarray:
    """The (earlier, later) class of each pair."""
    return np.array(list(combinations(range(n_classes), 2)))


def pair_members(n_classes: int) -> np.ndarray:
    """Each pair's earlier and later class as rows of 0s and a 1: shape (2, pairs, classes)."""
    return np.eye(n_classes)[class_pairs(n_classes).T]


def pair_rows(codes: np.ndarray, n_classes: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each pair's rows among classes numbered from 0, and their labels: +1 for the later class."""
    for earlier, later in class_pairs(n_classes):
        rows = np.flatnonzero((codes == earlier) | (codes == later))
        yield rows, np.where(codes[rows] == later, 1, -1)


def class_count(n_pairs: int) -> int:
    """The number of classes that make so many pairs."""
    return (1 + math.isqrt(1 + 8 * n_pairs)) // 2


def vote(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """The class that wins the most pairs, from decisions of shape (points, pairs).

    A tie goes to the earlier class, so that the label rests on signs alone, which can be certified.
    """
    return _wins(decisions, n_classes).argmax(axis=1)


def class_scores(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Wins, refined by the decisions' size for ranking. The vote's winner always scores highest."""
    earlier, later = pair_members(n_classes)
    lead = decisions @ (later - earlier)
    wins = _wins(decisions, n_classes)
    return wins + lead / (4 * (1 + np.abs(lead))) + np.eye(n_classes)[wins.argmax(axis=1)] / 2


def deciding_pairs(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Which pairs each point's label rests on: those of a class that wins all its own, else all."""
    wins = _wins(decisions, n_classes)
    own = (class_pairs(n_classes) == wins.argmax(axis=1)[:, None, None]).any(axis=2)
    return own | (wins.max(axis=1, keepdims=True) < n_classes - 1)


def _wins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    earlier, later = pair_members(n_classes)
    return (decisions > 0) @ later + (decisions <= 0) @ earlier
