"""The weights of probes' outcomes, fitted for accuracy and for few shots at once.

A model is g(x) = b + Σⱼ wⱼ·μⱼ(x), where μⱼ is the mean of probe j's outcome features. With the
share aⱼ of N shots on probe j, its estimate has the variance Σⱼ wⱼᵀSⱼwⱼ/(aⱼN). That is a ridge
penalty on w, and minimising it over the shares too leaves few probes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit, ndtr

from shofar.svm.voting import pair_rows

# The logistic loss's usual curvature, which turns a variance into a loss.
_CURVATURE = 0.16
_DESIGN_SHOTS = tuple(4.0**power for power in range(1, 10))
_RIDGES = (3.0, 0.3, 0.03, 3e-3, 1e-5)
# A factor of e in shots must remove this share of the constant model's error.
_CHARGE, _CHARGE_WITHIN_CAP = 0.03, 0.003
# Held-out errors are blurred by this share of g's size, which steadies the choice among models.
# It stays below the logistic loss's own, or rows far from the boundary would hide a sharp one.
_BLUR, _MOST_BLUR = 0.4, 1.0
# The shots that a test takes for each unit of (σ/g)², and at the least.
_EFFORT, _FEWEST_SHOTS = 40.0, 30.0
# Of two models that are otherwise equal, one more probe must save this share of the shots.
_PROBE_CHARGE = 0.05
_NEGLIGIBLE_SHARE = 0.03
_INTERCEPT_PENALTY = 1e-7
_MOST_STEPS = 25


class Moments(NamedTuple):
    """One probe's features: their means (rows, F), and covariance within a row (F, F), averaged.

    The true means differ from these by a covariance of about `doubt` times that one.
    """

    means: np.ndarray
    covariance: np.ndarray
    doubt: float = 0.0


class Task(NamedTuple):
    """One function to learn: a pair of classes, with targets of ±1, or a regression."""

    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Goal:
    """What to learn, and at what cost.

    Attributes
    ----------
    targets : each row's class, numbered from 0, or its standardised value.
    weights : each row's positive weight.
    classes : how many there are, or 0 for regression.
    shots : the shots that a prediction may take, if that is fixed.
    tolerance : the half-width of a regression's interval, in the targets' units.
    probe_cost : what a prediction pays for each probe that it uses, in shots.
    most_probes : how many it may use, if that is limited.
    """

    targets: np.ndarray
    weights: np.ndarray
    classes: int
    shots: int | None = None
    tolerance: float = 0.1
    probe_cost: float = 0.0
    most_probes: int | None = None

    @cached_property
    def tasks(self) -> list[Task]:
        if not self.classes:
            everyone = np.arange(len(self.targets))
            return [Task(everyone, self.targets, self.weights / self.weights.sum())]
        return [
            Task(rows, signs.astype(float), self.weights[rows] / self.weights[rows].sum())
            for rows, signs in pair_rows(self.targets, self.classes)
        ]

    def sample(self, size: int) -> tuple[np.ndarray, Goal]:
        """About `size` evenly spread rows, and their goal. Every class keeps its weight."""
        if len(self.targets) <= size:
            return np.arange(len(self.targets)), self
        groups = self.targets if self.classes else np.zeros(len(self.targets))
        rows, weights = [], []
        for members in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            count = size * max(len(members) / len(groups), 0.25 / max(self.classes, 1))
            kept = members[np.unique(np.linspace(0, len(members) - 1, math.ceil(count), dtype=int))]
            rows.append(kept)
            weights.append(self.weights[kept] / self.weights[kept].sum())
            weights[-1] *= self.weights[members].sum()
        chosen = np.concatenate(rows)
        return chosen, replace(self, targets=self.targets[chosen], weights=np.concatenate(weights))


@dataclass(frozen=True)
class Fit:
    """A model for each task, on shared probes.

    Attributes
    ----------
    weights : (tasks, probes, F).
    intercepts : (tasks,).
    shares : (probes,). A probe whose share is 0 is not used.
    fitted, held_out : for each task, g on its rows, and as it would be without each row.
    design_shots, ridge : N and r of the penalty.
    """

    weights: np.ndarray
    intercepts: np.ndarray
    shares: np.ndarray
    fitted: list[np.ndarray]
    held_out: list[np.ndarray]
    design_shots: float
    ridge: float

    def rescaled(self, factors: np.ndarray, shift: float = 0.0) -> Fit:
        """With each task's g multiplied by its factor, and then shifted."""
        return replace(
            self,
            weights=self.weights * factors[:, None, None],
            intercepts=self.intercepts * factors + shift,
            fitted=[g * factor + shift for g, factor in zip(self.fitted, factors, strict=True)],
            held_out=[g * factor + shift for g, factor in zip(self.held_out, factors, strict=True)],
        )


def best_fit(moments: Sequence[Moments], goal: Goal, prior: np.ndarray | None = None) -> Fit:
    """The fit, over a grid of penalties and ever fewer probes, that best serves `goal`.

    `prior` is the size to expect of each feature's weight, beside the others'.
    """
    problem = _Problem(
        moments, goal, np.ones(len(moments[0].covariance)) if prior is None else prior
    )
    score, best = math.inf, None
    for ridge in _RIDGES:
        path_score, fit = problem.best_on_path(ridge)
        if best is None or path_score < score:
            score, best = path_score, fit
        elif path_score > score + problem.patience:
            break
    assert best is not None
    fit = best
    while np.count_nonzero(fit.shares) > 1:
        shares = np.where(fit.shares > 0, fit.shares, np.inf)
        shares = np.where(np.arange(len(shares)) == shares.round(9).argmin(), 0, fit.shares)
        fit = problem.solve(fit.design_shots, fit.ridge, shares / shares.sum(), fit)
        too_many = np.count_nonzero(best.shares) > (goal.most_probes or math.inf)
        if (fewer := problem.score(fit)) < score or too_many:
            score, best = fewer, fit
    return problem.in_features(best)


def refit(moments: Sequence[Moments], goal: Goal, prior: np.ndarray, like: Fit) -> Fit:
    """The fit with the penalty of `like`, given the `moments` of the probes that it uses."""
    problem, shares = _Problem(moments, goal, prior), like.shares[like.shares > 0]
    return problem.in_features(problem.solve(like.design_shots, like.ridge, shares, keep=True))


class _Problem:
    """Features are turned to the axes of their covariance, where every penalty is diagonal."""

    def __init__(self, moments: Sequence[Moments], goal: Goal, prior: np.ndarray) -> None:
        self.goal = goal
        covariances = np.stack([probe.covariance for probe in moments]) * np.outer(prior, prior)
        variances, axes = np.linalg.eigh(covariances)
        self.variances, self.axes = variances.clip(min=0), prior[:, None] * axes
        self.doubts = np.array([probe.doubt for probe in moments])[:, None] * self.variances
        self.centres = np.stack([probe.means.mean(axis=0) for probe in moments])
        self.features = np.empty((len(goal.targets), *self.centres.shape))
        for place, probe in enumerate(moments):
            self.features[:, place] = (probe.means - self.centres[place]) @ self.axes[place]
        self.row_weights = goal.weights / goal.weights.sum()
        unit = 1 - np.bincount(goal.targets, self.row_weights).max() if goal.classes else 1 / 3
        self.charge = unit * (_CHARGE if goal.shots is None else _CHARGE_WITHIN_CAP)
        if not goal.classes:
            self.charge = min(self.charge, goal.tolerance**2)
        # A search goes on while it is within this of its best score.
        self.patience = 2 * unit * _CHARGE

    def in_features(self, fit: Fit) -> Fit:
        weights = np.einsum("jfa,tja->tjf", self.axes, fit.weights)
        # A probe that the rows do not tell apart gets only round-off for weights.
        weights *= np.abs(weights).max(axis=2, keepdims=True) > 1e-9
        shift = np.einsum("tjf,jf->t", weights, self.centres)
        return replace(fit, weights=weights, intercepts=fit.intercepts - shift)

    def best_on_path(self, ridge: float) -> tuple[float, Fit]:
        """Raise N until that stops paying, or the ridge outweighs the variance."""
        even = np.full(len(self.variances), 1 / len(self.variances))
        trials: list[tuple[float, Fit]] = []
        fit = None
        for shots in _DESIGN_SHOTS:
            # A probe that was dropped at few shots may be worth its place at more.
            fit = self.solve(shots, ridge, even if fit is None else (even + fit.shares) / 2, fit)
            trials.append((self.score(fit), fit))
            best = min(trials, key=lambda trial: trial[0])
            if trials[-1][0] > best[0] + self.patience or shots * ridge > len(self.features):
                break
        return best

    def solve(
        self,
        shots: float,
        ridge: float,
        shares: np.ndarray,
        start: Fit | None = None,
        keep: bool = False,
    ) -> Fit:
        """Take Newton steps in the weights, and update the shares after each. They may reach 0,
        unless every probe is to be kept.
        """
        tasks = self.goal.tasks
        ridges = np.array([ridge / len(task.rows) for task in tasks])
        penalties = _CURVATURE / shots * self.variances + ridges[:, None, None]
        weights, intercepts = np.zeros_like(penalties), np.zeros(len(tasks))
        fitted = [np.zeros(len(task.rows)) for task in tasks] if start is None else start.fitted
        used, features = np.arange(len(shares)), self.features.reshape(len(self.features), -1)
        for step in range(_MOST_STEPS):
            if np.count_nonzero(shares) != len(used):
                used = np.flatnonzero(shares)
                features = self.features.take(used, axis=1).reshape(len(self.features), -1)
            doubts = _CURVATURE * self.doubts[used]
            steps = [
                _NewtonStep(
                    features,
                    task,
                    g,
                    (penalty[used] / shares[used, None] + doubts).ravel(),
                    self.goal,
                )
                for task, g, penalty in zip(tasks, fitted, penalties, strict=True)
            ]
            weights[:] = 0
            for place, taken in enumerate(steps):
                weights[place, used] = taken.solution[:-1].reshape(len(used), -1)
                intercepts[place] = taken.solution[-1]
            sizes = np.sqrt(np.sum(penalties * weights**2, axis=(0, 2)))
            wanted = _next_shares(shares, sizes, hasten=step > 0, keep=keep)
            settled = max(taken.change for taken in steps) < 0.02
            fitted = [taken.next_start for taken in steps]
            if step == _MOST_STEPS - 1 or (settled and np.abs(wanted - shares).max() < 0.03):
                break
            shares = wanted
        held_out = [taken.held_out() for taken in steps]
        fitted = [taken.fitted for taken in steps]
        return Fit(weights, intercepts, shares, fitted, held_out, shots, ridge)

    def score(self, fit: Fit) -> float:
        """The held-out error, plus the charge for the shots that a prediction would take."""
        goal = self.goal
        spreads = np.sqrt(np.sum(self.variances * fit.weights**2, axis=2)).sum(axis=1) + 1e-12
        doubts = np.sum(self.doubts * fit.weights**2, axis=(1, 2))
        noises = np.sqrt(spreads**2 / (goal.shots or math.inf) + doubts)
        if goal.classes:
            errors, efforts = np.zeros((2, len(self.row_weights)))
            for task, g, held_out, spread, noise in zip(
                goal.tasks, fit.fitted, fit.held_out, spreads, noises, strict=True
            ):
                size = np.abs(g)
                blur = min(_BLUR * task.weights @ np.abs(g - task.weights @ g), _MOST_BLUR)
                wrong = ndtr(-task.targets * held_out / math.hypot(blur, noise, 1e-12))
                # The cap spares the rows that are nearest to the boundary.
                near = np.partition(size, len(size) // 7)[len(size) // 7]
                effort = spread**2 / (size**2 + near**2 + 1e-24)
                errors[task.rows] = np.maximum(errors[task.rows], wrong)
                efforts[task.rows] = np.maximum(efforts[task.rows], effort)
            error, effort = self.row_weights @ errors, self.row_weights @ efforts
        else:
            error = self.row_weights @ (fit.held_out[0] - goal.targets) ** 2 + noises[0] ** 2
            effort = (spreads[0] / goal.tolerance) ** 2 / 3
        probes = np.count_nonzero(fit.shares)
        cost = _FEWEST_SHOTS + _EFFORT * effort + goal.probe_cost * probes
        return float(error + self.charge * (math.log(cost) + _PROBE_CHARGE * probes))


def _next_shares(shares: np.ndarray, sizes: np.ndarray, hasten: bool, keep: bool) -> np.ndarray:
    """The best shares are in proportion to `sizes`. Going twice as far saves many steps."""
    if sizes.max() < 1e-12:
        return shares
    wanted = sizes**2 / np.maximum(shares, 1e-12) if hasten else sizes
    least = _NEGLIGIBLE_SHARE * wanted.max()
    wanted = np.where(wanted < least, least * keep, wanted)
    return wanted / wanted.sum()


class _NewtonStep:
    """The weighted ridge regression that approximates a task's loss around the values `g`.

    It is solved over the features or over the rows, whichever are fewer.
    """

    def __init__(
        self, features: np.ndarray, task: Task, g: np.ndarray, penalty: np.ndarray, goal: Goal
    ) -> None:
        if goal.classes:
            miss = expit(-task.targets * g)
            # A badly missed row has almost no curvature, and would throw the step far off.
            curvature = np.maximum(miss * np.maximum(1 - miss, 0.05), 1e-12)
            self._response = g + task.targets * miss / curvature
        else:
            curvature, self._response = np.full(len(g), _CURVATURE), task.targets
        root = np.sqrt(curvature * task.weights)
        prior = np.append(penalty, _INTERCEPT_PENALTY) ** -0.5
        own = features if len(g) == len(features) else features[task.rows]
        self._scaled = np.outer(root, prior)
        self._scaled[:, :-1] *= own
        self._over_rows = len(g) < len(prior)
        gram = blas.dsyrk(1.0, self._scaled.T, trans=self._over_rows, lower=True)
        gram.flat[:: len(gram) + 1] += 1
        self._factor = lapack.dpotrf(gram, lower=True, overwrite_a=True)[0]
        pull = root * self._response
        if self._over_rows:
            solution = lapack.dpotrs(self._factor, pull, lower=True)[0] @ self._scaled
        else:
            solution = lapack.dpotrs(self._factor, pull @ self._scaled, lower=True)[0]
        self.solution = solution * prior
        self.fitted = own @ self.solution[:-1] + self.solution[-1]
        move = self.fitted - g
        self.change = np.abs(move).max() / (np.abs(self.fitted).max() + 1e-9) * bool(goal.classes)
        # The quadratic is trusted only so far on the rows that it puts on the wrong side.
        overshoot = np.max(-task.targets * move, where=task.targets * self.fitted < 0, initial=2.0)
        self.next_start = g + move * 2 / overshoot

    def held_out(self) -> np.ndarray:
        """Each row's value without that row: exact for a regression, and one Newton step else."""
        inverse = lapack.dtrtri(self._factor, lower=True)[0]
        if self._over_rows:
            rest = np.sum(inverse**2, axis=0)
        else:
            whitened = blas.dtrmm(1.0, inverse, self._scaled.T, lower=True)
            rest = 1 - np.einsum("ij,ij->j", whitened, whitened)
        return self._response - (self._response - self.fitted) / np.maximum(rest, 1e-6)
