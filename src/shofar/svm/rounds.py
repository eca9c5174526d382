"""The fast solver: a few rounds of small programs in place of one large one.

Rows far from the margin are merged, and β is confined to a subspace. Each round's optimum
shows which rows and directions the next one needs. These choices affect only speed, since
answers are certified on the whole program.
"""

from collections.abc import Iterator

import numpy as np

from shofar.svm import restrictions
from shofar.svm.instance import Answer, Instance
from shofar.svm.interior import FULL_ACCURACY, minimize
from shofar.svm.restrictions import MergedRows, Restriction

# Up to this many rows, the whole program is the quickest to solve.
SMALL = 200
FIRST_DIRECTIONS = {"l1": 64, "l2": 96}
# Rounds are solved roughly until one calls for few changes.
ROUGH_ACCURACY, ROUGH_LINEAR_ACCURACY = 1e-4, 1e-3
FEW_CHANGES = 16
# After these rounds no row or column is let go, so that the search cannot cycle.
LAST_ROW_DROP = 4
LAST_COLUMN_DROP = 10
MAX_ROUNDS = 60
# Once a robust L2 program keeps this share of its rows apart, more rounds cost more than the whole.
CROWDED_SHARE = 0.5


def answers(instance: Instance, start: np.ndarray) -> Iterator[Answer]:
    """Each round's answers. `start` lists the columns that a similar L1 program used, if any."""
    search = _Search(instance, start)
    yield from search.solve()
    while not search.whole and search.rounds < MAX_ROUNDS and search.revise():
        yield from search.solve()


class _Search:
    """Rows are kept `apart`, or merged with the others of their class and side of the margin."""

    def __init__(self, instance: Instance, start: np.ndarray) -> None:
        self.instance, self.program = instance, instance.program
        self.rough = ROUGH_LINEAR_ACCURACY if self.program.linear else ROUGH_ACCURACY
        self.indices = np.arange(len(instance.labels))
        self._take_whole()
        self.inside = np.zeros_like(self.apart)
        self.rounds, self.best, self.ridge = 0, np.inf, 0.0
        if len(self.indices) > SMALL:
            spread = np.linspace(0, self.indices[-1], FIRST_DIRECTIONS[self.program.norm])
            self.whole, self.tolerance, self.columns = False, self.rough, spread.astype(int)
            if self.program.norm == "l1":
                self.columns = np.union1d(self.columns, start)

    def _take_whole(self) -> None:
        self.whole, self.tolerance, self.columns = True, FULL_ACCURACY, self.indices
        self.apart: np.ndarray = np.ones(len(self.indices), dtype=bool)

    def solve(self) -> Iterator[Answer]:
        program, labels = self.program, self.instance.labels
        merged = len(labels) + 2 * self.inside + (labels > 0)
        rows = MergedRows(self.instance, np.where(self.apart, self.indices, merged))
        restriction = self._restrict(rows)
        if program.nominal:
            restriction = restrictions.whitened(restriction)
        features, quadratic, expand = restriction
        self.rounds += 1
        optima = minimize(program, features, quadratic, rows.labels, rows.costs, self.tolerance)
        for coefficients, self.intercept, alpha in optima:
            self.beta, self.alpha = expand(coefficients), rows.spread(alpha)
            yield Answer(labels * self.alpha if program.nominal else self.beta, self.alpha)

    def _restrict(self, rows: MergedRows) -> Restriction:
        instance = self.instance
        if self.whole or self.program.norm == "l1":
            return restrictions.on_columns(instance, rows, self.columns)
        if not self.rounds:
            basis = restrictions.leading_basis(instance.kernel, self.columns)
            if basis.shape[1] < len(self.columns):
                self.tolerance = FULL_ACCURACY
            return restrictions.on_basis(instance, rows, basis)
        if self.program.nominal:
            return restrictions.on_rows(instance, rows)
        basis = restrictions.stationary_basis(instance, rows, self.ridge)
        return restrictions.on_basis(instance, rows, basis)

    def revise(self) -> bool:
        """Choose the next round's rows and subspace, and say whether it can do any better."""
        program, scores = self.program, self.instance.kernel @ self.beta
        size = program.size(self.beta)
        slack = 1 + program.radius * size - self.instance.labels * (scores + self.intercept)
        changes, drifting = self._revise_rows(slack), False
        if program.norm == "l1":
            changes += self._revise_columns(scores, slack)
        elif self.rounds == 1:
            changes = len(slack)
        if program.norm == "l2" and program.radius:
            ridge = program.shift + program.radius * self.alpha.sum() / max(size, 1e-12)
            drifting, self.ridge = abs(ridge - self.ridge) > 1e-6 * ridge, ridge
        settled = self.tolerance == FULL_ACCURACY and not (changes or drifting)
        self.tolerance = FULL_ACCURACY if changes <= FEW_CHANGES else self.rough
        if self.ridge and self.rounds > 1 and self.apart.mean() > CROWDED_SHARE:
            self._take_whole()
        return not settled

    def _revise_rows(self, slack: np.ndarray) -> int:
        """Set apart the rows near the margin, and count those merged on its wrong side."""
        misplaced = ~self.apart & ((slack > 0) != self.inside)
        # Of α's room to its bounds and the slack, one is zero at the optimum.
        room = np.minimum(self.alpha / self.alpha.max(), 1 - self.alpha / self.instance.costs)
        on_margin = self.apart & (room > np.abs(slack))
        nearby = int(1.3 * on_margin.sum()) + len(slack) // 50 + 50
        objective = self.instance.evaluate(self.beta)[0]
        if objective <= 1.02 * self.best:
            self.inside = slack > 0
            if self.rounds <= LAST_ROW_DROP:
                self.apart = on_margin
        else:
            # Too much was merged, so this optimum is a poor guide: keep the old groups.
            nearby //= 2
        self.best = min(self.best, objective)
        self.apart |= misplaced
        self.apart[np.abs(slack).argsort()[:nearby]] = True
        return int(misplaced.sum())

    def _revise_columns(self, scores: np.ndarray, slack: np.ndarray) -> int:
        """Bring in some columns that would lower the objective, and count all that would."""
        program, columns, sizes = self.program, self.columns, np.abs(self.beta)
        pull = self.instance.kernel @ (self.instance.labels * self.alpha)
        if not program.linear:
            pull -= scores + program.shift * self.beta
            pull /= program.radius * self.alpha.sum()
        # A column pays for itself at a worth of 1, which is where the support stands.
        worth = np.abs(pull)
        support = columns[sizes[columns] > (1 - worth[columns]) * sizes.max()]
        wanted = np.setdiff1d(np.flatnonzero(worth > 1), columns, assume_unique=True)
        entering = _best_and_some(wanted[np.argsort(-worth[wanted])], max(32, 2 * len(support)))
        if self.rounds <= LAST_COLUMN_DROP:
            worth[wanted] = 0
            columns = np.argsort(-worth)[: int(1.2 * len(support)) + 16]
        else:
            # Near the identity, columns can be wanted one at a time, each for its own row.
            unused = np.setdiff1d(np.abs(slack).argsort(), columns, assume_unique=True)
            columns = np.concatenate([columns, unused[: len(columns) // 4]])
        self.columns = np.unique(np.concatenate([support, columns, entering]))
        return len(wanted)


def _best_and_some(ranked: np.ndarray, count: int) -> np.ndarray:
    """`count` of the ranked columns, thinning out: the very best are often near copies."""
    if len(ranked) <= count:
        return ranked
    skipped = np.linspace(0, 1, count) ** 2 * (len(ranked) - count)
    return ranked[np.arange(count) + skipped.astype(int)]
