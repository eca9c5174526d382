import threading
from itertools import combinations

import dimod
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine, make_classification
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from shofar import IsingSelector

WINE, CULTIVAR = load_wine(return_X_y=True, as_frame=True)
pytestmark = pytest.mark.filterwarnings("ignore::shofar.selection.selector.ChanceWarning")


@parametrize_with_checks([IsingSelector(), IsingSelector("auto", conditional=True)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def written_energy(selector, chosen):
    pairs = sum(selector.redundancy_[i, j] for i, j in combinations(chosen, 2))
    return pairs / max(len(chosen) - 1, 1) - selector.relevance_[list(chosen)].sum()


@pytest.mark.parametrize("solver", ["auto", "exact", "neal", "adiabatic", dimod.ExactSolver()])
@pytest.mark.parametrize("k", range(1, 9))
def test_each_solver_keeps_the_best_k_of_8(solver, k):
    selector = IsingSelector(k, solver, conditional=False).fit(WINE.iloc[:, :8], CULTIVAR)
    chosen = selector.get_support(indices=True)
    best = min(written_energy(selector, other) for other in combinations(range(8), k))
    assert len(chosen) == k
    assert [selector.energy_, written_energy(selector, chosen)] == pytest.approx([best, best])
    assert selector.optimal_


def test_scores_are_plain_mutual_information():
    rng = np.random.default_rng(0)
    X, y = rng.integers([2, 5, 9], size=(400, 3)), rng.integers(3, size=400)
    selector = IsingSelector(2).fit(X, y)
    assert selector.relevance_ == pytest.approx([mutual_info_score(column, y) for column in X.T])
    assert selector.redundancy_[1, 2] == pytest.approx(mutual_info_score(X[:, 1], X[:, 2]))


@pytest.mark.parametrize("include", [["ash"], "ash", [2], ["ash", 2]])
def test_a_forced_feature_gets_the_two_that_best_complete_it(include):
    selector = IsingSelector(3, include=include, conditional=False).fit(WINE, CULTIVAR)
    sets = [chosen for chosen in combinations(range(13), 3) if 2 in chosen]
    best = min(sets, key=lambda chosen: written_energy(selector, chosen))
    assert tuple(selector.get_support(indices=True)) == best
    assert selector.energy_ == pytest.approx(written_energy(selector, best))


@pytest.mark.parametrize(
    "settings",
    [
        {"k": 4},
        {"k": 3, "include": ["ash"], "conditional": True},
        {"k": 1, "include": ["ash"]},
        {"k": 9},
        {"k": 9, "include": range(9)},
    ],
)
def test_the_dimod_model_has_the_selection_as_its_ground_state(settings):
    selector = IsingSelector(**settings).fit(WINE.iloc[:, :9], CULTIVAR)
    ground = dimod.ExactSolver().sample(selector.to_bqm()).first
    assert {name for name, x in ground.sample.items() if x} == set(selector.get_feature_names_out())
    assert ground.energy == pytest.approx(selector.energy_)


def test_conditional_information_finds_an_xor_pair():
    X = np.random.default_rng(0).normal(size=(300, 15))
    y = (X[:, 3] > 0) ^ (X[:, 11] > 0)
    assert IsingSelector(2, conditional=True).fit(X, y).get_support(True).tolist() == [3, 11]


def test_no_weight_on_redundancy_ranks_by_relevance():
    selector = IsingSelector(4, redundancy_weight=0).fit(WINE, CULTIVAR)
    assert set(selector.get_support(True)) == set(np.argsort(-selector.relevance_)[:4])


def test_an_unproved_answer_is_repeatable_and_says_so():
    X, y = make_classification(100, 300, random_state=0)
    first, second = (IsingSelector(40, conditional=False).fit(X, y) for _ in range(2))
    assert not first.optimal_
    assert np.array_equal(first.get_support(), second.get_support())


def test_clones_share_a_sampler_and_keep_the_output_format():
    sampler = dimod.ExactSolver()
    sampler.connection = threading.Lock()
    twin = clone(IsingSelector(2, sampler).set_output(transform="pandas"))
    assert twin.solver is sampler
    assert isinstance(twin.fit_transform(WINE, CULTIVAR), pd.DataFrame)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 0}, "k=0, but X has 13"),
        ({"k": 15}, "k=15, but X has 13"),
        ({"k": 2.5}, "k must be an instance of int"),
        ({"k": 1, "include": ["ash", "hue"]}, "2 columns, which is more than k=1"),
        ({"include": ["age"]}, "'age', which is neither"),
        ({"include": [13]}, "13, which is neither"),
        ({"include": [True, False]}, "True, which is neither"),
        ({"solver": "tabu"}, "solver must be one of"),
        ({"solver": 3}, "solver must be one of"),
        ({"target": "regression"}, "target must be one of"),
        ({"k": "best"}, "k must be an instance of int"),
        ({"conditional": "yes"}, "conditional must be an instance"),
        ({"resamples": -1}, "resamples == -1"),
        ({"bins": 1}, "bins == 1"),
        ({"redundancy_weight": np.nan}, "redundancy_weight must be finite"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        IsingSelector(**settings).fit(WINE, CULTIVAR)


@pytest.mark.parametrize(
    ("columns", "solver", "message"),
    [(60, "adiabatic", "18 qubits.* has 60"), (10_001, "auto", "10,001 columns.* 10,000")],
)
def test_too_many_columns_are_refused(columns, solver, message):
    with pytest.raises(ValueError, match=message):
        IsingSelector(3, solver, conditional=False).fit(
            *make_classification(50, columns, random_state=0)
        )
