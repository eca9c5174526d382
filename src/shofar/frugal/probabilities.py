"""Class probabilities from the decisions of each pair of classes."""

import math

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from shofar.frugal.probe_weights import Fit, Goal, Task
from shofar.svm.voting import pair_members, vote

# The mean size of the log odds stays between these.
_FAINTEST, _BOLDEST = 1e-3, 50.0


def calibrated(fit: Fit, goal: Goal) -> Fit:
    """`fit`, with each g stretched into the log odds that its held-out values bear out.

    This is Platt's scaling without its intercept, so no label changes.
    """
    return fit.rescaled(np.array(list(map(_slope, goal.tasks, fit.held_out))))


def _slope(task: Task, held_out: np.ndarray) -> float:
    size = task.weights @ np.abs(held_out)
    if size < 1e-9:
        return 1.0
    margins, positive = task.targets * held_out / size, task.targets > 0
    # One imagined error in each class keeps the slope finite where no row is missed.
    doubt = 1 / (2 + np.where(positive, positive.sum(), (~positive).sum()))

    def loss(log_slope: float) -> float:
        odds = math.exp(log_slope) * margins
        return float(task.weights @ (np.logaddexp(0, -odds) + doubt * odds))

    bounds = math.log(_FAINTEST), math.log(_BOLDEST)
    return float(math.exp(minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-9}).x) / size)


def class_probabilities(log_odds: np.ndarray, classes: int) -> np.ndarray:
    """Probabilities (points, classes) from each pair's `log_odds` of its later class.

    Were the odds consistent, 1/pᵢ would be 1 plus the sum of the odds against class i. Where that
    favours another class than the vote does, the leaders are levelled, with the vote's just ahead.
    """
    earlier, later = pair_members(classes)
    odds = np.exp(log_odds.clip(-300, 300))
    chances = softmax(-np.log1p(odds @ earlier + (1 / odds) @ later), axis=1)
    winner = np.eye(classes, dtype=bool)[vote(log_odds, classes)]
    leaders = chances >= chances[winner][:, None]
    level = np.mean(chances, axis=1, where=leaders, keepdims=True)
    chances = np.where(leaders, level * (1 + 1e-12 * winner), chances)
    return chances / chances.sum(axis=1, keepdims=True)
