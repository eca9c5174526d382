"""Choosing the Ising model by the data.

Pairwise information cannot say how much redundancy should weigh, nor what a column adds to several
others. So each model of a family proposes a set, and a quick kernel model judges the proposals.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shofar.selection.information import pair_bias
from shofar.selection.levels import column_levels
from shofar.selection.problem import IsingProblem, selection_problem
from shofar.selection.scores import FLAWS, Table, TableScores, column_values
from shofar.selection.solvers import descend

# The weights of redundancy and of synergy. Among models that do equally well, the first is taken.
FAMILY = [(w, share * w) for w in (1.0, 0.5, 1.5, 2.0, 3.0, 4.0) for share in (0, 0.5, 1)]
FAMILY.append((0, 0))
_ROWS = 1000
_LANDMARKS = 32
_FOLDS = 5
_CLIP = 3
_ROUNDS = 3
_RIVALS = 16
_CANDIDATES = 200
_PATIENCE = 3
# In standard errors: what more columns must gain, and what columns that could be noise must.
_LARGER = 0.5
_DOUBTFUL = 2.0
_STEPS = 2.0 ** np.arange(-3, 3)

Columns = tuple[int, ...]


class Judge:
    """Leave-one-out errors of kernel ridge regression on the classes, for any set of columns.

    The kernel is Gaussian on standardised columns, through a few landmark rows (Nyström).
    """

    def __init__(self, table: Table, scores: TableScores) -> None:
        self.table, self.scores = table, scores
        self.rows = _sample(table, scores)
        classes = np.unique(scores.labels[self.rows], return_inverse=True)[1]
        targets = np.eye(classes.max() + 1)[classes]
        self.targets = targets - targets.mean(axis=0)
        count = min(max(_LANDMARKS, 4 * targets.shape[1]), 4 * _LANDMARKS, len(self.rows))
        self.landmarks = (np.arange(count) * 2 + 1) * len(self.rows) // (2 * count)
        self._coordinates: dict[int, np.ndarray] = {}
        self._errors: dict[Columns, np.ndarray] = {}

    def __call__(self, columns: Sequence[int]) -> float:
        """The mean squared error, rounded so that no processor's last bits settle a tie."""
        return round(float(self.errors(columns).mean()), 9)

    def errors(self, columns: Sequence[int]) -> np.ndarray:
        """Each sampled row's squared error, when the model is fitted to the other rows."""
        key = tuple(sorted(columns))
        if key not in self._errors:
            self._errors[key] = self._fit(key) if key else (self.targets**2).sum(axis=1)
        return self._errors[key]

    def beats(self, columns: Sequence[int], others: Sequence[int], margin: float) -> bool:
        """Whether `columns` err less than `others`, by more than `margin` standard errors."""
        saved = self.errors(others) - self.errors(columns)
        return bool(saved.mean() - margin * saved.std() / len(saved) ** 0.5 > 1e-9)

    def _fit(self, columns: Columns) -> np.ndarray:
        for index in set(columns).difference(self._coordinates):
            self._coordinates[index] = self._place(index)
        points = np.vstack([self._coordinates[index] for index in columns]) / len(columns) ** 0.5
        squares = np.einsum("ij,ij->j", points, points)
        kernel = 2 * points[:, self.landmarks].T @ points
        kernel -= squares
        kernel -= squares[self.landmarks, None]
        np.exp(kernel, out=kernel)
        # Repeated rows make landmarks coincide, hence the small ridge.
        normal = kernel @ kernel.T + kernel[:, self.landmarks] + 1e-3 * np.eye(len(kernel))
        solved = np.linalg.inv(normal) @ kernel
        residuals = self.targets - solved.T @ (kernel @ self.targets)
        leverage = np.einsum("ij,ij->j", solved, kernel)
        return np.einsum("ij,ij->i", residuals, residuals) / (1 - leverage) ** 2

    def _place(self, index: int) -> np.ndarray:
        """A column's coordinates, of shape (axes, sampled rows) and a total variance of about 1."""
        values = column_values(self.table, index)
        if self.scores.many[index]:
            axes = _class_shares(column_levels(values, 2).codes, self.scores.labels, self.rows)
        elif values.kind == "category" or len(values.distinct) < 2:
            codes = self.scores.codes[index, self.rows]
            axes = (codes == np.unique(codes)[:, None]).astype(float)
        else:
            finite = values.ordered[np.isfinite(values.ordered)].astype(float)
            finite = finite if len(finite) else np.zeros(1)
            numbers = np.full(len(values.missing), finite[len(finite) // 2])
            numbers[~values.missing] = np.clip(values.present, finite[0], finite[-1])
            axes = numbers[None, self.rows] / (np.abs(finite).max() or 1)
            if values.missing.any():
                axes = np.vstack([axes, 2 * axes.std() * values.missing[self.rows]])
        axes = axes - axes.mean(axis=1, keepdims=True)
        return np.clip(axes / (np.sqrt(axes.var(axis=1).sum()) or 1), -_CLIP, _CLIP)


def _sample(table: Table, scores: TableScores) -> np.ndarray:
    """Rows in an order that looks random but follows from their values, not from the table's order.

    Of too many rows, those of rare classes are thinned least.
    """
    labels, ranking = scores.labels, np.argsort(-scores.relevance.round(12), kind="stable")
    prints = np.zeros(len(labels), np.uint32)
    best = column_values(table, int(ranking[0]))
    prints[~best.missing] = best.distinct.searchsorted(best.present)
    for codes in scores.codes[ranking[scores.clear[ranking]][:32]]:
        prints = (prints + codes + np.uint32(1)) * np.uint32(2654435761)
        prints ^= prints >> np.uint32(15)
    order = np.lexsort((np.bincount(labels)[labels], prints))
    if len(order) <= _ROWS:
        return order
    members = [order[labels[order] == label] for label in np.unique(labels)]
    turns = np.concatenate([np.arange(len(rows)) / len(rows) ** 0.5 for rows in members])
    kept = np.concatenate(members)[np.argsort(turns, kind="stable")[:_ROWS]]
    return order[np.isin(order, kept)]


def _class_shares(codes: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The classes' excess shares in each of these rows' categories, counted in other folds."""
    folds = np.full(len(codes), _FOLDS)
    folds[rows] = np.arange(len(rows)) % _FOLDS
    counts = np.zeros((_FOLDS + 1, int(codes.max()) + 1, int(labels.max()) + 1))
    np.add.at(counts, (folds, codes, labels), 1)
    others = counts.sum(axis=0)[codes[rows]] - counts[folds[rows], codes[rows]]
    sizes = others.sum(axis=1, keepdims=True)
    return ((others - sizes * np.bincount(labels) / len(labels)) / (sizes + 2)).T


def enough_columns(judge: Judge, propose: Callable[[int], list[int]], sizes: range) -> int:
    """The smallest size whose proposal errs hardly more than the best one."""
    sets: dict[int, list[int]] = {}
    for size in sizes:
        sets[size] = propose(size)
        best = min(sets, key=lambda k: judge(sets[k]))
        if size >= best + _PATIENCE:
            break
    return min(size for size in sets if not judge.beats(sets[best], sets[size], _LARGER))


def column_pool(
    scores: TableScores, preferred: np.ndarray | None, forced: Sequence[int], k: int
) -> tuple[list[int], list[int]]:
    """The columns that are in for certain, and those that compete for the other places.

    Columns fall into ranks, which are taken whole until one is too large. If some are `preferred`,
    the rest follow them: informative ones, then other usable ones, those of many levels last.
    """
    ranks = np.zeros(len(scores.relevance), dtype=int)
    if preferred is not None:
        ranks = np.select([preferred, scores.informative, ~scores.many], [0, 1, 2], 3)
    for index, flaw in scores.flaws.items():
        ranks[index] = 4 + FLAWS.index(flaw)
    ranks[list(forced)] = -1
    last = max(np.sort(ranks)[k - 1], 0)
    return np.flatnonzero(ranks < last).tolist(), np.flatnonzero(ranks == last).tolist()


@dataclass(frozen=True)
class Weighting:
    """The weights of redundancy and synergy, and each candidate's `credit` from the judge."""

    redundancy_weight: float
    synergy_weight: float
    credit: np.ndarray


class Tuner:
    """Models for completing the `fixed` columns from the `free` ones, less the bias of counting.

    Of very many free columns, it keeps those that say most, alone or with their best partner.
    """

    def __init__(
        self, scores: TableScores, judge: Judge, fixed: list[int], free: list[int], k: int
    ) -> None:
        assert scores.synergy is not None
        if len(free) > (most := max(_CANDIDATES, 4 * k)):
            partnered = (scores.synergy[free] - scores.redundancy[free]).max(axis=1)
            promise = ((scores.relevance - scores.bias)[free] + partnered / 2).round(12)
            free = sorted(free[at] for at in np.argsort(-promise, kind="stable")[:most])
        self.judge, self.fixed, self.free = judge, fixed, free
        both = fixed + free
        bias = pair_bias(scores.codes[both]) / len(scores.labels)
        self.relevance = (scores.relevance - scores.bias)[both]
        self.redundancy = scores.redundancy[np.ix_(both, both)] - bias
        self.synergy = scores.synergy[np.ix_(both, both)] - bias

    def problem(self, model: Weighting, k: int) -> IsingProblem:
        overlap = model.redundancy_weight * self.redundancy - model.synergy_weight * self.synergy
        whole = selection_problem(self.relevance.round(12), overlap.round(12), k)
        places = range(len(self.relevance))
        problem = whole.restricted(places[: len(self.fixed)], places[len(self.fixed) :])
        return replace(problem, relevance=problem.relevance + model.credit)

    def columns(self, chosen: Sequence[int] | np.ndarray) -> list[int]:
        return self.fixed + [self.free[index] for index in chosen]

    def proposals(self, k: int) -> list[tuple[Weighting, np.ndarray]]:
        """Each model of the family with its set, the best first."""
        models = [Weighting(*weights, np.zeros(len(self.free))) for weights in FAMILY]
        found = [(model, descend(self.problem(model, k))) for model in models]
        return sorted(found, key=lambda pair: self.judge(self.columns(pair[1])))

    def tune(self, k: int) -> tuple[Weighting, list[int]]:
        """The family's best model, corrected by what single columns add to its set; and the set."""
        proposals = self.proposals(k)
        model, chosen = proposals[0]
        if len(chosen) in (0, len(self.free)):
            return model, self.columns(chosen)
        votes = np.bincount(np.concatenate([c for _, c in proposals]), minlength=len(self.free))
        ranking = np.lexsort((-self.relevance[len(self.fixed) :].round(12), -votes))
        rivals = ranking[: len(chosen) + _RIVALS]
        for _ in range(_ROUNDS):
            problem = self.problem(model, k)
            worth = self._worth(chosen, rivals)
            best = self.judge(self.columns(chosen)), model, chosen
            for step in _STEPS * np.ptp(self.relevance) / (np.ptp(worth) or 1):
                found = descend(replace(problem, relevance=problem.relevance + step * worth))
                if (error := self.judge(self.columns(found))) < best[0]:
                    best = error, replace(model, credit=model.credit + step * worth), found
            if best[1] is model:
                break
            _, model, chosen = best
        return model, self.columns(chosen)

    def _worth(self, chosen: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        """How much error each column saves: a rival by joining the set, a member by staying in."""
        inside = set(chosen.tolist())
        error = self.judge(self.columns(chosen))
        worth = np.full(len(self.free), np.nan)
        for index in inside.union(rivals.tolist()):
            change = self.judge(self.columns(list(inside ^ {index}))) - error
            worth[index] = change if index in inside else -change
        return np.nan_to_num(worth, nan=np.nanmin(worth))


def tune(
    scores: TableScores, judge: Judge, forced: Sequence[int], k: int
) -> tuple[Tuner, Weighting]:
    """The model for k columns.

    Some noise beats chance by luck. So a column that barely does takes the place of one that
    clearly does only if the judge finds the set clearly better for it.
    """
    bold = Tuner(scores, judge, *column_pool(scores, scores.informative, forced, k), k)
    model, chosen = bold.tune(k)
    passed_over = set(np.flatnonzero(scores.clear).tolist()) - {*chosen, *scores.flaws}
    if passed_over and not scores.clear[list(set(chosen) - set(forced))].all():
        careful = Tuner(scores, judge, *column_pool(scores, scores.clear, forced, k), k)
        safer, kept = careful.tune(k)
        if not judge.beats(chosen, kept, _DOUBTFUL):
            return careful, safer
    return bold, model
