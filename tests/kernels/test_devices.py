import copy
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pennylane as qml
import pytest
from kernel_devices import Hardware, Outage

from shofar import FidelityKernel
from shofar.kernels.backend import Backend
from shofar.kernels.cost import BudgetError, Cost, affordable_rows, matrix_cost

X = np.random.default_rng(0).normal(size=(400, 2))


def angle_kernel(device, **options):
    backend = Backend(device, **options)
    return FidelityKernel("angle", device=backend), backend


@pytest.mark.parametrize("name", ["default.qubit", "default.mixed", "lightning.qubit"])
@pytest.mark.parametrize("circuit", ["gates", "swap"])
def test_devices_estimate_the_kernel_and_their_trackers_see_the_cost(name, circuit):
    device = qml.device(name, seed=0)
    kernel = FidelityKernel("iqp+angle", 0.7, circuit, device=device)
    with qml.Tracker(device) as tracker:
        matrix = kernel(X[:3], shots=2000)
    assert np.abs(matrix - kernel(X[:3])).max() < 4 * kernel.noise(2).sigma(2000)
    np.testing.assert_array_equal(matrix, matrix.T)
    seen = Cost(*(tracker.totals[key] for key in ("shots", "executions", "batches")))
    assert seen == kernel.cost(3, shots=2000) == kernel.backend.spent == Cost(12_000, 6, 1)
    assert pickle.loads(pickle.dumps(kernel))(X[:1], shots=10) == 1


def test_400_points_go_in_batches_at_a_cost_known_beforehand():
    device = Hardware(limit=300)
    kernel = FidelityKernel("angle", device=device)
    planned = kernel.cost(400, 2, shots=10)
    assert not device.jobs
    kernel(X, X[:2], shots=10)
    assert [len(job) for job in device.jobs] == [300, 300, 200]
    assert planned == kernel.backend.spent == Cost(8000, 800, 3)


def test_only_one_batch_of_circuits_is_in_memory():
    kernel, _ = angle_kernel(Hardware(outage=0))
    tracemalloc.start()
    with pytest.raises(Outage):
        kernel(X, shots=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * kernel.cost(400, shots=10).circuits


def test_shots_differ_within_a_submission_and_are_split_at_the_devices_limit():
    device = Hardware()
    kernel, _ = angle_kernel(device, circuit_shots=100)
    with kernel.meter([[0.0], [np.pi]], [[0.0]]) as meter:
        counts = meter.counts(np.array([0, 0, 1, 0]), np.zeros(4, int), np.array([7, 0, 30, 250]))
    assert counts.tolist() == [7, 0, 0, 250]
    assert device.jobs == [[7, 30, 100, 100, 50]]
    assert kernel.cost(1, 1, shots=250) == Cost(250, 3, 1)


def test_a_device_that_ignores_the_shots_asked_for_is_caught(tmp_path):
    class Capped(Hardware):
        def execute(self, circuits, execution_config=None):
            return super().execute([tape.copy(shots=8) for tape in circuits], execution_config)

    kernel, backend = angle_kernel(Capped(), folder=tmp_path)
    with pytest.raises(RuntimeError, match="ran 8 shots of a circuit that asked for 20"):
        kernel(X[:2], shots=20)
    assert backend.spent.shots == 24


def test_a_second_call_pays_only_for_what_is_missing(tmp_path):
    device = Hardware(outage=2)
    kernel, backend = angle_kernel(device, batch=4, budget=150, folder=tmp_path)
    with pytest.raises(Outage, match="80 paid-for shots are kept"):
        kernel(X[:5], shots=10)
    resumed = kernel(X[:5], shots=10)
    assert (device.circuits, backend.remaining) == (15, 0)
    np.testing.assert_array_equal(resumed, angle_kernel(Hardware())[0](X[:5], shots=10))
    assert [path.name for path in tmp_path.iterdir()] == ["counts.sqlite"]


def test_a_plain_device_resumes_too_even_from_a_new_kernel():
    device = Hardware(outage=1)
    with pytest.raises(Outage):
        FidelityKernel("angle", device=device)(X[:310], X[:1], shots=3)
    FidelityKernel("angle", device=device)(X[:310], X[:1], shots=3)
    assert device.circuits == 310


@pytest.mark.parametrize(
    "change",
    [
        {"scale": 0.5},
        {"circuit": "swap"},
        {"embedding": "iqp"},
        {"embedding": lambda x, wires: qml.AngleEmbedding(x, wires, rotation="Y")},
    ],
)
def test_kept_counts_serve_only_the_same_circuit_and_wait_for_it(change):
    device = Hardware(outage=1)
    kernel, _ = angle_kernel(device, batch=4)
    with pytest.raises(Outage):
        kernel(X[:3], shots=10)
    copy.deepcopy(kernel).set_params(**change)(X[:3], shots=10)
    assert device.circuits == 4 + 6
    kernel(X[:3], shots=10)
    assert device.circuits == 6 + 6


def test_no_shot_enters_twice_when_identical_rounds_are_resumed():
    def rounds(kernel):
        with kernel.meter([[0.0]], [[1.5]]) as meter:
            return [meter.counts([0, 0], [0, 0], [1000, 1000]).tolist() for _ in range(6)]

    device = Hardware(outage=3)
    kernel, _ = angle_kernel(device)
    with pytest.raises(Outage):
        rounds(kernel)
    resumed = rounds(kernel)
    assert resumed == rounds(angle_kernel(Hardware())[0])
    assert device.circuits == 12
    assert rounds(kernel) != resumed
    assert device.circuits == 24


def test_a_transaction_keeps_finished_calls_until_it_ends():
    device = Hardware(outage=1)
    kernel, backend = angle_kernel(device, batch=2)
    with pytest.raises(OSError, match="disk full"), backend.transaction():
        with pytest.raises(Outage):
            kernel(X[:2], shots=1000)
        matrices = [kernel(X[:2], shots=1000) for _ in range(2)]
        raise OSError("disk full")
    with backend.transaction():
        np.testing.assert_array_equal([kernel(X[:2], shots=1000) for _ in range(2)], matrices)
    assert device.circuits == 6
    kernel(X[:2], shots=1000)
    assert device.circuits == 9


DIES_MIDWAY = """
import os, pickle, sys
from shofar import FidelityKernel
from shofar.kernels.backend import Backend
kernel = FidelityKernel("angle", device=Backend("default.qubit", folder=sys.argv[1], budget=60))
sys.stdout.buffer.write(pickle.dumps(kernel))
sys.stdout.flush()
with kernel.meter([[0.1], [0.2]], [[0.1], [0.2]]) as meter:
    meter.require(60)
    meter.counts([0, 0], [0, 1], [20, 20])
    os._exit(9)
"""


def test_counts_budget_and_a_pickled_kernel_outlive_a_killed_process(tmp_path):
    died = subprocess.run([sys.executable, "-c", DIES_MIDWAY, tmp_path], capture_output=True)
    assert died.returncode == 9, died.stderr
    kernel = pickle.loads(died.stdout)
    kernel([[0.1], [0.2]], shots=20)
    assert Backend("default.qubit", folder=tmp_path).spent == Cost(60, 3, 2)


def test_a_plan_over_budget_is_refused_before_its_first_job():
    device = Hardware()
    kernel, _ = angle_kernel(device, budget=1000, batch=2)
    with pytest.raises(BudgetError, match="needs 1,500 shots, and the budget of 1,000 has 1,000"):
        kernel(X[:5], shots=100)
    with kernel.meter(X, X) as meter:
        meter.require(800)
        with pytest.raises(BudgetError, match="has 200 left"):
            kernel(X[:2], shots=100)
    assert not device.jobs


def test_affordable_rows_is_the_most_that_fit():
    for budget in (0, 99, 100, 299, 300, 48_000_000):
        rows = affordable_rows(budget, 100)
        assert matrix_cost(rows, shots=100).shots <= budget < matrix_cost(rows + 1, shots=100).shots


def test_the_devices_own_wires_are_used_and_counted():
    kernel = FidelityKernel(device=Hardware(wires=["a", "b", 0]))
    np.testing.assert_allclose(kernel(X[:2], shots=4000), kernel(X[:2]), atol=0.04)
    with pytest.raises(ValueError, match="needs 5 wires, and the device has 3"):
        kernel.set_params(circuit="swap")(X[:2], shots=10)


@pytest.mark.parametrize("device", ["no.such.device", 3])
def test_a_bad_device_is_named(device):
    with pytest.raises(ValueError, match=f"device.*{device}"):
        FidelityKernel(device=device)(X[:2], shots=10)


def test_a_noisy_copy_of_a_device_is_found_biased_and_calibrated():
    clean = qml.device("default.mixed", seed=0, wires=1)
    points = np.linspace(0, 3, 7)[:, None]
    assert not FidelityKernel("angle", device=clean).check_bias(points, 4000).biased
    noisy = qml.noise.insert(clean, qml.DepolarizingChannel, 0.3, position="end")
    kernel = FidelityKernel("angle", device=noisy)
    report = kernel.check_bias(points, 4000)
    assert report.biased
    assert report.calibration == pytest.approx((0.6, 0.2), abs=0.02)
    calibrated = kernel.set_params(calibration=report.calibration)(points, shots=4000)
    np.testing.assert_allclose(calibrated, kernel(points), atol=0.06)
    np.testing.assert_array_equal(calibrated.diagonal(), 1)
