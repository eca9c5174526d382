import numpy as np
import pandas as pd
import pytest

from shofar.frugal import sequential
from shofar.kernels.probes import LocalProbe
from shofar.papers.studies.probes import coverage, names, summaries
from shofar.papers.studies.probes.cases import real_case
from shofar.papers.studies.probes.curves import curves
from shofar.papers.studies.probes.wide import READOUT_ERROR, MisreadKernel


def test_hard_cases_stay_within_delta():
    table = coverage.coverage([0.1], 1000)
    assert table["within_delta"].all()
    assert table["wrong"].sum() > 0


@pytest.mark.parametrize("name", ["two probes", "an unforeseen rare outcome with a large weight"])
def test_the_hard_cases_catch_a_test_that_ignores_the_lowest_outcomes(name, monkeypatch):
    def flattering(*arguments):
        *others, values, counts = arguments
        settle_bets(*others, np.where(values < 0.01, 1, values), counts)

    settle_bets = sequential.settle_bets
    monkeypatch.setattr(sequential, "settle_bets", flattering)
    assert coverage.errors(coverage.hard_cases()[name], 0.05, 300, np.random.default_rng(0)) > 30


def test_the_wide_study_misreads_bits_at_its_stated_rate():
    along_z = LocalProbe(np.tile([0.0, 0, 1], (30, 1)))
    with MisreadKernel("angle").probe_meter(np.zeros((2, 30)), [along_z], 0) as meter:
        counts = meter.histograms(np.arange(2), np.zeros(2), np.array([1000, 2000]))
    assert counts.shots.tolist() == [1000, 2000]
    assert counts.bits.mean() == pytest.approx(READOUT_ERROR, rel=0.1)


def test_with_endless_shots_the_rivals_are_as_good_as_the_nominal_svm():
    cases = [real_case("wisconsin", "angle", seed, 60, 200, 2, 0.5) for seed in (100, 101)]
    shots = {"probes": [], "rivals": [10**9]}
    table = curves(cases, shots, shots)
    assert len(table) == 2 * 3
    assert table["accuracy"].to_numpy() == pytest.approx(table["nominal_accuracy"], abs=0.03)


def test_curves_are_compared_where_they_cross_on_a_log_scale():
    lines = {
        (names.ONE_ROUND, names.PROBES): {10: -4, 1000: 0},
        (names.ONE_ROUND, names.PROGRAMS): {1000: -6, 100_000: -2},
        (names.TRAINING, names.PROBES): {10: 0},
        (names.TRAINING, names.MATRIX): {100: -3, 10_000: -1},
        (names.TRAINING, names.NYSTROM): {100: -1.5},
    }
    runs = pd.DataFrame(
        {"stage": stage, "method": method, "shots": shots, "accuracy": points / 100}
        for (stage, method), line in lines.items()
        for shots, points in line.items()
    ).assign(nominal_accuracy=0, circuits_a_row=np.nan)
    savings = summaries.equal_accuracy_table(runs)["saving"].tolist()
    assert savings == pytest.approx([np.nan, 1000, 1000, 1000, 10, 10], nan_ok=True)
