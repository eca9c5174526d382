from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from shofar.frugal.prediction import is_settled, pair_delta, predict, predict_simulated
from shofar.frugal.rule import Rule
from shofar.frugal.sequential import GUARANTEES, most_rounds
from shofar.kernels.meter import SimulatedMeter, overlap_sampler
from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.frugal.coverage import coverage
from shofar.svm.voting import vote

WEIGHTS = np.array([4.0, -3.0, 0.01, -1.0])


def rule(offset=0.0, weights=WEIGHTS):
    return Rule(weights, offset, 1.0, 1.5, np.full(len(weights), 0.5), np.ones(len(weights)))


class CountingMeter(SimulatedMeter):
    def __init__(self, chances):
        super().__init__(overlap_sampler(chances, NoiseModel()), np.random.default_rng(1))
        self.tally, self.calls = np.zeros(chances.shape, dtype=int), 0

    def histograms(self, rows, columns, shots):
        assert (shots > 0).all()
        np.add.at(self.tally, (rows, columns), shots)
        self.calls += 1
        return super().histograms(rows, columns, shots)


def run(chances, rules, columns, **settings):
    meter = CountingMeter(chances)
    settings = {"delta": 0.01, "guarantee": "any", "max_shots": 5000} | settings
    return meter, predict(meter, len(chances), rules, columns, **settings)


def test_wrong_certificates_stay_within_delta_in_the_hardest_cases():
    table = coverage([0.05], 3000)
    assert len(table) == 18
    assert table["within_delta"].all()
    # The cases are hard: a test that was a few times too bold would fail them.
    assert (table.groupby("guarantee")["error_rate"].max() > 0.05 / 3).all()


@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_misleading_expectations_cost_shots_and_not_validity(guarantee):
    chances = np.array([0.5, 0.4, 0.9, 0.6])
    g = -1.0 if guarantee == "margin" else -1e-6
    misled = replace(
        rule(g - WEIGHTS @ chances),
        typical=30.0,
        prior_mean=np.array([1.0, 0.0, 0.0, 0.0]),
        prior_strength=np.full(4, 20.0),
    )
    settings = {"delta": 0.1, "guarantee": guarantee, "max_shots": 3000}
    result = predict_simulated(
        np.tile(chances, (4000, 1)), misled, NoiseModel(), np.random.default_rng(0), **settings
    )
    assert np.mean(result.settled & (result.decisions[:, 0] > 0)) <= 0.1


@pytest.mark.parametrize("guarantee", GUARANTEES)
@pytest.mark.parametrize("max_shots", [1, 3, 7, 100, 10**5, 10**12])
def test_every_shot_is_counted_and_the_cap_holds(guarantee, max_shots):
    chances = np.random.default_rng(0).random((200, 4))
    chances[:20] = 0.5
    chances[:20, 2] = 0
    meter, result = run(chances, [rule()], [np.arange(4)], guarantee=guarantee, max_shots=max_shots)
    np.testing.assert_array_equal(result.shots, meter.tally.sum(axis=1))
    assert result.shots.max() <= max_shots
    assert (result.shots[~result.settled] == max_shots).all()
    assert meter.calls == result.rounds <= min(most_rounds(max_shots), 80)


@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_outcomes_that_are_certain_settle_quickly(guarantee):
    chances = np.array(list(product([0.0, 1.0], repeat=4)))
    g = chances @ WEIGHTS - 0.5
    _, result = run(chances, [rule(-0.5)], [np.arange(4)], guarantee=guarantee)
    assert result.settled.all()
    assert result.shots.max() < 500
    np.testing.assert_array_equal(result.decisions[:, 0] > 0, g > 0)


def test_shots_follow_the_weights():
    meter, _ = run(np.full((50, 4), 0.5), [rule(-0.005)], [np.arange(4)])
    shares = meter.tally.sum(axis=0) / meter.tally.sum()
    np.testing.assert_allclose(shares, np.abs(WEIGHTS) / np.abs(WEIGHTS).sum(), atol=0.005)


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_a_vote_is_settled_exactly_when_every_completion_has_one_winner(classes):
    signs = np.array(list(product([-1, 0, 1], repeat=classes * (classes - 1) // 2)))
    complete = signs[signs.all(axis=1)]
    winners = vote(complete, classes)
    expected = [len(set(winners[(complete * row >= 0).all(axis=1)])) == 1 for row in signs]
    np.testing.assert_array_equal(is_settled(signs, classes), expected)


def test_a_close_pair_between_losers_is_left_open():
    # Class 0 beats 1 and 2 clearly, and those two tie.
    chances = np.tile([0.2, 0.2, 0.5], (100, 1))
    rules = [rule(-2.0, np.array([4.0]))] * 3
    _, result = run(chances, rules, np.arange(3)[:, None], max_shots=10**6)
    assert result.certified.all()
    assert not vote(result.decisions, 3).any()
    assert result.shots.max() < 1000


def test_delta_covers_the_vote_and_the_cap_covers_all_pairs():
    # Class 0 wins each of its three pairs by a hair, so any one of them can spoil the label.
    chances = np.tile([0.5, 0.5, 0.5, 0.1, 0.1, 0.1], (3000, 1))
    rules = [rule(-2.000001, np.array([4.0]))] * 6
    meter, result = run(chances, rules, np.arange(6)[:, None], delta=0.2, max_shots=2000)
    assert 0 < np.mean(result.certified & (vote(result.decisions, 4) != 0)) <= 0.2
    assert meter.tally.sum(axis=1).max() == 2000


def test_a_constant_pair_is_free():
    constant = rule(-1.0, np.empty(0))
    meter, result = run(np.empty((5, 0)), [constant], [np.arange(0)])
    assert meter.calls == 0
    assert result.certified.all()
    assert (result.decisions < 0).all()
    assert pair_delta(0.1, [constant, rule(), rule()]) == 0.05
