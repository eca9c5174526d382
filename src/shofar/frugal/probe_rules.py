"""From the weights of probes' outcomes to the rules of the sequential test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shofar.devices.circuits import every_outcome, outcome_numbers
from shofar.frugal.prediction import pair_delta
from shofar.frugal.probe_weights import Fit, Goal, Moments
from shofar.frugal.rule import Rule, fit_rule
from shofar.kernels.outcomes import outcome_features

# Up to this many qubits every pair has a feature, and beyond it only neighbours.
ALL_PAIRS = 10
_HELD_NUMBERS = 2**22
# What the test's mixture of bettors costs, in units of log wealth.
_MIXTURE = 2.0


class Expectations(NamedTuple):
    """What training says of points to come: the fields of a `Rule` that only steer its bets."""

    margin: float
    typical: float
    prior_mean: np.ndarray
    prior_strength: np.ndarray
    prior_variance: np.ndarray


def feature_pairs(qubits: int) -> np.ndarray:
    """The pairs of qubits, of shape (pairs, 2), whose product is a feature."""
    if qubits <= ALL_PAIRS:
        return np.column_stack(np.triu_indices(qubits, 1))
    return np.column_stack([np.arange(qubits - 1), np.arange(1, qubits)])


class ShotValues:
    """One function's `weights`, of shape (probes, features), as shot values in [0, 1].

    Attributes
    ----------
    columns : the probes whose value w·φ(s) depends on the outcome s.
    low, span : for each of those, a lower bound on w·φ(s), and the distance to an upper one.
    """

    def __init__(self, weights: np.ndarray, qubits: int) -> None:
        self.columns = np.flatnonzero(weights.any(axis=1))
        self._weights, self._qubits = weights[self.columns], qubits
        if qubits > ALL_PAIRS:
            self.low = -_chain_maximum(-self._weights)
            self.span = _chain_maximum(self._weights) - self.low
            return
        table = self._weights @ _every_feature(qubits).T
        self.low, self.span = table.min(axis=1), np.ptp(table, axis=1)
        self._table = (table - self.low[:, None]) / self.span[:, None]

    def __call__(self, probes: np.ndarray, bits: np.ndarray) -> np.ndarray:
        if self._qubits <= ALL_PAIRS:
            return self._table.take((probes << self._qubits) + outcome_numbers(bits))
        values, size = np.empty(len(bits)), _HELD_NUMBERS // self._qubits
        for part in (slice(first, first + size) for first in range(0, len(bits), size)):
            each = outcome_features(bits[part], feature_pairs(self._qubits)) @ self._weights.T
            values[part] = each[np.arange(len(each)), probes[part]]
        return (values - self.low[probes]) / self.span[probes]


@cache
def _every_feature(qubits: int) -> np.ndarray:
    return outcome_features(every_outcome(qubits), feature_pairs(qubits))


def _chain_maximum(weights: np.ndarray) -> np.ndarray:
    """Each probe's largest w·φ(s) by dynamic programming, or a little more if s is all zeros."""
    singles, pairs = np.split(weights[:, :-1], [weights.shape[1] // 2], axis=1)
    up, down = singles[:, 0], -singles[:, 0]
    for single, pair in zip(singles.T[1:], pairs.T, strict=True):
        up, down = np.maximum(up + pair, down - pair), np.maximum(up - pair, down + pair)
        up, down = up + single, down - single
    return np.maximum(np.maximum(up, down), weights.sum(axis=1))


def expectations(
    fit: Fit, moments: Sequence[Moments], goal: Goal, qubits: int
) -> list[Expectations]:
    """For each of the goal's tasks, from the `moments` of the fit's probes."""
    found = []
    for task, weights, g in zip(goal.tasks, fit.weights, fit.fitted, strict=True):
        values = ShotValues(weights, qubits)
        means, variances = np.zeros((len(g), len(values.columns))), np.zeros(len(values.columns))
        for place, probe in enumerate(values.columns.tolist()):
            (mean, covariance, _), own = moments[probe], weights[probe] / values.span[place]
            means[:, place] = (mean @ own)[task.rows] - values.low[place] / values.span[place]
            variances[place] = max(own @ covariance @ own, 0)
        rule = fit_rule(values.span, 0, means, np.sign(task.targets) * g, task.weights, variances)
        found.append(Expectations(*(getattr(rule, name) for name in Expectations._fields)))
    return found


def probe_rules(
    weights: np.ndarray, intercepts: np.ndarray, expected: Sequence[Sequence], qubits: int
) -> tuple[list[Rule], list[np.ndarray]]:
    """A rule for each task, and the places of its probes. `weights` are (tasks, probes, F)."""
    values = [ShotValues(own, qubits) for own in weights]
    rules = [
        Rule(value.span, float(intercept + value.low.sum()), *Expectations(*priors), value)
        for value, intercept, priors in zip(values, intercepts, expected, strict=True)
    ]
    return rules, [value.columns for value in values]


def certifying_cap(rules: Sequence[Rule], delta: float) -> int:
    """Shots that settle each pair of classes down to a fifth of its margin."""
    share = pair_delta(delta, rules)
    return max(shots_to_resolve(rule, rule.margin / 5, share) for rule in rules)


def shots_to_resolve(rule: Rule, gap: float, delta: float) -> int:
    """About how many shots tell g from a value `gap` away: first by variance, then by range."""
    assert rule.prior_variance is not None
    spread, evidence = rule.weights @ np.sqrt(rule.prior_variance), math.log(1 / delta) + _MIXTURE
    return math.ceil(evidence * (2 * (spread / gap) ** 2 + rule.weights.sum() / gap))
