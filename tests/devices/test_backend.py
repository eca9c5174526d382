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
from shofar.devices.circuits import all_zeros
from shofar.devices.executor import Limits
from shofar.kernels.backend import Backend
from shofar.kernels.cost import BudgetError, Cost, affordable_rows, matrix_cost

X = np.random.default_rng(0).normal(size=(400, 2))


def zeros(meter, *request):
    counts = meter.histograms(*map(np.array, request))
    return counts.total(all_zeros(counts.bits)).tolist()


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
    assert np.abs(matrix - kernel.exact(X[:3])).max() < 4 * kernel.noise(2).sigma(2000)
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
        counts = zeros(meter, [0, 0, 1, 0], [0] * 4, [7, 0, 30, 250])
    assert counts == [7, 0, 0, 250]
    assert device.jobs == [[7, 30, 83, 83, 84]]
    assert kernel.cost(1, 1, shots=250) == Cost(250, 3, 1)


def test_shots_that_come_back_short_are_used_and_not_bought_again():
    device = Hardware(short=1)
    kernel, backend = angle_kernel(device)
    matrix = kernel(X[:2], shots=1000)
    np.testing.assert_array_equal(matrix.diagonal(), 1)
    assert backend.counts()["shots"].tolist() == [999] * 3
    assert matrix[0, 1] * 999 == pytest.approx(round(matrix[0, 1] * 999))
    assert backend.spent.shots == device.billed == 3000


@pytest.mark.parametrize(("shots", "circuits"), [(5050, [2525, 2525]), (30, [100])])
def test_circuits_stay_between_the_least_and_the_most_shots(shots, circuits):
    device = Hardware(shots=(100, 5000))
    kernel, backend = angle_kernel(device, min_shots=100, circuit_shots=5000)
    assert kernel(X[:1], shots=shots) == 1
    assert device.jobs == [circuits]
    assert backend.spent == kernel.cost(1, shots=shots)


def test_a_job_whose_reply_is_lost_is_spent_so_the_budget_holds():
    device = Hardware(lost_reply=0)
    kernel, backend = angle_kernel(device, budget=25_000)
    with pytest.raises(Outage):
        kernel(X[:6], shots=1000)
    assert backend.spent.shots == device.billed <= 25_000 / 3
    with pytest.raises(BudgetError):
        kernel(X[:6], shots=1000)
    kernel(X[:5], shots=1000)
    assert backend.spent.shots == device.billed <= 25_000


def test_a_second_call_pays_only_for_what_is_missing(tmp_path):
    device = Hardware(outage=2)
    kernel, backend = angle_kernel(device, batch=4, budget=190, folder=tmp_path)
    with pytest.raises(Outage, match="80 paid-for shots are kept"):
        kernel(X[:5], shots=10)
    resumed = kernel(X[:5], shots=10)
    assert (device.circuits, backend.remaining) == (15, 0)
    np.testing.assert_array_equal(resumed, angle_kernel(Hardware())[0](X[:5], shots=10))
    assert backend.counts()["shots"].sum() == device.billed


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
            return [zeros(meter, [0, 0], [0, 0], [1000, 1000]) for _ in range(6)]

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
    meter.histograms([0, 0], [0, 1], [20, 20])
    os._exit(9)
"""


def test_counts_budget_and_a_pickled_kernel_outlive_a_killed_process(tmp_path):
    died = subprocess.run([sys.executable, "-c", DIES_MIDWAY, tmp_path], capture_output=True)
    assert died.returncode == 9, died.stderr
    kernel = pickle.loads(died.stdout)
    kernel([[0.1], [0.2]], shots=20)
    assert Backend("default.qubit", folder=tmp_path).spent == Cost(60, 3, 3)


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
    np.testing.assert_allclose(kernel(X[:2], shots=4000), kernel.exact(X[:2]), atol=0.04)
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
    np.testing.assert_allclose(calibrated, kernel.exact(points), atol=0.06)
    np.testing.assert_array_equal(calibrated.diagonal(), 1)


def test_any_request_is_cut_into_circuits_and_jobs_that_the_limits_allow():
    rng = np.random.default_rng(0)
    for _ in range(500):
        least, equal = int(rng.choice([1, 7, 100])), bool(rng.integers(2))
        step = int(rng.choice([1, 64])) if equal else 1
        most = 128 + int(rng.choice([0, 40, 5000]))
        limits = Limits(least, most, int(rng.integers(1, 9)), 3 * most, equal, step)
        wanted = rng.integers(0, 10 ** rng.integers(1, 5), 6) + (np.arange(6) == 0)
        unit = limits.unit(wanted[wanted > 0])
        fitted = -(-np.maximum(wanted, limits.least) // unit) * unit
        for shots in (wanted, fitted):
            requests, pieces = limits.cut(shots)
            given = np.bincount(requests, pieces, 6)
            assert (given >= shots).all()
            assert least <= pieces.min() <= pieces.max() <= most
            assert not (equal and np.ptp(pieces)) and not (pieces % step).any()
            jobs = [pieces[job] for job in limits.jobs(pieces)]
            assert all(len(job) <= limits.batch and job.sum() <= 3 * most for job in jobs)
            assert sum(map(len, jobs)) == len(pieces)
        assert (given == fitted).all()
