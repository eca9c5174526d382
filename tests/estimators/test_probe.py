import json

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from kernel_devices import Outage, QuickDevice
from sklearn.datasets import load_iris, make_circles
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from shofar import Backend, FidelityKernel
from shofar.estimators.probe import ProbeClassifier, ProbeRegressor
from shofar.estimators.saving import export, restore
from shofar.estimators.sequential import CertificateWarning
from shofar.frugal.training import ConstantModelWarning
from shofar.kernels.cost import BudgetError, Cost
from shofar.kernels.probes import BasisProbe, OverlapProbe


def blobs(rows, features=3, classes=2, seed=0, gap=1.5):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    return 0.4 * (rng.normal(size=(rows, features)) + gap * np.eye(features)[y % features]), y


def wave(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 3))
    return X, 50 + 10 * np.sin(X[:, 0]) - 5 * np.cos(X[:, 1] + 1)


def on(device, embedding="iqp", **backend):
    return FidelityKernel(embedding, device=Backend(device, **backend))


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([ProbeClassifier(), ProbeRegressor()])
def test_scikit_learn_conventions_hold_with_no_waiver(estimator, check):
    check(estimator)


@pytest.mark.parametrize("features", [2, 3])
def test_the_decision_is_what_pennylane_reads_from_the_probes_circuits(features):
    X = np.random.default_rng(0).uniform(-3, 3, (80, features))
    kernel = FidelityKernel("iqp", scale=0.7)
    y = kernel(X, X[:2]) @ [1, 1] > 0.5
    model = ProbeClassifier(kernel, max_shots=10**5).fit(X, y)
    assert (BasisProbe if features == 2 else OverlapProbe) in map(type, model.probes_)
    signs = 1 - 2 * (np.arange(2**features)[:, None] >> np.arange(features)[::-1] & 1)
    products = [signs[:, a] * signs[:, b] for a in range(features) for b in range(a + 1, features)]
    table = np.column_stack([signs, *products, signs.min(axis=1) > 0])
    for x in X[:3]:
        tapes = [model.probe_circuit(x, j) for j in range(len(model.probes_))]
        chances = np.array(qml.execute(tapes, qml.device("default.qubit")))
        g = model.intercept_[0] + np.sum(chances @ table * model.coef_[0])
        assert model.decision_function([x])[0] == pytest.approx(g)


def test_the_model_lies_in_the_span_of_the_kernel():
    X, y = blobs(200)
    kernel = FidelityKernel("iqp", scale=2.0)
    g = ProbeClassifier(kernel).fit(X[:60], y[:60]).decision_function(X)
    # Three qubits span at most 64 dimensions, so 200 values are no free fit.
    design = np.column_stack([kernel(X, X[:100]), np.ones(200)])
    assert design @ np.linalg.lstsq(design, g)[0] == pytest.approx(g, abs=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("budget", ["auto", 100_000])
def test_it_is_as_accurate_as_the_svm_and_certifies_its_own_labels(classes, budget):
    X, y = blobs(800, 4, classes, gap=2.5)
    kernel = FidelityKernel("iqp")
    model = ProbeClassifier(kernel, 0.001, train_budget=budget, random_state=0)
    table = model.fit(X[:200], y[:200]).measure(X[200:])
    svm = SVC(kernel="precomputed").fit(kernel(X[:200]), y[:200])
    assert np.mean(table["label"] == y[200:]) > svm.score(kernel(X[200:], X[:200]), y[200:]) - 0.02
    assert table["certified"].mean() > 0.95
    assert np.sum(table["certified"] & (table["label"] != model.predict(X[200:]))) <= 1
    assert table["shots"].max() <= model.max_shots_
    assert table["shots"].median() < 500
    chances = table.filter(like="probability_").to_numpy()
    assert (chances.argmax(axis=1) == table["label"]).all()


def test_probabilities_are_near_the_true_ones():
    X, y = blobs(2400)
    model = ProbeClassifier(FidelityKernel("angle")).fit(X[:400], y[:400])
    truth = 1 / (1 + np.exp(-1.5 * (X[400:, 1] - X[400:, 0]) / 0.4))
    assert np.abs(model.predict_proba(X[400:])[:, 1] - truth).mean() < 0.04


def test_training_aims_at_the_shots_that_it_is_given():
    X, y = make_circles(400, factor=0.6, noise=0.08, random_state=0)
    X, y = np.column_stack([X, X[:, 0] * X[:, 1]]), y ^ (X[:, 0] * X[:, 1] > 0.3)
    few, many = (ProbeClassifier(max_shots=n, rounds=1).fit(X, y) for n in (30, 10**6))
    assert many.score(X, y) > few.score(X, y)
    tiled, truth = np.tile(X, (20, 1)), np.tile(y, 20)
    scores = [
        np.mean(model.set_params(max_shots=30).measure(tiled, 0)["label"] == truth)
        for model in (few, many)
    ]
    assert scores[0] > scores[1]


def test_weights_move_the_boundary_and_a_constant_model_is_announced():
    X, y = blobs(300)
    plain, heavy = (ProbeClassifier(class_weight=w).fit(X, y) for w in (None, {0: 1, 1: 6}))
    assert heavy.predict(X).mean() > plain.predict(X).mean() + 0.1
    with pytest.warns(ConstantModelWarning):
        model = ProbeClassifier().fit(np.ones((9, 3)), [0, 0, 1] * 3)
    table = model.measure(X[:2])
    assert table[["label", "shots", "certified"]].to_numpy().tolist() == [[0, 0, True]] * 2


def test_many_rows_all_count_though_the_search_sees_few():
    X, y = blobs(6000)
    y[:3] = 2
    model = ProbeClassifier().fit(X[:5000], y[:5000])
    assert model.classes_.tolist() == [0, 1, 2]
    best = np.mean((X[5000:, 1] > X[5000:, 0]) == y[5000:])
    assert model.score(X[5000:], y[5000:]) > best - 0.015


@pytest.mark.parametrize("columns", [2, 4])
def test_a_saved_model_measures_as_the_original_does(columns):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X, y = X.iloc[:, -columns:].set_axis(X.index + 7), y.map(dict(enumerate("abc")))
    model = ProbeClassifier(FidelityKernel("iqp", 0.3), train_budget=300_000, random_state=0)
    copy = restore(json.loads(json.dumps(export(model.fit(X, y)))))
    pd.testing.assert_frame_equal(copy.measure(X, 1), model.measure(X, 1))
    assert copy.measure(X).index.equals(X.index)
    assert copy.predict_proba(X) == pytest.approx(model.predict_proba(X))


@pytest.mark.parametrize(
    "limits", [{}, {"equal_shots": True}, {"min_shots": 100, "circuit_shots": 220}]
)
def test_training_on_a_device_takes_two_jobs_within_its_budget_and_is_paid_once(limits):
    X, y = blobs(60)
    X[1] = X[0]
    device = QuickDevice(flips=0.02, **limits)
    kernel = on(device)
    model = ProbeClassifier(kernel, train_budget=60_000).fit(X, y)
    assert model.training_cost_ == Cost(device.billed, device.circuits, 2)
    assert 55_000 < device.billed <= 60_000
    assert ProbeClassifier(kernel, 0.1, 500, train_budget=60_000).fit(X, y).training_cost_ == Cost()
    paid, table = device.billed, model.measure(X)
    assert table["shots"].sum() == device.billed - paid
    assert len(device.jobs) <= 2 + 4
    assert table["certified"].mean() > 0.85


def test_a_failed_second_job_does_not_lose_the_first():
    def flips(job):
        if job == 1 and not failures:
            failures.append(job)
            raise Outage
        return 0.0

    failures, device = [], QuickDevice(flips=flips)
    model = ProbeClassifier(on(device))
    with pytest.raises(Outage):
        model.fit(*blobs(40))
    model.fit(*blobs(40))
    assert len(device.jobs) == 2
    assert device.billed <= 40_000


def test_the_devices_bias_is_learned_and_a_simulated_model_is_warned_of_it():
    X, y = blobs(500, gap=2.5)
    X += 0.6
    device = QuickDevice(flips=(0.0, 0.4))
    learned = ProbeClassifier(on(device, "angle")).fit(X[:150], y[:150])
    ideal = ProbeClassifier(FidelityKernel("angle")).fit(X[:150], y[:150])
    assert learned.training_source_ == "device"
    assert learned.score(X[150:], y[150:]) > ideal.score(X[150:], y[150:]) - 0.03
    ideal.kernel_.device = Backend(QuickDevice(flips=(0.0, 0.8)))
    with pytest.warns(CertificateWarning, match="another label"):
        table = ideal.measure(X[150:])
    ideal.kernel_.device = None
    assert not np.any(table["certified"] & (table["label"] != ideal.predict(X[150:])))


def test_drift_since_training_withholds_certificates():
    X, y = blobs(100)
    model = ProbeClassifier(on(QuickDevice(flips=lambda job: 0.15 * (job > 1)))).fit(X, y)
    with pytest.warns(CertificateWarning, match="noise changed"):
        assert "drift" in set(model.measure(X)["withheld"])


def test_dear_circuits_mean_fewer_of_them():
    X, y = blobs(50)
    free, dear = (
        ProbeClassifier(on(QuickDevice(), prices=prices)).fit(X, y)
        for prices in (None, {"shot": 0.0003, "circuit": 0.3})
    )
    assert dear.training_cost_.circuits == 4 * 50 + 2 < free.training_cost_.circuits
    assert len(dear.probes_) == 1


@pytest.mark.parametrize(
    ("settings", "backend", "error", "message"),
    [
        ({"train_budget": 10_000}, {"min_shots": 100}, BudgetError, "at least 16,000"),
        ({"train_budget": 50_000}, {"budget": 40_000}, BudgetError, "budget of 40,000"),
        ({"max_shots": 50}, {"min_shots": 100}, ValueError, "at least 100 shots"),
        ({"train_budget": -1}, {}, ValueError, "train_budget"),
        ({"rounds": 0}, {}, ValueError, "rounds"),
        ({"delta": 1}, {}, ValueError, "delta"),
    ],
)
def test_what_cannot_work_is_refused_before_any_job(settings, backend, error, message):
    device = QuickDevice()
    with pytest.raises(error, match=message):
        ProbeClassifier(on(device, **backend), **settings).fit(*blobs(40))
    assert not device.jobs


def test_a_chain_too_wide_for_state_vectors_trains_on_counts():
    X, y = blobs(200, 32, gap=4)
    model = ProbeClassifier(FidelityKernel("chain"), max_shots=500, train_budget=40_000)
    table = model.set_params(random_state=0).fit(X[:100], y[:100]).measure(X[100:])
    assert np.mean(table["label"] == y[100:]) > 0.93
    assert (table["label"] == model.predict(X[100:]))[table["certified"]].all()


@pytest.mark.parametrize("rounds", [None, 1])
def test_intervals_hold_the_models_value_and_meet_the_tolerance(rounds):
    X, y = wave(700)
    model = ProbeRegressor(FidelityKernel("angle"), 0.05, tolerance=0.4, rounds=rounds)
    table = model.fit(X[:100], y[:100]).measure(X[100:], 0)
    exact = model.predict(X[100:])
    assert model.score(X[100:], y[100:]) > 0.995
    assert np.mean((exact < table["low"]) | (exact > table["high"])) <= 0.05
    assert np.mean(table["high"] - table["low"] <= 0.8 + 1e-9) > (0.8 if rounds else 0.99)
    looser = model.set_params(tolerance=0.8).measure(X[100:], 0)
    assert looser["shots"].mean() == pytest.approx(table["shots"].mean() / 4, rel=0.3)


def test_a_regressor_trains_on_a_device_and_widens_its_intervals_for_another():
    X, y = wave(80)
    model = ProbeRegressor(on(QuickDevice(flips=0.05), "angle"), max_shots=2000).fit(X, y)
    table = model.measure(X)
    assert np.sqrt(np.mean((table["value"] - y) ** 2)) < 0.2 * y.std()
    assert table["shots"].between(1800, 2000).all()
    ideal = ProbeRegressor(FidelityKernel("angle")).fit(X, y)
    with pytest.warns(CertificateWarning):
        table = restore(export(ideal), QuickDevice(flips=0.2)).measure(X)
    assert pd.Series(ideal.predict(X)).between(table["low"], table["high"]).all()


def test_a_constant_target_costs_nothing():
    X, _ = wave(10)
    table = ProbeRegressor().fit(X, np.full(10, 3.0)).measure(X[:1])
    assert table.iloc[0].tolist() == pytest.approx([3, 3, 3, 0, 0])
