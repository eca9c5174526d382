"""The scikit-learn feature selector."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_scalar, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from shofar.notes import note
from shofar.selection.problem import (
    IsingProblem,
    binary_model,
    selection_problem,
    sufficient_penalty,
)
from shofar.selection.scores import Table, TableScores, score_columns
from shofar.selection.solvers import SOLVERS, descend, find_selection
from shofar.selection.tuning import Judge, Tuner, column_pool, enough_columns, tune

if TYPE_CHECKING:
    import dimod

MOST_COLUMNS = 10_000
_TARGETS = ("auto", "classes", "continuous")


class ChanceWarning(UserWarning):
    """No column says more about the target than noise would.

    >>> with warnings.catch_warnings(action="ignore", category=ChanceWarning):
    ...     IsingSelector(k=1).fit([[0], [1], [0], [1]], [0, 0, 1, 1]).beats_chance_
    False
    """


class IsingSelector(SelectorMixin, BaseEstimator):
    """Choose k features of high relevance and low redundancy, as an Ising model's ground state.

    Among sets S of exactly k columns, it minimises

        E(S) = -Σᵢ (I(Xᵢ; Y) + cᵢ) + Σ_{i<j} (w·I(Xᵢ; Xⱼ) - v·I(Xᵢ; Xⱼ | Y)) / (k - 1).

    By default the weights w and v and the credits cᵢ are chosen by leave-one-out error, counts
    lose their bias, and a column that does not beat chance is chosen only if none that does is
    left. Giving `conditional` or `redundancy_weight` fixes the model instead, with none of that.

    Columns may hold numbers, text, categories, booleans, dates and missing values. Empty,
    constant, duplicate and id columns are set aside, and are chosen only if k leaves no choice.

    Parameters
    ----------
    k : int or "auto", optional
        How many features to keep. By default `max_k`, or all usable columns if there are fewer.
        "auto" keeps the fewest columns that beat chance and predict as well as more would.
    solver : {"auto", "exact", "neal", "adiabatic"} or dimod sampler, default "auto"
        "auto" is a tabu search over sets of k, then a short attempt at a proof. "exact" is branch
        and bound, and stops with a warning after 10⁹ operations. "adiabatic" simulates up to 18
        candidate features.
    random_state : int or numpy generator, optional
        Seeds the solver and the resamples. None is the seed 0, so that the same data gives the
        same features.
    max_k : int, default 10
        The most features to keep when k is None or "auto".
    include : list of str or int, optional
        Names or positions of columns that must be chosen. They count towards k.
    conditional : bool or "auto", default "auto"
        True sets v = w, which finds features that inform only together, as in XOR. False sets
        v = 0, and so does "auto" beside a given `redundancy_weight`.
    redundancy_weight : float or "auto", default "auto"
        w. Beside a given `conditional`, "auto" is 1.
    bins : int, default 5
        Quantile bins for a numeric column or a continuous target.
    target : {"auto", "classes", "continuous"}, default "auto"
        How to read a numeric y.
    solver_options : dict, optional
        Keyword arguments for the solver, such as `num_reads` for a sampler.
    resamples : int, default 0
        How many random halves of the rows to select from again, for `stability_`.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_features,)
        I(Xᵢ; Y) in nats.
    chance_ : ndarray of shape (n_features,)
        The relevance above which a column beats chance.
    informative_ : ndarray of bool, shape (n_features,)
        Whether it beats chance: by its relevance, by a steady trend, or with a partner.
    beats_chance_ : bool
        Whether any column does. If not, `fit` gives a `ChanceWarning`.
    stability_ : ndarray of shape (n_features,) or None
        The share of the `resamples` that chose each column.
    redundancy_ : ndarray of shape (n_features, n_features)
        I(Xᵢ; Xⱼ) in nats, unscaled, with a zero diagonal.
    synergy_ : ndarray of shape (n_features, n_features) or None
        I(Xᵢ; Xⱼ | Y) in nats, unless the model was fixed with v = 0.
    redundancy_weight_, synergy_weight_ : float
        w and v.
    credit_ : ndarray of shape (n_features,)
        cᵢ in nats.
    energy_ : float
        E of the chosen set.
    optimal_ : bool
        Whether it was proved that no set of the candidates has a lower energy.
    set_aside_ : dict
        The reason for each column that was set aside, by name, or by position if X has no names.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = IsingSelector(k=3, include=["alcohol"]).fit(X, y)
    >>> selector.transform(X).shape, selector.optimal_
    ((178, 3), True)
    """

    def __init__(
        self,
        k: int | str | None = None,
        solver: Any = "auto",
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
        *,
        max_k: int = 10,
        include: Iterable[str | int] | None = None,
        conditional: bool | str = "auto",
        redundancy_weight: float | str = "auto",
        bins: int = 5,
        target: str = "auto",
        solver_options: Mapping[str, Any] | None = None,
        resamples: int = 0,
    ) -> None:
        self.k = k
        self.solver = solver
        self.random_state = random_state
        self.max_k = max_k
        self.include = include
        self.conditional = conditional
        self.redundancy_weight = redundancy_weight
        self.bins = bins
        self.target = target
        self.solver_options = solver_options
        self.resamples = resamples

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features of X that inform most on y, a class label or a continuous target.

        X has the shape (n_samples, n_features), and y (n_samples,).
        """
        self._check_settings()
        table, y = self._read(X, y)
        forced = self._forced_columns()
        self._check_k(len(forced))
        scores = score_columns(
            table,
            y,
            bins=self.bins,
            target=self.target,
            conditional="auto" if self._tuned else self.conditional not in ("auto", False),
            forced=forced,
        )
        problem, fixed, free = self._pose(table, scores, forced)
        rng = np.random.default_rng(0 if self.random_state is None else self.random_state)
        selection = find_selection(problem, self.solver, rng, self.solver_options)

        self._problem, self._fixed, self._free = problem, fixed, free
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[fixed + [free[index] for index in selection.chosen]] = True
        self.relevance_, self.redundancy_ = scores.relevance, scores.redundancy
        self.synergy_, self.chance_ = scores.synergy, scores.chance
        self.informative_, self.beats_chance_ = scores.informative, bool(scores.informative.any())
        self.energy_, self.optimal_ = problem.energy(selection.chosen), selection.optimal
        self.set_aside_ = {self._name(index): flaw for index, flaw in scores.flaws.items()}
        self.stability_ = self._stability(table, scores, forced, rng) if self.resamples else None
        if not self.beats_chance_:
            note(
                "No column beats chance: shuffled labels would score as well, so the chosen "
                "features may all be noise.",
                ChanceWarning,
            )
        return self

    def summary(self) -> pd.DataFrame:
        """A row for each column of X: the chosen ones first, and then by relevance.

        >>> from sklearn.datasets import load_wine
        >>> selector = IsingSelector(k=3).fit(*load_wine(return_X_y=True, as_frame=True))
        >>> list(selector.summary())
        ['chosen', 'relevance', 'chance', 'informative', 'set_aside']
        """
        check_is_fitted(self, "support_")
        names = [self._name(index) for index in range(self.n_features_in_)]
        columns = {
            "chosen": self.support_,
            "relevance": self.relevance_,
            "chance": self.chance_,
            "informative": self.informative_,
            **({} if self.stability_ is None else {"stability": self.stability_}),
            "set_aside": [self.set_aside_.get(name, "") for name in names],
        }
        table = pd.DataFrame(columns, pd.Index(names, name="column"))
        return table.sort_values(["chosen", "relevance"], ascending=False)

    def to_bqm(self) -> dimod.BinaryQuadraticModel:
        """The fitted model, with a penalty under which its ground states have exactly k features.

        Variables are 0/1 and named after the columns. One that is certain costs 1 to leave
        out, and one that is no candidate is absent.

        >>> from sklearn.datasets import load_iris
        >>> sorted(IsingSelector(k=2).fit(*load_iris(return_X_y=True)).to_bqm().variables)
        [0, 1, 2, 3]
        """
        check_is_fitted(self, "support_")
        names = [self._name(index) for index in self._free]
        model = binary_model(self._problem, sufficient_penalty(self._problem), names)
        model.add_linear_from((self._name(index), -1.0) for index in self._fixed)
        model.offset += len(self._fixed)
        return model

    def _check_settings(self) -> None:
        named = isinstance(self.solver, str)
        if not (self.solver in SOLVERS if named else hasattr(self.solver, "sample")):
            raise ValueError(
                f"solver must be one of {list(SOLVERS)} or a dimod sampler, not {self.solver!r}."
            )
        if self.target not in _TARGETS:
            raise ValueError(f"target must be one of {list(_TARGETS)}, not {self.target!r}.")
        check_scalar(self.max_k, "max_k", Integral, min_val=1)
        check_scalar(self.bins, "bins", Integral, min_val=2, max_val=32)
        check_scalar(self.resamples, "resamples", Integral, min_val=0)
        if self.conditional != "auto":
            check_scalar(self.conditional, "conditional", (bool, np.bool_))
        if not 0 <= (weight := self._weight) < np.inf:
            raise ValueError(f"redundancy_weight must be finite and at least 0, not {weight}.")

    @property
    def _tuned(self) -> bool:
        return self.conditional == self.redundancy_weight == "auto"

    @property
    def _weight(self) -> float:
        given = 1.0 if self.redundancy_weight == "auto" else self.redundancy_weight
        return float(check_scalar(given, "redundancy_weight", Real))

    def _read(self, X: Any, y: Any) -> tuple[Table, np.ndarray]:
        if y is None:
            raise ValueError("IsingSelector requires y to be passed, but the target y is None.")
        # A DataFrame stays as it is: one array for all columns would lose their types.
        if not isinstance(X, pd.DataFrame) and nw.dependencies.is_into_dataframe(X):
            X = nw.from_native(X).to_pandas()
        keep = isinstance(X, pd.DataFrame) and len(X) > 1 and X.shape[1] > 0
        table = validate_data(
            self,
            X,
            skip_check_array=keep,
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=2,
        )
        if table.shape[1] > MOST_COLUMNS:
            raise ValueError(
                f"X has {table.shape[1]:,} columns, and the limit is {MOST_COLUMNS:,}, since every "
                "pair is scored. Screen them first, for example with SelectKBest."
            )
        y = column_or_1d(np.asarray(y), warn=True)
        check_consistent_length(table, y)
        return table, y

    def _forced_columns(self) -> tuple[int, ...]:
        include = [self.include] if isinstance(self.include, str | Integral) else self.include
        positions: dict[Hashable, int] = {index: index for index in range(self.n_features_in_)}
        positions |= {self._name(index): index for index in range(self.n_features_in_)}
        forced = set()
        for column in () if include is None else include:
            if isinstance(column, bool | np.bool_) or column not in positions:
                raise ValueError(
                    f"include holds {column!r}, which is neither the name nor the position of "
                    f"one of the {self.n_features_in_} columns of X."
                )
            forced.add(positions[column])
        return tuple(sorted(forced))

    def _check_k(self, forced: int) -> None:
        if self.k in (None, "auto"):
            return
        k = check_scalar(self.k, "k", Integral)
        if not 1 <= k <= self.n_features_in_:
            raise ValueError(
                f"k={self.k}, but X has {self.n_features_in_} feature(s): "
                f"k must be from 1 to {self.n_features_in_}."
            )
        if forced > k:
            raise ValueError(f"include names {forced} columns, which is more than k={self.k}.")

    def _pose(
        self, table: Table, scores: TableScores, forced: tuple[int, ...]
    ) -> tuple[IsingProblem, list[int], list[int]]:
        """The problem, the columns that are in for certain, and those that compete for the rest."""
        k = self._most(scores, len(forced))
        self.credit_ = np.zeros(self.n_features_in_)
        if self._tuned or self.k == "auto":
            judge = Judge(table, scores)
            k = self._enough(scores, judge, forced, k) if self.k == "auto" else k
        if not self._tuned:
            preferred = scores.informative if self.k == "auto" else None
            fixed, free = column_pool(scores, preferred, forced, k)
            self.redundancy_weight_ = self._weight
            self.synergy_weight_ = 0.0 if scores.synergy is None else self._weight
            return self._plain_problem(scores, k).restricted(fixed, free), fixed, free
        tuner, model = tune(scores, judge, forced, k)
        self.redundancy_weight_ = model.redundancy_weight
        self.synergy_weight_ = model.synergy_weight
        self.credit_[tuner.free] = model.credit
        return tuner.problem(model, k), tuner.fixed, tuner.free

    def _plain_problem(self, scores: TableScores, k: int) -> IsingProblem:
        return selection_problem(scores.relevance, self._weight * scores.overlap, k)

    def _most(self, scores: TableScores, forced: int) -> int:
        usable = self.n_features_in_ - len(scores.flaws)
        if self.k not in (None, "auto"):
            k = int(self.k or 0)
            if k > usable:
                note(
                    f"k={k}, but only {usable} of {self.n_features_in_} columns are usable. "
                    "The rest are taken from those in set_aside_."
                )
            return k
        if not usable:
            raise ValueError("No column of X is usable: each is empty, constant or an id.")
        return max(min(self.max_k, usable), forced)

    def _enough(self, scores: TableScores, judge: Judge, forced: tuple[int, ...], most: int) -> int:
        least = max(len(forced), 1)
        free = sorted(set(np.flatnonzero(scores.informative).tolist()) - {*scores.flaws, *forced})
        most = min(most, len(forced) + len(free))
        if most <= least:
            return least
        tuner = Tuner(scores, judge, list(forced), free, most) if self._tuned else None

        def propose(k: int) -> list[int]:
            if tuner:
                return tuner.columns(tuner.proposals(k)[0][1])
            chosen = descend(self._plain_problem(scores, k).restricted(forced, free))
            return [*forced, *(free[index] for index in chosen)]

        return enough_columns(judge, propose, range(least, most + 1))

    def _stability(
        self, table: Table, scores: TableScores, forced: tuple[int, ...], rng: np.random.Generator
    ) -> np.ndarray:
        """Each half has half of each class. It is solved here, as an annealer would charge."""
        usable = [index for index in range(self.n_features_in_) if index not in scores.flaws]
        if not usable:
            return self.support_.astype(float)
        twin = clone(self).set_params(
            k=self.k if self.k == "auto" else min(int(self.support_.sum()), len(usable)),
            solver="auto",
            solver_options=None,
            include=[usable.index(index) for index in forced],
            target="classes",
            resamples=0,
        )
        labels, frame = scores.labels, pd.DataFrame(table).iloc[:, usable]
        classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        counts = np.zeros(self.n_features_in_)
        for _ in range(self.resamples):
            half = np.concatenate([rng.permutation(rows)[::2] for rows in classes])
            with warnings.catch_warnings(action="ignore"):
                twin.fit(frame.iloc[half].set_axis(range(len(usable)), axis=1), labels[half])
            counts[usable] += twin.support_
        return counts / self.resamples

    def _name(self, index: int) -> Hashable:
        return self.feature_names_in_[index] if hasattr(self, "feature_names_in_") else index

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` return a "pandas" or "polars" DataFrame, or by "default" an array."""
        # scikit-learn has no public way to read this setting back.
        self._output = transform or getattr(self, "_output", None)
        return super().set_output(transform=transform)

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns, with their values and types: shape (n_samples, k)."""
        if not nw.dependencies.is_into_dataframe(X):
            return super().transform(X)
        # The base class would first make one array of all columns, which mixed types break.
        kept = self.get_support(indices=True).tolist()
        validate_data(self, X, skip_check_array=True, reset=False)
        output = getattr(self, "_output", None) or get_config()["transform_output"]
        if isinstance(X, pd.DataFrame):
            return X.iloc[:, kept].to_numpy() if output == "default" else X.iloc[:, kept]
        chosen = nw.from_native(X)[:, kept]
        if output == "default":
            return chosen.to_numpy()
        return chosen.to_pandas() if output == "pandas" else chosen.to_polars()

    def __sklearn_clone__(self) -> Self:
        # A sampler may hold a connection to an annealer, which cannot be copied.
        bare = copy(self)
        bare.solver = "auto"
        twin = BaseEstimator.__sklearn_clone__(bare).set_params(solver=self.solver)
        return twin.set_output(transform=self._output) if hasattr(self, "_output") else twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
