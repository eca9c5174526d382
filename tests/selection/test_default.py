"""The default model, which the data choose: chance, k="auto" and stability."""

from itertools import combinations

import dimod
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from shofar import IsingSelector
from shofar.selection.scores import score_columns
from shofar.selection.selector import ChanceWarning
from shofar.selection.tuning import Judge

WINE, CULTIVAR = load_wine(return_X_y=True)


def chosen(X, y, k, **settings):
    return IsingSelector(k, **settings).fit(X, y).get_support(indices=True).tolist()


def factors(seed, rows=600, noise=12):
    """Three columns that each add to the label, then noise."""
    X = np.random.default_rng(seed).normal(size=(rows, 3 + noise))
    return X, X[:, :3].sum(axis=1) > 0


@pytest.mark.parametrize("seed", range(5))
def test_noise_does_not_displace_columns_that_resemble_each_other(seed):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(1500, 1))
    y = hidden[:, 0] + 1.5 * rng.normal(size=1500) > 0
    X = np.hstack([hidden + 0.4 * rng.normal(size=(1500, 6)), rng.normal(size=(1500, 6))])
    assert max(chosen(X, y, 5, conditional=False)) >= 6
    assert max(chosen(X, y, 5)) < 6
    assert chosen(X, y, 7)[:6] == list(range(6))


@pytest.mark.parametrize("columns", [15, 260])
def test_an_xor_pair_beats_chance_and_is_found(columns):
    X = np.random.default_rng(0).normal(size=(400, columns))
    y = (X[:, 3] > 0) ^ (X[:, 11] > 0)
    assert chosen(X, y, 2) == chosen(X, y, "auto") == [3, 11]


def test_shuffled_labels_are_told():
    X, y = load_breast_cancer(return_X_y=True)
    rng = np.random.default_rng(0)
    with pytest.warns(ChanceWarning, match="No column beats chance"):
        fits = [IsingSelector("auto").fit(X, rng.permutation(y)) for _ in range(30)]
    assert sum(fit.beats_chance_ for fit in fits) <= 2
    assert all(fit.support_.sum() == 1 for fit in fits if not fit.beats_chance_)


@pytest.mark.filterwarnings("error")
def test_relevance_above_chance_is_informative():
    selector = IsingSelector(3).fit(*factors(0))
    assert selector.beats_chance_
    assert selector.informative_[selector.relevance_ > selector.chance_].all()
    summary = selector.summary()
    assert sorted(summary.index[:3]) == [0, 1, 2]
    assert summary["chosen"].tolist() == [True] * 3 + [False] * 12
    assert (summary["relevance"] > summary["chance"]).tolist()[:3] == [True] * 3


@pytest.mark.parametrize("settings", [{}, {"conditional": False}])
@pytest.mark.parametrize("seed", range(3))
def test_k_auto_keeps_what_adds_and_no_more(seed, settings):
    X, y = factors(seed)
    blurred = X[:, :3] + np.random.default_rng(9).normal(size=(600, 3))
    X = np.hstack([X, blurred])
    assert chosen(X, y, "auto", **settings) == [0, 1, 2]
    assert chosen(X, y, "auto", include=[5], **settings)[:4] == [0, 1, 2, 5]
    assert len(chosen(X, y, "auto", max_k=2, **settings)) == 2


def test_stability_tells_information_from_filling():
    X, y = factors(0)
    sampler = dimod.TrackingComposite(dimod.ExactSolver())
    selector = IsingSelector(4, sampler, resamples=12).fit(np.column_stack([X, np.ones(600)]), y)
    assert selector.stability_[:3].tolist() == [1, 1, 1]
    assert selector.stability_[3:].max() < 0.8
    assert selector.stability_.sum() == pytest.approx(4)
    assert len(sampler.inputs) == 1


@pytest.mark.parametrize("solver", ["auto", "exact", "neal", "adiabatic"])
def test_the_choice_is_the_ground_state_of_the_stated_model(solver):
    X, k = WINE[:, :9], 4
    selector = IsingSelector(k, solver).fit(X, CULTIVAR)
    # Five equal bins in each column give all pairs one bias, and all columns nearly one.
    pairs = selector.redundancy_weight_ * selector.redundancy_
    pairs = (pairs - selector.synergy_weight_ * selector.synergy_) / (k - 1)
    fields = selector.relevance_ + selector.credit_

    def energy(columns):
        return sum(pairs[i, j] for i, j in combinations(columns, 2)) - fields[list(columns)].sum()

    assert tuple(selector.get_support(indices=True)) == min(combinations(range(9), k), key=energy)
    assert selector.optimal_


def test_the_judge_s_errors_are_those_of_leaving_each_row_out():
    judge = Judge(WINE, score_columns(WINE, CULTIVAR))
    points = scale(WINE[:, [0, 6]]).clip(-3, 3)[judge.rows]
    kernel = rbf_kernel(points, points[judge.landmarks])
    penalty = kernel[judge.landmarks] + 1e-3 * np.eye(len(judge.landmarks))
    for row in range(0, len(points), 20):
        rest, targets = np.delete(kernel, row, 0), np.delete(judge.targets, row, 0)
        guess = kernel[row] @ np.linalg.solve(rest.T @ rest + penalty, rest.T @ targets)
        assert judge.errors([0, 6])[row] == pytest.approx(((guess - judge.targets[row]) ** 2).sum())


@pytest.mark.parametrize("rows", [300, 1300])
def test_the_order_of_rows_and_columns_does_not_matter(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 16)) + rng.normal(size=(rows, 16))
    y = X[:, :8].sum(axis=1) + 3 * rng.normal(size=rows) > 1
    down, across = rng.permutation(rows), rng.permutation(16)
    assert sorted(across[chosen(X[down][:, across], y[down], 5)]) == chosen(X, y, 5)
