"""Paid counts survive everything, and are paid for once."""

import errno
import fcntl
import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
from kernel_devices import Hardware, Outage, QuickDevice

from shofar import Backend, FidelityKernel, FrugalSVC, NominalSVC, RobustSVC
from shofar.kernels.backend import read_counts
from shofar.kernels.cost import Cost

X = np.array([[0.1, 0.2], [0.9, -0.4], [-1.0, 0.5]])
POINTS = np.random.default_rng(0).normal(size=(14, 2))
LABELS = POINTS[:, 0] > 0


def on(device, folder=None, **options):
    return FidelityKernel("angle", device=Backend(device, folder=folder, **options))


def test_every_histogram_is_kept_whole_with_a_circuit_that_can_be_run_again(tmp_path):
    matrix = on(Hardware(), tmp_path, batch=4)(X, shots=500)
    table = read_counts(tmp_path)
    assert table["job"].tolist() == [1, 1, 1, 1, 2, 2]
    assert table["used"].all()
    assert set(table["device"]) == {"default.qubit"}
    assert table["time"].str.fullmatch(r"\d{4}-.*\+00:00").all()
    counts = json.loads(table["counts"][1])
    assert counts["00"] / 500 == matrix[0, 1]
    assert table["gates"][1] == "RX[0] [0]; RX[1] [1]; measure [0, 1]"
    ones = np.sin(np.array(json.loads(table["angles"][1])) / 2) ** 2
    assert counts["10"] / 500 == pytest.approx(ones[0] * (1 - ones[1]), abs=0.06)


def test_a_folder_without_counts_is_named_and_left_alone(tmp_path):
    with pytest.raises(ValueError, match="holds no counts"):
        read_counts(tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_folder_of_format_1_keeps_its_total_and_its_counts(tmp_path):
    shutil.copy(
        Path(__file__).with_name("data") / "counts-format-1.sqlite", tmp_path / "counts.sqlite"
    )
    device = Hardware()
    backend = Backend(device, folder=tmp_path)
    assert backend.spent == Cost(470, 5, 3)
    assert [json.loads(c)["0"] for c in backend.counts()["counts"]] == [100, 82, 76, 100]
    matrix = FidelityKernel("iqp", 0.8, device=backend)(X, shots=100)
    assert matrix[0].tolist() == [1, 0.82, 0.76]
    assert device.jobs == [[100, 100]]
    assert backend.spent == Cost(670, 7, 4)


def test_training_pays_only_for_circuits_and_shots_that_it_lacks(tmp_path):
    device = QuickDevice()
    first = NominalSVC(on(device, tmp_path), train_shots=100).fit(POINTS[:12], LABELS[:12])
    other = FrugalSVC(on(device, tmp_path), 0.2, train_shots=100).fit(
        POINTS[11::-1], ~LABELS[11::-1]
    )
    np.testing.assert_array_equal(first.training_matrix_, other.training_matrix_[::-1, ::-1])
    assert (device.billed, other.training_cost_) == (79 * 100, Cost(100, 1, 1))  # a new echo
    RobustSVC(on(device, tmp_path), 4096, train_shots=3000).fit(POINTS, LABELS)
    assert device.billed == 105 * 3000 + 100


def test_predictions_never_take_the_shots_of_training_or_of_each_other():
    device = QuickDevice()
    model = NominalSVC(on(device), 100, train_shots=100).fit(POINTS, LABELS)
    for calls in (1, 2):
        model.predict(POINTS)
        assert device.billed == model.training_cost_.shots + calls * model.prediction_cost(14).shots


def test_eight_distinct_rows_take_36_entries_whatever_their_labels():
    rows = np.tile(list(product([0.0, 1.0], repeat=3)), (15, 1))
    device = QuickDevice()
    NominalSVC(on(device), train_shots=1000).fit(rows, np.random.default_rng(0).random(120) > 0.5)
    assert device.billed == 36_000


def test_calls_side_by_side_share_a_folder(tmp_path):
    devices = [QuickDevice(seed=seed, batch=5) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        matrices = list(
            pool.map(lambda device: on(device, tmp_path)(POINTS[:6], shots=99), devices)
        )
    assert len({matrix.tobytes() for matrix in matrices}) == 3
    assert read_counts(tmp_path)["shots"].sum() == sum(d.billed for d in devices) == 3 * 21 * 99


@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_file_system_without_flock_works(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    device = Hardware(outage=1)
    model = NominalSVC(on(device, tmp_path / "a b?#", batch=6), train_shots=10)
    with pytest.raises(Outage):
        model.fit(POINTS[:4], [0, 1, 0, 1])
    model.fit(POINTS[:4], [0, 1, 0, 1])
    assert device.billed == 100


WRITES_PICKLES = """
import pickle, sys
import pennylane as qml
from shofar import FidelityKernel
noisy = qml.noise.insert(qml.device("default.mixed"), qml.BitFlip, 0.3, position="end")
devices = qml.device("default.qubit"), noisy, qml.device("default.mixed", readout_prob=0.3)
sys.stdout.buffer.write(pickle.dumps([FidelityKernel("angle", device=d) for d in devices]))
"""


def test_a_pickle_reopens_the_same_device_with_fresh_shots_or_asks_for_it():
    stored = subprocess.check_output([sys.executable, "-c", WRITES_PICKLES])
    (plain, *altered), (again, *_) = pickle.loads(stored), pickle.loads(stored)
    assert not np.array_equal(plain(POINTS[:4], shots=1000), again(POINTS[:4], shots=1000))
    for kernel in altered:
        with pytest.raises(RuntimeError, match="set the kernel's device again"):
            kernel(X, shots=10)


def test_limits_that_contradict_each_other_are_refused():
    with pytest.raises(ValueError, match="min_shots is 200, but a circuit may take at most 100"):
        Backend(qml.device("default.qubit"), min_shots=200, circuit_shots=100)
