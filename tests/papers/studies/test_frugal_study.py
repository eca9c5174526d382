import math

import numpy as np
import pytest

from shofar.datasets.synthetic import make_split
from shofar.kernels.gram import fidelities
from shofar.papers.studies.estimates import estimated_matrices
from shofar.papers.studies.fits import shot_sweep
from shofar.papers.studies.frugal import summaries
from shofar.papers.studies.frugal.baseline import shofar_baseline
from shofar.papers.studies.frugal.savings import savings, train
from shofar.papers.studies.training import train_nominal, train_robust

LABELS = np.tile([1, -1], 10)


def baseline(fits, overlap):
    """The baseline of one-dimensional, perfectly separable data, given (β₀, β₁, b) at each N."""
    arrays = {
        "train": (np.equal.outer(LABELS, LABELS)).astype(float),
        "train_labels": LABELS,
        "shots": np.array(list(fits)),
        "47/gates/beta": np.pad([fit[:2] for fit in fits.values()], [(0, 0), (0, 18)]),
        "47/gates/intercept": np.array([fit[2] for fit in fits.values()]),
    }
    return shofar_baseline(arrays, math.exp(-2), 10, overlap)


def test_the_baseline_is_theorem_2s_least_total_among_the_fits_that_qualify():
    # At N = 8: two support vectors, ‖β‖₂² = 10, ‖β‖₁ = 4 and γ = 1. N = 2 is out of range.
    fits = {2: (1.0, -1.0, 0.0), 4: (0.0, 0.0, 1.0), 8: (3.0, -1.0, 0.0), 16: (9.0, -1.0, 0.0)}
    assert baseline(fits, overlap=False) == pytest.approx((20, 16))


def test_where_classes_overlap_an_inaccurate_fit_is_no_baseline():
    one_sided = (0.01, -0.01, 5.0)
    assert baseline({4: one_sided, 8: (3.0, -1.0, 0.0)}, overlap=True).equal == pytest.approx(20)
    assert math.isnan(baseline({4: one_sided}, overlap=True).equal)


def test_each_step_saves_shots_on_circles():
    split = make_split("circles", 100, train=40, test=360, standardise="all")
    arrays = {
        "train": fidelities("angle", split.train_x),
        "test": fidelities("angle", split.test_x, split.train_x),
        "train_labels": split.train_y,
        "test_labels": split.test_y,
    }
    arrays |= estimated_matrices(arrays, 100, "circles", {"l2": 0.1, "l1": 0.01}, 0.01)
    arrays |= train_nominal(arrays, 1000) | train_robust(arrays, shot_sweep(12), 1000, 0.01)
    arrays = {name: np.asarray(value) for name, value in (arrays | train(arrays)).items()}
    runs = savings(arrays, 100, "circles", 1000, False, 0.01, 360).assign(dataset="circles")
    steps = summaries.ablation_table(runs, ["circles"]).filter(like="margin").iloc[0]
    assert steps.is_monotonic_increasing
    summary = summaries.summary_table(runs, ["circles"]).iloc[0]
    assert summary["margin_saving"] > 8
    assert summary["any_saving"] > 1.8
    assert summary["any_certified"] > 0.97
