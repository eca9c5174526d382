"""ProbeClassifier within the vendors' limits and prices."""

import numpy as np
from kernel_devices import QuickDevice
from sklearn.datasets import make_circles

from shofar import Backend, FidelityKernel, FrugalSVC, Prices, ProbeClassifier
from shofar.frugal.prediction import predict
from shofar.kernels.cost import Cost, request_cost

X, y = make_circles(100, factor=0.5, noise=0.05, random_state=0)
# Amazon Braket's price for a task, and IonQ Forte's price and limits for shots.
BRAKET, IONQ = Prices(shot=0.08, job=0.3), {"min_shots": 100, "circuit_shots": 5000, "batch": 1}


def padded_cost_of_free_rounds():
    """FrugalSVC's rounds as on the simulator, with each circuit raised to what IonQ takes."""
    model = FrugalSVC(FidelityKernel("angle", 1.5)).fit(X[:40], y[:40])
    limits, costs = QuickDevice(**IONQ).limits, []
    with model.kernel_.meter(X[40:], model.support_vectors_, 0) as meter:
        measure = meter.histograms

        def padded(rows, probes, shots):
            costs.append(request_cost(shots, limits))
            return measure(rows, probes, shots)

        meter.histograms = padded
        predict(meter, 60, *model._rules(), delta=0.01, max_shots=model.max_shots_)
    return sum(costs, Cost())


def test_at_brakets_prices_a_batch_costs_a_tenth_of_padded_free_rounds():
    device = QuickDevice(**IONQ)
    backend = Backend(device, prices=BRAKET)
    model = ProbeClassifier(FidelityKernel("angle", 1.5, device=backend)).fit(X[:40], y[:40])
    assert model.training_cost_ == Cost(device.billed, device.circuits, len(device.jobs))
    table = model.measure(X[40:])
    assert backend.spent == Cost(device.billed, device.circuits, len(device.jobs))
    assert np.mean(table["label"] == y[40:]) > 0.95
    assert table["certified"].mean() > 0.95
    paid = BRAKET.of(backend.spent - model.training_cost_)
    assert paid < BRAKET.of(padded_cost_of_free_rounds()) / 10


def test_sixty_points_take_few_circuits_in_few_jobs():
    device = QuickDevice()
    model = ProbeClassifier(FidelityKernel("angle", 1.5, device=device)).fit(X[:40], y[:40])
    assert len(device.jobs) <= 2
    device.jobs.clear()
    model.measure(X[40:])
    assert len(device.jobs) <= 4
    assert device.circuits < 300
