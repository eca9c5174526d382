import math

import numpy as np
import pandas as pd
import pytest

from shofar.datasets.synthetic import make_split
from shofar.kernels.gram import fidelities
from shofar.papers.studies.errors import mean_with_error, with_errors
from shofar.papers.studies.fits import estimated_matrices, shot_sweep, train_nominal, train_robust
from shofar.papers.studies.frugal import summaries
from shofar.papers.studies.frugal.baseline import fresh_fits, paper_baseline, stored_fits
from shofar.papers.studies.frugal.savings import savings, train

LABELS = np.tile([1, -1], 10)


def baseline(fits, overlap):
    """The baseline of one-dimensional, separable data, given (β₀, β₁, b) by program and N."""
    arrays = {"shots": np.array([2, 4, 8])}
    for program in ("47", "62"):
        rows = np.array([fits.get((program, shots), (0, 0, 1.0)) for shots in arrays["shots"]])
        arrays[f"{program}/gates/beta"] = np.pad(rows[:, :2], [(0, 0), (0, 18)])
        arrays[f"{program}/gates/intercept"] = rows[:, 2]
    *beta, intercept = fits.get("8", (0, 0, 1.0))
    arrays |= {"nominal/beta": np.pad(beta, (0, 18)), "nominal/intercept": intercept}
    kernel = np.equal.outer(LABELS, LABELS).astype(float)
    return paper_baseline(stored_fits(arrays), kernel, LABELS, math.exp(-2), 10, overlap)


@pytest.mark.parametrize("best", ["8", ("47", 4), ("62", 8)])
def test_the_baseline_is_theorem_2s_least_total_over_three_programs(best):
    # The best has two support vectors, ‖β‖₂² = 10, ‖β‖₁ = 4 and γ = 1. N = 2 is out of range.
    fits = dict.fromkeys(["8", ("47", 8), ("62", 4)], (9.0, -1.0, 0.0))
    fits |= {("62", 2): (1.0, -1.0, 0.0), best: (3.0, -1.0, 0.0)}
    assert baseline(fits, overlap=False) == (pytest.approx(20), pytest.approx(16), best[0])


def test_where_classes_overlap_an_inaccurate_fit_is_no_baseline():
    one_sided = {("47", 4): (0.01, -0.01, 5.0)}
    assert baseline(one_sided | {"8": (3.0, -1.0, 0.0)}, overlap=True).equal == pytest.approx(20)
    assert math.isnan(baseline(one_sided, overlap=True).equal)


def test_each_step_saves_shots_on_circles():
    split = make_split("circles", 100, train=40, test=360, standardise="all")
    arrays = {
        "train": fidelities("angle", split.train_x),
        "test": fidelities("angle", split.test_x, split.train_x),
        "train_labels": split.train_y,
        "test_labels": split.test_y,
    }
    arrays |= estimated_matrices(arrays, 100, "circles", {"l2": 0.1, "l1": 0.01}, 0.01)
    arrays |= train_nominal(arrays, 1000) | train_robust(arrays, shot_sweep(16), 1000, 0.01)
    arrays = {name: np.asarray(value) for name, value in (arrays | train(arrays)).items()}
    runs = savings(arrays, 100, "circles", 1000, False, 0.01, 720)
    runs = summaries.grouped(runs.assign(dataset="circles", seed=100), ["circles"])
    steps = summaries.ablation_table(runs).iloc[0]
    assert 1 < steps["margin_allocation"] < steps["margin_stopping"] < steps["margin_variance"]
    assert steps["any_stopping"] < steps["any_variance"]
    summary = summaries.summary_table(runs).iloc[0]
    assert summary["margin_saving"] > 6
    assert summary["any_saving"] > 1.4
    assert summary["any_certified"] > 0.97
    kernel, labels = arrays["train"], split.train_y
    fresh = paper_baseline(
        fresh_fits(kernel, labels, 1000), kernel, labels, 0.01 / 360, 1000, False
    )
    assert summary["baseline_shots"] == pytest.approx(fresh.equal, rel=1e-3)


def test_real_data_has_means_of_its_own_beside_the_papers_datasets():
    savings_by_dataset = {"wine": 0.5, "circles": 2, "reading": 100, "moons": 8, "digits": 2}
    runs = pd.DataFrame(
        {"dataset": name, "saving": saving, "certified": saving / 100, "cap": cap}
        | {"seed": 0, "guarantee": "any", "step": "variance", "overlap": name in ("wine", "digits")}
        for name, saving in savings_by_dataset.items()
        for cap in summaries.CAPS
    )
    table = summaries.caps_table(summaries.grouped(runs, ["circles", "moons"])).set_index("dataset")
    assert table.loc["paper's datasets"].tolist() == [4, 0.05] * 3
    assert table.loc["real data"].tolist() == [1, 0.0125] * 3
    assert table.index[-1] == "reading"


def test_a_summarys_error_is_the_spread_of_honest_reruns():
    rng, chances = np.random.default_rng(0), np.linspace(0.05, 0.95, 30)

    def runs():
        draws = rng.binomial(50, chances, (10, 4, 30))
        return pd.DataFrame(mean_with_error("shots", seed) for seed in draws)

    spread = np.std([runs()["shots"].mean() for _ in range(200)])
    table = with_errors(lambda table: table[["shots"]].agg(["mean"]), runs())
    assert table["shots_se"].item() == pytest.approx(spread, rel=0.4)
