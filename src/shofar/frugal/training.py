"""Training for the fewest shots in total, which grow as (‖β‖₁/γ)²."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shofar.frugal.rule import training_margin
from shofar.notes import note
from shofar.svm.folds import Fold, copies, held_out_folds
from shofar.svm.model import KernelModel
from shofar.svm.program import NOMINAL_COSTS, Program, nominal_program
from shofar.svm.solve import solve, solve_sweep
from shofar.svm.sparse import solve_sparse, sparse_program
from shofar.svm.ties import without_redundant_support

HARD_MARGIN = 1 - 1e-5
# Twice the shots must lower the loss by this share of the constant classifier's.
# With more than a few rows a small gain is real, so the price falls as their standard error does.
_PRICE_OF_DOUBLING, _FEW_ROWS = 0.01, 200
# A class with a smaller share of the weight is worth correspondingly fewer shots.
_NEGLIGIBLE_CLASS = 1e-3
# Costs are powers of two above the last one that gives a constant classifier. They are tried in
# stages: a stage shares its solver's work, and the later, slower ones are seldom reached.
_STAGES = ((-1, 1, 2, 3, 4), (5, 6, 7), (8, 9, 10), (11, 12, 13), (14, 15, 16))
# Up to this many support vectors, the training loss is a steadier guide than a held-out one.
_TOO_FEW_TO_OVERFIT = 20
# A trial is fitted on at most this many rows, so that the search does not grow with the table.
_TRIAL_ROWS = 600
# The held-out accuracy that a model may lose to the nominal SVM: in any case, and for each
# halving of the shots if chance can explain it.
_ACCURACY_SLACK, _SLACK_FOR_A_HALVING = 0.01, 0.005
# A model must mend this share of the constant one's errors, or trail it by few standard errors.
_LEAST_GAIN, _CLEAR_LEAD = 0.05, 2.0
# Scores and margins that differ by less are equal, so that round-off never chooses.
_DECIMALS = 6
# Levelling gives the mean margin this weight beside ‖β‖₁, and may add this share to ‖β‖₁.
_PULL, _ALLOWANCE = 0.75, 0.05
# Softening gives the mean slack this weight beside ‖β‖₁.
_SOFT_COST = 8.0


class ConstantModelWarning(UserWarning):
    """The classifier gives every training row the same label.

    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = train_frugal(np.ones((3, 3)), np.array([1, 1, -1]))
    >>> caught[0].category.__name__
    'ConstantModelWarning'
    """


def train_frugal(
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    cost: float | None = None,
    solver: str = "auto",
    guarantee: str = "any",
) -> KernelModel:
    """Minimise ‖β‖₁ + cost·Σξ, choosing the cost if none is given, and refine a hard margin."""
    rows = len(labels)
    distinct, merged = np.unique(_first_twins(kernel, labels), return_inverse=True)
    weights = np.bincount(merged, np.ones(rows) if weights is None else weights)
    if len(distinct) < rows:
        kernel, labels = kernel[np.ix_(distinct, distinct)], labels[distinct]
    if cost is None:
        program, model = _Search(kernel, labels, weights, solver).best()
    else:
        program = sparse_program(cost)
        model = solve(program, kernel, labels, weights, solver).model
    if program.linear and (labels * model.decision(kernel)).min() >= HARD_MARGIN:
        refiner = Refiner(kernel, labels, weights, solver)
        model = refiner.level(model)
        model = refiner.soften(model) if guarantee == "any" else model
    model = without_redundant_support(model, kernel)
    if np.ptp(model.labels(kernel)) == 0:
        cause = "no model did better on held-out rows" if cost is None else f"C = {cost:g} is low"
        note(
            f"FrugalSVC gives every training row the same label, as {cause}. Standardise the "
            "features, or try another scale, C or class_weight",
            ConstantModelWarning,
        )
    return KernelModel(np.bincount(distinct, model.beta, rows), model.intercept)


def _first_twins(kernel: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the first with its label and its kernel values."""
    alike = kernel >= kernel.diagonal()[:, None] - 1e-12
    alike &= labels[:, None] == labels
    first = alike.argmax(axis=1)
    for row in np.flatnonzero(first != np.arange(len(first))):
        if np.abs(kernel[row] - kernel[first[row]]).max() > 1e-12:
            first[row] = row
    return first


class _Trial(NamedTuple):
    """A program on every fold. `right` is the share of each row's weight that it got right."""

    program: Program
    models: list[KernelModel]
    loss: float
    doublings: float
    right: np.ndarray
    separated: bool


class _Search:
    """The program, over a sweep of costs, that best trades loss against shots."""

    def __init__(
        self, kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray, solver: str
    ) -> None:
        self.kernel, self.labels, self.weights, self.solver = kernel, labels, weights, solver
        self.copies = copies(labels, weights)
        self.price = _PRICE_OF_DOUBLING * math.sqrt(min(1, _FEW_ROWS / self.copies.sum()))
        class_weight = np.where(labels > 0, weights[labels > 0].sum(), weights[labels < 0].sum())
        minority = class_weight.min()
        self.unit = max(minority, _NEGLIGIBLE_CLASS * weights.sum())
        self.least_accuracy = 1 - (1 - _LEAST_GAIN) * minority / weights.sum()
        # Up to this cost, the constant classifier's multipliers are feasible, so it is optimal.
        pull = kernel @ (labels * weights * minority / class_weight)
        self.lowest = 1 / max(np.abs(pull).max(), 1e-6)

    def best(self) -> tuple[Program, KernelModel]:
        """Classes that are cheaply separated get the hard margin.

        Many support vectors can also fit noise, so the loss is then taken on held-out rows.
        """
        folds, growth, small = held_out_folds(self.labels, self.weights), 1.0, None
        if len(folds) > 1 and 2 * len(self.labels) > 3 * _TRIAL_ROWS:
            folds, growth = [self._thinned(folds[0])], len(self.labels) / _TRIAL_ROWS
        else:
            small = self._small_model(must=len(folds) == 1)
        if small and (len(folds) == 1 or small.right.all()):
            return small.program, small.models[0]
        [nominal] = self._try([nominal_program(NOMINAL_COSTS[-1])], folds)
        if small and self._keeps_up(small, nominal):
            return small.program, small.models[0]
        chosen = self._held_out_choice(folds, nominal)
        program, fits = chosen.program, zip(folds, chosen.models, strict=True)
        if program.linear:
            # A thinned trial's rows stood for several each, and every row is worth that cost.
            program = sparse_program(program.C * growth)
        hint = np.concatenate([np.flatnonzero(fold.fitted)[fit.support] for fold, fit in fits])
        data = self.kernel, self.labels, self.weights
        return program, solve_sweep([program], *data, self.solver, hint=hint)[0].model

    def _held_out_choice(self, folds: Sequence[Fold], nominal: _Trial) -> _Trial:
        """The best trade or, if that falls short of the nominal SVM, the cheapest that does not."""
        *_, trials = self._stages(folds)
        best = min(trials, key=self._score)
        if self._keeps_up(best, nominal):
            return best
        # Near the identity, a few columns cannot do what many small weights do.
        trials += [*self._try(list(map(nominal_program, NOMINAL_COSTS[:-1])), folds), nominal]
        target = max(self._accuracy(nominal) - _ACCURACY_SLACK, self.least_accuracy)
        if able := [trial for trial in trials if self._accuracy(trial) >= target]:
            return min(able, key=lambda trial: round(trial.doublings, _DECIMALS))
        # Folds understate what all rows can teach, so only a clear lead keeps a constant model.
        lead = self._accuracy(best) - self._accuracy(nominal)
        return best if lead >= _CLEAR_LEAD * self._error(best, nominal) else nominal

    def _small_model(self, must: bool) -> _Trial | None:
        """The best by training loss, if it has few support vectors or `must` do."""
        for trials in self._stages([Fold(self.weights, self.weights)]):
            best = min(trials, key=self._score)
            if best.models[0].support.size > _TOO_FEW_TO_OVERFIT and not must:
                return None
        return best

    def _thinned(self, fold: Fold) -> Fold:
        """`fold` fitted on evenly spaced rows of each class, and judged on the rest."""
        fitted = np.zeros_like(fold.fitted)
        classes = [np.flatnonzero(fold.fitted * (self.labels == label)) for label in (1, -1)]
        room = max(_TRIAL_ROWS // 2, _TRIAL_ROWS - min(map(len, classes)))
        for rows in classes:
            kept = rows[np.linspace(0, len(rows) - 1, min(len(rows), room)).astype(int)]
            fitted[kept] = fold.fitted[kept] * fold.fitted[rows].sum() / fold.fitted[kept].sum()
        judged = np.where(fitted > 0, fold.judged, self.weights)
        for members in (self.labels > 0, self.labels < 0):
            judged[members] *= self.weights[members].sum() / judged[members].sum()
        return Fold(fitted, judged)

    def _stages(self, folds: Sequence[Fold]) -> Iterator[list[_Trial]]:
        """The trials so far after each stage, until higher costs stop paying."""
        trials: list[_Trial] = []
        for stage in _STAGES:
            programs = [sparse_program(self.lowest * 2.0**k) for k in stage]
            trials += self._try(programs, folds, after=trials[-1] if trials else None)
            yield trials
            scores = [self._score(t) for t in trials if t.models[0].support.size] or [math.inf]
            if trials[-1].separated or min(scores[-2:]) > min(scores) + 2 * self.price:
                return

    def _try(
        self, programs: Sequence[Program], folds: Sequence[Fold], after: _Trial | None = None
    ) -> list[_Trial]:
        labels, judged = self.labels, np.array([fold.judged for fold in folds])
        sweeps = []
        for place, fold in enumerate(folds):
            rows, hint = np.flatnonzero(fold.fitted), after.models[place].support if after else ()
            columns, own = self.kernel[rows].T, fold.fitted[rows]
            sweep = []
            for fit in solve_sweep(
                programs, columns[rows], labels[rows], own, self.solver, hint=hint
            ):
                margins = labels * fit.model.decision(columns)
                span = _length(fit.model) / training_margin(margins[rows], own)
                sweep.append((fit.model, margins, math.log2(1 + span**2), margins[rows].min()))
            sweeps.append(sweep)
        trials = []
        for program, *fits in zip(programs, *sweeps, strict=True):
            models, held, doublings, least = zip(*fits, strict=True)
            loss = np.vdot(judged, np.clip(1 - np.array(held), 0, 2)) / 2 / self.unit
            right = np.average(np.round(held, _DECIMALS) > 0, axis=0, weights=judged + 1e-300)
            separated = min(least) >= HARD_MARGIN
            trials.append(_Trial(program, list(models), loss, np.mean(doublings), right, separated))
        return trials

    def _score(self, trial: _Trial) -> float:
        return round(trial.loss + self.price * trial.doublings, _DECIMALS)

    def _accuracy(self, trial: _Trial) -> float:
        return round(np.average(trial.right, weights=self.weights), _DECIMALS)

    def _keeps_up(self, trial: _Trial, nominal: _Trial) -> bool:
        """Whether it beats a constant, and falls short by no more than the slack or chance.

        Chance excuses less where the nominal SVM would cost little more.
        """
        saved = nominal.doublings - trial.doublings
        excuse = min(self._error(trial, nominal), _SLACK_FOR_A_HALVING * saved)
        target = self._accuracy(nominal) - max(_ACCURACY_SLACK, excuse)
        return self._accuracy(trial) >= max(target, self.least_accuracy)

    def _error(self, first: _Trial, second: _Trial) -> float:
        """The standard error of the difference in accuracy."""
        differences = self.weights / self.weights.sum() * (first.right - second.right)
        return math.sqrt(differences**2 @ (1 / self.copies))


@dataclass(frozen=True)
class Refiner:
    """The training rows that a hard-margin model came from."""

    kernel: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    solver: str = "auto"

    def level(self, model: KernelModel) -> KernelModel:
        """A hard-margin model nearly as short as `model`, whose margins are closer to equal.

        The shortest β rests on the few rows at margin 1, and generalises worse than the nominal
        SVM. Adding the mean margin to the objective lets every row have a say.
        """
        length = _length(model)
        # No multiplier exceeds the objective, which bounds the cost that keeps the margin hard.
        cost = length * (1 + _PULL * (1 + np.abs(model.decision(self.kernel)).max()))
        level = self._solve_pulled(np.full(len(self.labels), cost), _PULL * length)
        excess = _length(level) / length - 1
        return _blend(model, level, _ALLOWANCE / max(excess, _ALLOWANCE))

    def soften(self, model: KernelModel) -> KernelModel:
        """`model` moved halfway to a soft margin, if that saves shots and adds no error.

        Under the guarantee "any" a point's shots grow as (‖β‖₁/g)², so it is their mean that
        counts, and a few rows may come closer to the boundary for the sake of the rest.
        """
        length = _length(model)
        costs = _SOFT_COST * length * self.weights / self.weights.sum()
        blend = _blend(model, self._solve_pulled(costs, _PULL * length), 0.5)
        return min(model, blend, key=self._relative_shots)

    def _relative_shots(self, model: KernelModel) -> float:
        margins = np.maximum(self.labels * model.decision(self.kernel), 1e-12)
        return _length(model) ** 2 * (self.weights @ margins**-2)

    def _solve_pulled(self, costs: np.ndarray, pull: float) -> KernelModel:
        """Minimise ‖β‖₁ + Σ costs·ξ + pull × the mean margin.

        That is the usual program with two more rows: each class's centroid, under the other label.
        """
        members = np.stack([self.weights * (self.labels == label) for label in (1, -1)])
        totals = members.sum(axis=1)
        members = members / totals[:, None]
        centroids = members @ self.kernel
        extended = np.block([[self.kernel, centroids.T], [centroids, centroids @ members.T]])
        costs = np.r_[costs, pull * totals / totals.sum()]
        model = solve_sparse(extended, np.r_[self.labels, -1, 1], 1.0, costs, self.solver).model
        return KernelModel(model.beta[:-2] + model.beta[-2:] @ members, model.intercept)


def _length(model: KernelModel) -> float:
    return float(np.abs(model.beta).sum())


def _blend(start: KernelModel, end: KernelModel, step: float) -> KernelModel:
    return KernelModel(
        (1 - step) * start.beta + step * end.beta,
        (1 - step) * start.intercept + step * end.intercept,
    )
