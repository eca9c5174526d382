"""The scikit-learn feature selector."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_scalar, column_or_1d
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted, validate_data

from shofar.selection.problem import binary_model, selection_problem, sufficient_penalty
from shofar.selection.scores import FLAWS, score_columns
from shofar.selection.solvers import SOLVERS, solve

if TYPE_CHECKING:
    import dimod

MOST_COLUMNS = 10_000
_TARGETS = ("auto", "classes", "continuous")


class IsingSelector(SelectorMixin, BaseEstimator):
    """Choose k features of high relevance and low redundancy, as an Ising model's ground state.

    Among sets S of exactly k columns, it minimises

        E(S) = -Σᵢ I(Xᵢ; Y) + redundancy_weight · Σ_{i<j} I(Xᵢ; Xⱼ) / (k - 1).

    Columns may hold numbers, text, categories, booleans, dates and missing values. Empty,
    constant, duplicate and id columns are set aside, and are chosen only if k leaves no choice.

    Parameters
    ----------
    k : int, optional
        How many features to keep. By default `max_k`, or all usable columns if there are fewer.
    solver : {"auto", "exact", "neal", "adiabatic"} or dimod sampler, default "auto"
        "auto" is a tabu search over sets of k, then a short attempt at a proof. "exact" is branch
        and bound, and stops with a warning after 10⁹ operations. "adiabatic" simulates up to 18
        candidate features.
    random_state : int or numpy generator, optional
        Seeds the solver. None is the seed 0, so that the same data gives the same features.
    max_k : int, default 10
        The most features to keep when k is None.
    include : list of str or int, optional
        Names or positions of columns that must be chosen. They count towards k.
    conditional : bool, default False
        Take I(Xᵢ; Xⱼ | Y) off each pair's redundancy. This finds features that inform only
        together, as in XOR.
    redundancy_weight : float, default 1.0
        Lower it if noise is chosen ahead of informative columns that resemble each other.
    bins : int, default 5
        Quantile bins for a numeric column or a continuous target.
    target : {"auto", "classes", "continuous"}, default "auto"
        How to read a numeric y.
    solver_options : dict, optional
        Keyword arguments for the solver, such as `num_reads` for a sampler.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_features,)
        I(Xᵢ; Y) in nats.
    redundancy_ : ndarray of shape (n_features, n_features)
        I(Xᵢ; Xⱼ) in nats, unscaled, with a zero diagonal.
    synergy_ : ndarray of shape (n_features, n_features) or None
        I(Xᵢ; Xⱼ | Y) in nats, if `conditional`.
    energy_ : float
        E of the chosen set.
    optimal_ : bool
        Whether it was proved that no set of usable columns has a lower energy.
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
        k: int | None = None,
        solver: Any = "auto",
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
        *,
        max_k: int = 10,
        include: Iterable[str | int] | None = None,
        conditional: bool = False,
        redundancy_weight: float = 1.0,
        bins: int = 5,
        target: str = "auto",
        solver_options: Mapping[str, Any] | None = None,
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

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features of X that inform most on y, a class label or a continuous target."""
        self._check_settings()
        table, y = self._read(X, y)
        forced = self._forced_columns()
        self._check_k(len(forced))
        scores = score_columns(
            table,
            y,
            bins=self.bins,
            target=self.target,
            conditional=self.conditional,
            forced=forced,
        )
        k, fixed, free = self._candidates(scores.flaws, forced)
        whole = selection_problem(scores.relevance, self.redundancy_weight * scores.overlap, k)
        problem = whole.restricted(fixed, free)
        rng = np.random.default_rng(0 if self.random_state is None else self.random_state)
        selection = solve(problem, self.solver, rng, self.solver_options)

        self._problem, self._fixed, self._free = problem, fixed, free
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[fixed + [free[index] for index in selection.chosen]] = True
        self.relevance_, self.redundancy_ = scores.relevance, scores.redundancy
        self.synergy_ = scores.synergy
        self.energy_, self.optimal_ = problem.energy(selection.chosen), selection.optimal
        self.set_aside_ = {self._name(index): flaw for index, flaw in scores.flaws.items()}
        return self

    def to_bqm(self) -> dimod.BinaryQuadraticModel:
        """The fitted model, with a penalty under which its ground states have exactly k features.

        Variables are 0/1 and named after the columns. A forced column costs 1 to leave out.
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
        check_scalar(self.conditional, "conditional", (bool, np.bool_))
        weight = check_scalar(self.redundancy_weight, "redundancy_weight", Real)
        if not 0 <= weight < np.inf:
            raise ValueError(f"redundancy_weight must be finite and at least 0, not {weight}.")

    def _read(self, X: Any, y: Any) -> tuple[pd.DataFrame | np.ndarray, np.ndarray]:
        if y is None:
            raise ValueError("IsingSelector requires y to be passed, but the target y is None.")
        # A DataFrame stays as it is: one array for all columns would lose their types.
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
        if self.k is None:
            return
        check_scalar(self.k, "k", Integral)
        if not 1 <= self.k <= self.n_features_in_:
            raise ValueError(
                f"k={self.k}, but X has {self.n_features_in_} feature(s): "
                f"k must be from 1 to {self.n_features_in_}."
            )
        if forced > self.k:
            raise ValueError(f"include names {forced} columns, which is more than k={self.k}.")

    def _candidates(
        self, flaws: dict[int, str], forced: tuple[int, ...]
    ) -> tuple[int, list[int], list[int]]:
        """k, the columns that are in for certain, and those that compete for the other places."""
        usable = self.n_features_in_ - len(flaws)
        k = int(self.k or max(min(self.max_k, usable), len(forced)))
        if k == 0:
            raise ValueError("No column of X is usable: each is empty, constant or an id.")
        if k > usable:
            warnings.warn(
                f"k={k}, but only {usable} of {self.n_features_in_} columns are usable. "
                "The rest are taken from those in set_aside_.",
                stacklevel=3,
            )
        fixed = list(forced)
        others = [index for index in range(self.n_features_in_) if index not in forced]
        for flaw in (None, *FLAWS):
            free = [index for index in others if flaws.get(index) == flaw]
            if len(fixed) + len(free) >= k:
                break
            fixed += free
        return k, fixed, free

    def _name(self, index: int) -> Hashable:
        return self.feature_names_in_[index] if hasattr(self, "feature_names_in_") else index

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns, with their values as they are."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        # The base class would first make one array of all columns, which mixed types break.
        support = self._get_support_mask()
        validate_data(self, X, skip_check_array=True, reset=False)
        chosen = X.loc[:, support]
        as_array = _get_output_config("transform", self)["dense"] == "default"
        return chosen.to_numpy() if as_array else chosen

    def __sklearn_clone__(self) -> Self:
        # A sampler may hold a connection to an annealer, which cannot be copied.
        bare = copy(self)
        bare.solver = "auto"
        return BaseEstimator.__sklearn_clone__(bare).set_params(solver=self.solver)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
