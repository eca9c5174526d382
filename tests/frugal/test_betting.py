"""The supermartingale property, by enumeration of every outcome of a round."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom, multinomial

from shofar.frugal.betting import settle_bets
from shofar.frugal.prediction import round_at_random
from shofar.simulator.draws import keys

ONE_OR_ZERO = np.array([1.0, 0.0])


def log_payoff(tilt, planned, shots, values, counts, forecast, variance):
    """Of one circuit's shots, whose mean must be at most exp(tilt · E[X])."""
    wealth = np.zeros((1, 2, 1))
    circuit = (np.array([[number]]) for number in (float(planned), shots, forecast, variance))
    histogram = np.array([0, len(values)]), values, counts
    settle_bets(wealth, np.ones((1, 1)), np.array([tilt]), 0.0, 0.0, *circuit, *histogram)
    return wealth[0, 1, 0]


def coin_payoff(tilt, shots, successes, forecast):
    counts, variance = np.array([successes, shots - successes]), forecast * (1 - forecast)
    return log_payoff(tilt, shots, shots, ONE_OR_ZERO, counts, forecast, variance)


def test_a_payoffs_mean_is_at_most_the_exponential_whatever_the_forecast():
    rng = np.random.default_rng(0)
    for _ in range(500):
        shots = int(rng.integers(1, 12))
        tilt = rng.choice([-1, 1]) * shots * 10 ** rng.uniform(-6, 3)
        chance = rng.choice([0, 1, 1e-4, rng.random()])
        forecast = rng.choice([1e-6, 1 - 1e-6, rng.random()])
        outcomes = np.arange(shots + 1)
        logs = np.array([coin_payoff(tilt, shots, x, forecast) for x in outcomes])
        assert np.isfinite(logs).all()
        assert np.exp(binom.logpmf(outcomes, shots, chance) + logs - tilt * chance).sum() < 1 + 1e-9


@pytest.mark.parametrize("tilt", [-30.0, -0.5, 0.5, 30.0])
def test_the_pivot_solves_its_equation(tilt):
    shots, successes, forecast = 10, 3, 0.2
    stake = tilt / shots
    [pivot] = [u for u in np.roots([stake, -1 - stake, forecast]) if 0 < u < 1]
    expected = successes * np.log(forecast / pivot) + tilt * pivot
    expected += (shots - successes) * np.log((1 - forecast) / (1 - pivot))
    assert coin_payoff(tilt, shots, successes, forecast) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(12))
def test_a_randomly_rounded_round_is_fair_at_the_edge_of_each_hypothesis(seed):
    rng = np.random.default_rng(seed)
    size, margin = 4, 0.3 * (seed % 2)
    weights, chances = rng.normal(size=3), rng.random(3)
    planned = size * rng.dirichlet(np.ones(3))
    whole = planned.astype(int)
    rest = size - whole.sum()
    shots, successes, odds = [], [], []
    for extra in filter(lambda extra: sum(extra) == rest, product(range(rest + 1), repeat=3)):
        dealt = multinomial.pmf(extra, rest, (planned - whole) / rest)
        for outcome in product(*map(range, whole + extra + 1)):
            shots.append(whole + extra)
            successes.append(outcome)
            odds.append(dealt * binom.pmf(outcome, shots[-1], chances).prod())

    def each(row):
        return np.tile(row, (len(odds), 1))

    for side, g in enumerate([margin, -margin]):
        wealth = np.zeros((len(odds), 2, 3))
        settle_bets(
            wealth,
            each([0.01, 1.0, 5.0]),
            weights,
            g - weights @ chances,
            margin,
            each(planned),
            np.array(shots),
            forecast := each(rng.uniform(0.05, 0.95, 3)),
            forecast * (1 - forecast),
            2 * np.arange(3 * len(odds) + 1),
            np.tile(ONE_OR_ZERO, 3 * len(odds)),
            np.stack([successes, np.subtract(shots, successes)], axis=2).ravel(),
        )
        means = odds @ np.exp(wealth[:, side])
        assert (means <= 1 + 1e-12).all()
        assert means[0] > 0.999


def test_random_rounding_keeps_the_total_and_the_mean():
    planned = np.tile([0.05, 2.6, 1.35, 3.0], (40_000, 1))
    shots = round_at_random(planned, keys(np.arange(len(planned))))
    assert (shots.sum(axis=1) == 7).all()
    assert (shots >= planned.astype(int)).all()
    np.testing.assert_allclose(shots.mean(axis=0), planned[0], atol=0.01)


@pytest.mark.parametrize("returned", [2, 4, 5])
def test_any_bounded_value_is_a_fair_bet_however_many_of_four_shots_return(returned):
    rng = np.random.default_rng(returned)
    tallies = np.array([c for c in product(range(returned + 1), repeat=3) if sum(c) == returned])
    for _ in range(200):
        values = rng.permutation([rng.choice([0, 1]), *rng.random(2)])
        chances, forecast = rng.dirichlet([0.3, 1, 1]), rng.uniform(1e-3, 1 - 1e-3)
        variance = forecast * (1 - forecast) * 10 ** rng.uniform(-4, 0)
        tilt = rng.choice([-1, 1]) * 10 ** rng.uniform(-3, 2.5)
        logs = [log_payoff(tilt, 4, 4, values, counts, forecast, variance) for counts in tallies]
        logs += multinomial.logpmf(tallies, returned, chances) - tilt * (values @ chances)
        assert np.exp(logs).sum() < 1 + 1e-9
