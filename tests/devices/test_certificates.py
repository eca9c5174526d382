"""On a device, a certified label is the one that the model was trained to give."""

import warnings

import numpy as np
import pytest
from kernel_devices import QuickDevice
from scipy.optimize import brentq
from sklearn.datasets import make_circles

from shofar import Backend, FidelityKernel, FrugalSVC, NominalSVC, Prices
from shofar.estimators.saving import export, restore
from shofar.estimators.sequential import CertificateWarning

POINTS, CLASSES = make_circles(380, factor=0.5, noise=0.08, random_state=0)
X, Y, NEW = POINTS[:40], CLASSES[:40], POINTS[40:]


def trained(device=None, **settings):
    """A model trained on `device`, or else on the simulator."""
    kernel = FidelityKernel("angle", 1.5, device=device)
    return FrugalSVC(kernel, train_shots=device and 4000, **settings).fit(X, Y)


def moved(model, device):
    return restore(export(model), device=device)


def wrong_certificates(table, model, points):
    return int((table["certified"] & (table["label"] != moved(model, None).predict(points))).sum())


def near_the_boundary(model, g, count):
    exact = moved(model, None)
    radius = brentq(lambda r: exact.decision_function([[r, 0]])[0] - g, 0.3, 1.2)
    return np.tile([radius, 0], (count, 1))


def test_a_batch_takes_few_circuits_in_few_jobs_and_raises_no_false_alarm():
    for seed in range(6):
        device = QuickDevice(flips=0.03, seed=seed)
        model = trained(device)
        device.jobs.clear()
        with warnings.catch_warnings(action="error", category=CertificateWarning):
            table = model.measure(NEW[:60])
        assert len(device.jobs) <= 4
        assert device.circuits < 60 * 2.5 * len(model.support_)
        assert table["shots"].sum() == device.billed
        assert table["shots"].max() <= model.max_shots_
        assert table["certified"].mean() > 0.85


def test_a_model_of_the_simulator_gets_no_wrong_certificate_on_a_biased_device():
    model = trained()
    with pytest.warns(CertificateWarning, match="Train on the device"):
        table = moved(model, QuickDevice(flips=0.2)).measure(NEW[:40])
    assert (table["withheld"] == "bias").sum() > 5
    assert wrong_certificates(table, model, NEW[:40]) == 0


@pytest.mark.parametrize(("flips", "wrong"), [(0.2, 5), ((0, 0.2), 2)], ids=["any", "ones alone"])
def test_a_model_of_one_device_gets_no_wrong_certificate_on_a_noisier_one(flips, wrong):
    model = trained(QuickDevice())
    with pytest.warns(CertificateWarning, match="since training"):
        table = moved(model, QuickDevice(flips=flips)).measure(NEW[:40])
    assert (table["label"] != moved(model, None).predict(NEW[:40])).sum() > wrong
    assert wrong_certificates(table, model, NEW[:40]) == 0


@pytest.mark.parametrize("rounds", ["auto", None])
def test_drift_during_a_call_is_found(rounds):
    model = trained(QuickDevice(), rounds=rounds)
    drifting = QuickDevice(flips=lambda job: min(job, 3) * 0.028)  # the echo falls by 16%
    with pytest.warns(CertificateWarning, match="noise changed"):
        table = moved(model, drifting).measure(NEW)
    assert (table["withheld"] == "drift").any()
    assert wrong_certificates(table, model, NEW) <= 0.01 * len(NEW)


def test_slight_drift_costs_only_the_labels_that_it_could_have_changed():
    model = trained(QuickDevice())
    with pytest.warns(CertificateWarning):
        table = moved(model, QuickDevice(flips=0.025)).measure(NEW)
    sizes = np.abs(moved(model, None).decision_function(NEW))
    assert table["certified"].mean() > 0.5
    assert sizes[table["withheld"] == "drift"].mean() < sizes[table["certified"]].mean() / 2


@pytest.mark.filterwarnings("ignore::shofar.estimators.sequential.CertificateWarning")
@pytest.mark.parametrize("rounds", ["auto", None])
def test_a_simulator_that_restarts_its_seed_certifies_nothing_wrong(rounds):
    model = trained(QuickDevice(), rounds=rounds, max_shots=20_000)
    point = near_the_boundary(model, 1e-3, 1)
    for seed in range(4):
        table = moved(model, QuickDevice(restart=True, seed=seed)).measure(point)
        assert not table["certified"].any()


def test_the_margin_guarantee_certifies_only_what_holds_for_every_point():
    model = trained(guarantee="margin")
    points = near_the_boundary(model, 1e-3, 3000)
    table = model.measure(points, 0)
    assert table["settled"].mean() > 0.9
    assert (table["label"] != model.predict(points)).mean() > 0.3
    assert wrong_certificates(table, model, points) <= 0.01 * len(points)


@pytest.mark.parametrize(("most", "equal_shots"), [(5000, False), (150, False), (5000, True)])
def test_predictions_keep_to_the_limits_or_are_refused_before_any_job(most, equal_shots):
    device = QuickDevice(min_shots=100, circuit_shots=most, equal_shots=equal_shots)
    model = moved(trained(), device)
    with pytest.raises(ValueError, match="max_shots must be at least"):
        model.set_params(max_shots=150).measure(NEW)
    assert not device.jobs
    table = model.set_params(max_shots=60_000).measure(NEW[:50])
    assert table["shots"].sum() == device.billed
    assert table["shots"].max() <= 60_000
    assert table["certified"].mean() > 0.9


@pytest.mark.parametrize("prices", [Prices(1, circuit=2000), Prices(1, job=1e6)])
def test_knowing_the_prices_lowers_the_bill(prices):
    bills = []
    for known in (None, prices):
        backend = Backend(QuickDevice(), prices=known)
        table = moved(trained(max_shots=10_000), backend).measure(NEW[:100])
        assert table["certified"].mean() > 0.85
        bills.append(prices.of(backend.spent))
    assert bills[1] < 0.85 * bills[0]


def test_a_dry_run_sends_nothing_and_foretells_the_cost():
    device = QuickDevice(min_shots=100)
    backend = Backend(device, prices={"shot": 0.08, "circuit": 0.3, "unit": "USD"})
    model = moved(trained(), backend)
    plan = model.dry_run(NEW)
    assert not device.jobs
    model.measure(NEW)
    assert plan.expected.shots == pytest.approx(backend.spent.shots, rel=0.3)
    assert plan.expected.circuits == pytest.approx(backend.spent.circuits, rel=0.3)
    assert "USD" in str(plan)
    assert plan.size.two_qubit_gates == 0


@pytest.mark.parametrize("circuit", ["gates", "swap"])
def test_readout_mitigation_removes_the_bias_and_its_noise_is_bounded(circuit):
    kernel = FidelityKernel("iqp", circuit=circuit, device=QuickDevice(flips=(0.04, 0.15)))
    assert kernel.check_bias(X[:6], 2000).biased
    errors = kernel.check_readout(X, 200_000)
    np.testing.assert_allclose(errors, [[0.04, 0.15]] * len(errors), atol=0.004)
    noise = kernel.set_params(readout=errors).noise(2)
    estimates = np.array([kernel(X[:4], X[4:8], shots=500) for _ in range(40)])
    np.testing.assert_allclose(estimates.mean(axis=0), kernel.exact(X[:4], X[4:8]), atol=0.03)
    assert estimates.std(axis=0).mean() < noise.sigma(500)
    assert noise.factor > 1.2 * {"gates": 1, "swap": 2}[circuit]


def test_a_mitigated_kernel_lets_a_model_of_the_simulator_run_on_the_device():
    errors = [[0.1, 0.2]] * 2
    kernel = FidelityKernel("angle", 1.5, readout=errors)
    model = moved(FrugalSVC(kernel).fit(X, Y), QuickDevice(flips=errors[0]))
    table = model.measure(NEW[:100])
    assert table["certified"].mean() > 0.9
    assert (table["withheld"] == "bias").sum() <= 1
    nominal = NominalSVC(kernel, 20_000, C=1).fit(X, Y)
    measured = moved(nominal, QuickDevice(flips=errors[0])).decision_function(NEW[:5])
    np.testing.assert_allclose(measured, nominal.decision_function(NEW[:5]), atol=0.1)
