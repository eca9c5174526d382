"""The vote among several classes, from one two-class decision, a duel, for each pair of them."""

from itertools import combinations

import numpy as np


def pairs(n_classes: int) -> np.ndarray:
    """The (earlier, later) class of each duel."""
    return np.array(list(combinations(range(n_classes), 2)))


def vote(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """The class that wins the most duels, from decisions of shape (points, duels).

    A tie goes to the earlier class, so that the label rests on signs alone, which can be certified.
    """
    return _wins(decisions, n_classes).argmax(axis=1)


def class_scores(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Wins, refined by the decisions' size for ranking. The vote's winner always scores highest."""
    earlier, later = np.eye(n_classes)[pairs(n_classes).T]
    lead = decisions @ (later - earlier)
    wins = _wins(decisions, n_classes)
    return wins + lead / (4 * (1 + np.abs(lead))) + np.eye(n_classes)[wins.argmax(axis=1)] / 2


def deciding_duels(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Which duels each point's label rests on: those of a class that wins all its own, else all."""
    wins = _wins(decisions, n_classes)
    own = (pairs(n_classes) == wins.argmax(axis=1)[:, None, None]).any(axis=2)
    return own | (wins.max(axis=1, keepdims=True) < n_classes - 1)


def _wins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    earlier, later = np.eye(n_classes)[pairs(n_classes).T]
    return (decisions > 0) @ later + (decisions <= 0) @ earlier
