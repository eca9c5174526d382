import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from shofar import FidelityKernel, NominalSVC, RobustSVC
from shofar.datasets.synthetic import make_split
from shofar.planner import plan_shots, reliability_floor

KERNEL = FidelityKernel("angle")
SPLIT = make_split("circles", 100, train=40, test=360, standardise="all")
X, Y = SPLIT.train_x, SPLIT.train_y


def test_the_floor_is_below_the_populations_reliability_and_tightens_with_rows():
    rng = np.random.default_rng(0)
    truth = ndtr(np.abs(rng.normal(3, 1.5, 10**6))).mean()
    few, many = (
        np.array([reliability_floor(rng.normal(3, 1.5, rows), 0.9) for _ in range(100)])
        for rows in (40, 2000)
    )
    assert np.mean(few <= truth) >= 0.9
    assert np.mean(many <= truth) >= 0.9
    assert truth - many.mean() < 0.005 < truth - few.mean()


def test_planned_shots_reach_the_target_on_unseen_points():
    reached = []
    for seed in range(100, 110):
        split = make_split("moons", seed, train=50, test=350)
        kernel = FidelityKernel("iqp+angle")
        plan = plan_shots(split.train_x, split.train_y, kernel, reliability=0.95, random_state=0)
        models = NominalSVC(kernel), RobustSVC(kernel), RobustSVC(kernel, norm="l1")
        for model, row in zip(models, plan.itertuples(), strict=True):
            model.set_params(shots=row.shots).fit(split.train_x, split.train_y)
            table = model.measure(split.test_x, random_state=0)
            assert table["shots"].iloc[0] == row.total_shots
            assert model.score(split.test_x, split.test_y) > 0.9
            reached.append(np.mean(table["label"] == model.predict(split.test_x)) >= 0.95)
    assert np.mean(reached) >= 0.9


def test_a_budget_is_kept_and_its_reliability_comes_true():
    plan = plan_shots(X, Y, KERNEL, budget=5000, train_shots=40_000, random_state=0)
    assert list(plan.index) == ["8", "47", "57", "62", "68"]
    assert (plan["total_shots"].dropna() <= 5000).all()
    assert plan.loc["8", "total_shots"] > 4900
    model = NominalSVC(KERNEL, shots=plan.loc["8", "shots"]).fit(X, Y)
    truth = 1 - model.flip_probability(SPLIT.test_x).mean()
    assert plan.loc["8", "reliability"] == pytest.approx(truth, abs=0.03)
    assert plan.loc["8", "floor"] <= truth


def test_a_budget_that_buys_only_a_constant_classifier_gives_no_plan():
    plan = plan_shots(X, Y, KERNEL, budget=20, random_state=0)
    assert pd.isna(plan.loc["47", "shots"])
    assert plan.loc["8", "reliability"] < 0.7


def test_a_measured_matrix_is_planned_with_the_programs_made_for_it():
    matrix = KERNEL(X, shots=4000, random_state=0)
    plan = plan_shots(matrix, Y, "precomputed", reliability=0.9, train_shots=4000, circuit="gates")
    assert list(plan.index) == ["8", "57", "68"]


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        (Y, {}, "either"),
        (Y, {"reliability": 0.9, "budget": 10}, "either"),
        (Y, {"reliability": 99}, "reliability"),
        (Y, {"budget": 0}, "budget"),
        (np.arange(40) % 3, {"budget": 10}, "two classes"),
        (np.arange(40) < 2, {"budget": 10}, "5 rows of each class"),
    ],
)
def test_bad_requests_name_the_cause(labels, settings, cause):
    with pytest.raises(ValueError, match=cause):
        plan_shots(X, labels, KERNEL, **settings)
