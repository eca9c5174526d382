from dataclasses import replace
from functools import reduce
from itertools import product

import cvxpy as cp
import numpy as np
import pennylane as qml
import pytest

from shofar import FidelityKernel
from shofar.devices.executor import Limits
from shofar.frugal.probabilities import class_probabilities
from shofar.frugal.probe_reading import Reader
from shofar.frugal.probe_rules import ShotValues, feature_pairs
from shofar.frugal.probe_training import (
    aimed_probes,
    pauli_moments,
    pilot_probes,
    plan_training,
)
from shofar.frugal.probe_weights import Fit, Goal, Moments, best_fit, refit
from shofar.kernels.cost import BudgetError, Prices
from shofar.kernels.outcomes import every_outcome, outcome_features
from shofar.svm.voting import class_pairs, vote


def random_moments(rng, rows, probes=2, features=4):
    roots = rng.normal(size=(probes, features, features)) / 2
    return [Moments(rng.normal(size=(rows, features)), root @ root.T) for root in roots]


def fit_at(moments, goal, shots, ridge):
    like = Fit(*[np.empty(0)] * 2, np.full(len(moments), 1 / len(moments)), [], [], shots, ridge)
    return refit(moments, goal, np.ones(len(moments[0].covariance)), like)


@pytest.mark.parametrize(("rows", "features"), [(60, 4), (12, 10)])
def test_the_weights_minimise_the_loss_plus_the_squared_sum_of_spreads(rows, features):
    rng = np.random.default_rng(rows)
    moments, weights = random_moments(rng, rows, 2, features), rng.uniform(1, 3, rows)
    labels = np.sign(moments[0].means[:, 0] + moments[1].means[:, 1] + rng.normal(size=rows))
    fit = fit_at(moments, Goal((labels > 0).astype(int), weights, 2), shots=4, ridge=0.5)
    w, b = cp.Variable((2, features)), cp.Variable()
    g = b + sum(probe.means @ w[j] for j, probe in enumerate(moments))
    penalties = [0.16 / 4 * m.covariance + 0.5 / rows * np.eye(features) for m in moments]
    spread = sum(cp.norm(np.linalg.cholesky(p).T @ w[j]) for j, p in enumerate(penalties))
    objective = weights @ cp.logistic(cp.multiply(-labels, g)) / weights.sum() + spread**2 / 2
    least = cp.Problem(cp.Minimize(objective)).solve()
    w.value, b.value = fit.weights[0], fit.intercepts[0]
    assert objective.value == pytest.approx(least, rel=2e-3)


@pytest.mark.parametrize("features", [4, 30])
def test_held_out_values_are_those_of_fits_without_the_row(features):
    rng = np.random.default_rng(0)
    [probe], y = random_moments(rng, 20, 1, features), rng.normal(size=20)
    held_out = fit_at([probe], Goal(y, np.ones(20), 0), 8, 0.3).held_out[0]
    for row in range(3):
        others = np.arange(20) != row
        # With one row fewer, N must shrink for the penalty to keep its weight beside the loss.
        rest = [probe._replace(means=probe.means[others])]
        fit = fit_at(rest, Goal(y[others], np.ones(19), 0), 8 * 19 / 20, 0.3)
        value = fit.intercepts[0] + probe.means[row] @ fit.weights[0, 0]
        assert held_out[row] == pytest.approx(value, abs=1e-4)


def test_of_two_probes_that_tell_the_same_the_quieter_is_kept():
    rng = np.random.default_rng(0)
    means = rng.normal(size=(100, 3))
    moments = [Moments(means, 9 * np.eye(3)), Moments(means, np.eye(3))]
    fit = best_fit(moments, Goal((means[:, 0] > 0).astype(int), np.ones(100), 2))
    assert fit.shares.tolist() == [0, 1]


@pytest.mark.parametrize("qubits", [1, 4, 12])
def test_shot_values_fill_the_unit_interval_and_give_back_the_weighted_features(qubits):
    bits = every_outcome(qubits)
    features = outcome_features(bits, feature_pairs(qubits))
    weights = np.random.default_rng(qubits).normal(size=(20, features.shape[1]))
    weights[:, -1] *= 20
    values = ShotValues(weights, qubits)
    for probe, own in enumerate(weights):
        found = values(np.full(len(bits), probe), bits)
        assert values.low[probe] + values.span[probe] * found == pytest.approx(features @ own)
        assert -1e-12 < found.min() < 0.2
        assert 0.8 < found.max() < 1 + 1e-12


@pytest.mark.parametrize(("register", "embedding"), [(1, "angle"), (2, "iqp")])
def test_an_aimed_probe_measures_its_sum_of_paulis_with_the_forecast_variance(register, embedding):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(5, register)), rng.normal(size=4**register - 1)
    kernel = FidelityKernel(embedding)
    pilot = Reader(kernel, register)(X, pilot_probes(register, register))
    means, covariance, _ = pauli_moments([probe.means for probe in pilot], register, register)
    singles = [np.eye(2), *(gate.compute_matrix() for gate in (qml.X, qml.Y, qml.Z))]
    words = [reduce(np.kron, word) for word in product(singles, repeat=register)][1:]
    spectrum = np.linalg.eigvalsh(np.tensordot(weights, words, 1))
    chances = kernel.outcomes(X, aimed_probes(weights[None], register, 1)).distributions(0)
    # A single qubit reads 0 along its axis, and a basis is in rising order.
    values = spectrum[::-1] if register == 1 else spectrum
    sign = np.sign(chances[0] @ values / (means[0] @ weights))
    assert sign * chances @ values == pytest.approx(means @ weights, abs=1e-4)
    variance = np.mean(chances @ values**2 - (chances @ values) ** 2)
    assert weights @ covariance @ weights == pytest.approx(variance, abs=1e-4)


def test_counts_give_unbiased_moments_and_pooling_brings_the_means_closer():
    X = np.random.default_rng(0).normal(0, 0.5, (400, 3))
    read, probes = Reader(FidelityKernel("iqp"), 3, np.random.default_rng(0)), pilot_probes(3, 1)
    exact, own, pooled = read(X, probes), *(read(X, probes, np.full(3, 4), p) for p in (0, 1))
    for truth, alone, together in zip(exact, own, pooled, strict=True):
        assert alone.covariance == pytest.approx(truth.covariance, abs=0.12)
        errors = [np.mean((found.means - truth.means) ** 2) for found in (alone, together)]
        assert errors[0] == pytest.approx(truth.covariance.diagonal().mean() / 4, rel=0.15)
        assert errors[1] < errors[0] / 5


def test_every_plan_keeps_to_its_budget_and_the_devices_limits():
    rng = np.random.default_rng(0)
    for _ in range(400):
        least, rows = int(rng.choice([2, 10, 100])), int(rng.integers(2, 300))
        limits = Limits(
            least, int(least * rng.choice([1.5, 3, 50, 1e5])), equal_shots=rng.random() < 0.5
        )
        if limits.equal_shots and rng.random() < 0.3:
            limits = replace(limits, step=least)
        budget, qubits, classes = int(10 ** rng.uniform(2, 6.5)), *rng.integers([1, 2], [7, 5])
        prices = Prices(shot=1.0, circuit=float(rng.choice([0, 30, 3000])))
        if budget < 4 * least * rows:
            with pytest.raises(BudgetError):
                plan_training(rows, qubits, classes, budget, limits, prices)
            continue
        plan = plan_training(rows, qubits, classes, budget, limits, prices)
        pilot, second = (np.tile(shots, rows) for shots in plan.shots)
        jobs = pilot, np.append(second, [plan.echo_shots] * 2)
        assert plan.cost(rows, limits).shots == sum(job.sum() for job in jobs)  # no padding
        assert 0.5 * budget < plan.cost(rows, limits).shots <= budget
        assert min(pilot.min(), second.min()) >= least
        assert len(pilot) + len(second) < 12 * rows


def test_consistent_odds_give_their_probabilities_and_any_odds_agree_with_the_vote():
    rng = np.random.default_rng(0)
    truth, (earlier, later) = rng.dirichlet(np.ones(4), 50), class_pairs(4).T
    assert class_probabilities(np.log(truth[:, later] / truth[:, earlier]), 4) == pytest.approx(
        truth
    )
    odds = rng.normal(size=(2000, 6)) * 10 ** rng.uniform(-3, 3, (2000, 1))
    chances = class_probabilities(odds, 4)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances.argmax(axis=1) == vote(odds, 4)).all()
