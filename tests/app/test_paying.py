"""`analyze` and `predict` on devices that do their own billing."""

import errno
import io
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kernel_devices import Hardware, Outage, QuickDevice

import shofar as package
from shofar.app.analysis import analyze
from shofar.app.model import load_model
from shofar.devices.executor import Job
from shofar.kernels.backend import Backend

pytestmark = pytest.mark.usefixtures("brief")

DATA = Path(__file__).parent / "data"
ANALYZE = "analyze t.csv --label kind --out out --embedding angle --qubits 1 --classifier probe"
ON_DEVICE = f"{ANALYZE} --device lab:make --budget 1e5"
PREDICT = "predict model.json t.csv --device lab:make --classifier frugal --budget 2e4"


@pytest.fixture
def device(lab, table):
    lab.device = QuickDevice()
    return lab.device


@pytest.fixture
def model(table):
    shutil.copy(DATA / "model-version-1.json", "model.json")
    table.assign(size=10 + table["size"] / 10, colour="red").head(6).to_csv("t.csv", index=False)


def counts(shofar, folder="out"):
    return pd.read_csv(io.StringIO(shofar("counts", folder).out))


def stated(line, text):
    """The shots, circuits and jobs on the line that starts so."""
    found = re.search(rf"^{line}.*?: ([\d,]+) shots, ([\d,]+) circuits, (\d+) sub", text, re.M)
    return np.array([int(number.replace(",", "")) for number in found.groups()])


def test_the_plan_the_report_and_the_counts_agree_with_the_bill(lab, table, shofar):
    lab.device = device = Hardware(limit=100, shots=(100, 500))
    limits = "--min-circuit-shots 100 --max-circuit-shots 500 --max-job-circuits 100"
    command = f"{ON_DEVICE} {limits} --max-job-shots 2e4 --shot-price 0.01 --circuit-price 0.3"
    plan = shofar(f"{command} --dry-run").out
    assert not device.jobs
    assert re.search(r"depth \d+, 0 two-qubit gates", plan)
    shots, circuits, _ = stated("Training", plan)
    assert f"{0.01 * shots + 0.3 * circuits:,.2f}" in plan

    printed = shofar(command).out
    bill = [device.billed, device.circuits, len(device.jobs)]
    assert list(stated("Training", printed) + stated("Test", printed)) == bill
    assert list(stated("Training", printed)) == list(stated("Training", plan))
    assert (stated("Test", printed) <= stated("Test.*at worst", plan)).all()
    assert max(map(sum, device.jobs)) <= 20_000
    assert "held-out rows on lab:make is 100.0%" in printed
    table = counts(shofar)
    assert [table["shots"].sum(), len(table), table["job"].nunique()] == bill


@pytest.mark.parametrize("classifier", ["probe", "frugal"])
def test_no_training_circuit_is_paid_for_twice(device, shofar, classifier):
    command = f"{ON_DEVICE} --classifier {classifier}"
    assert shofar(command).status == 0
    trained = counts(shofar).query("training")
    for change in "--delta 0.05", "--max-shots 200 --rounds 2":
        assert shofar(f"{command} {change}").status == 0
    table = counts(shofar)
    assert table.query("training")["shots"].sum() == trained["shots"].sum() > 30_000
    assert table["shots"].sum() == device.billed


def test_a_reinstall_loses_and_costs_nothing(device, shofar, monkeypatch):
    first, billed = shofar(ON_DEVICE).out, device.billed
    model = Path("out/model.json").read_bytes()
    Path("out/model.json").unlink()
    monkeypatch.setattr("shofar.app.commands.version", lambda name: "9.9")
    assert (shofar(ON_DEVICE).out, device.billed) == (first, billed)
    assert Path("out/model.json").read_bytes() == model


@pytest.mark.parametrize("lost", [{0}, {3}, set(range(1, 99))], ids=["training", "test", "all"])
def test_lost_replies_never_take_the_bill_past_the_budget(lab, table, shofar, lost):
    class Forgetful(QuickDevice):
        def submit(self, batches):
            job = super().submit(batches)
            if len(self.jobs) - 1 in lost:
                raise Outage
            return job

    lab.device = Forgetful()
    statuses = [shofar(ON_DEVICE).status for _ in range(2 if len(lost) == 1 else 5)]
    assert statuses == ([1, 0] if len(lost) == 1 else [1] * 5)
    assert lab.device.billed <= 100_000


@pytest.mark.parametrize("classifier", ["probe", "nominal"])
def test_eight_distinct_rows_are_measured_once(device, shofar, classifier):
    answers = np.array(list(itertools.product(["yes", "no"], repeat=3)) * 20)
    table = pd.DataFrame(answers, columns=list("abc"))
    table.assign(kind=(answers == "yes").sum(axis=1) > 1).to_csv("t.csv", index=False)
    done = shofar(f"{ANALYZE} --qubits 3 --device lab:make --classifier {classifier}")
    assert "on lab:make is 100.0%" in done.out
    assert counts(shofar).query("training")["shots"].sum() <= 36_000


def test_the_same_command_collects_a_queued_job(lab, table, shofar):
    class Queueing(QuickDevice):
        def submit(self, batches):
            name = f"job {len(queue)}"
            job = queue[name] = super().submit(batches)._replace(id=name)
            return Job(name, interrupt) if len(queue) == 1 else job

        def find(self, job_id):
            return queue[job_id]

    def interrupt():
        raise KeyboardInterrupt

    queue, lab.device = {}, Queueing()
    assert [shofar(ON_DEVICE).status for _ in range(2)] == [130, 0]
    table = counts(shofar)
    assert table["shots"].sum() == lab.device.billed
    assert table.query("training")["shots"].sum() <= 60_000


SLOW = """
import pathlib, time
from kernel_devices import QuickDevice

class Slow(QuickDevice):
    def compile(self, batches):
        if self.jobs:
            pathlib.Path("billed").write_text(str(self.billed))
            time.sleep(600)
        return batches

make = Slow
"""


def test_a_killed_command_on_an_awkward_machine_can_be_repeated_at_once(device, shofar, tmp_path):
    # The library lies below a space, the home is read-only, and dates are an hour ahead.
    install, tools = tmp_path / "my install", tmp_path / "tools"
    install.symlink_to(Path(package.__file__).parents[1])
    tools.mkdir()
    (tools / "conda").write_text("#!/bin/sh\necho conda 23.9.0\n")
    (tools / "conda").chmod(0o755)
    tools.chmod(0o555)
    Path("lab.py").write_text(SLOW)
    os.utime("t.csv", (time.time() + 3600,) * 2)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(install), str(Path(__file__).parents[1])]),
        "PATH": os.pathsep.join([str(tools), os.environ["PATH"]]),
        "HOME": str(tools),
        "SNAKEMAKE_PROFILE": "absent",
    }
    start = [sys.executable, "-c", "from shofar.app.cli import main; main()"]
    with subprocess.Popen(
        [*start, *ON_DEVICE.split(), "--cores", "2"], env=environment, stderr=subprocess.PIPE
    ) as process:
        while not Path("billed").exists() and process.poll() is None:
            time.sleep(0.1)
        refused = shofar(ON_DEVICE)
        process.send_signal(signal.SIGKILL)
        # An orphaned worker would hold the pipe open.
        _, complaints = process.communicate(timeout=60)
    assert process.returncode == -signal.SIGKILL, complaints
    assert "another command is using lab:make" in refused.err
    assert shofar(ON_DEVICE).status == 0
    table = counts(shofar)
    assert table["shots"].sum() == int(Path("billed").read_text()) + device.billed
    assert table.query("training")["shots"].sum() <= 60_000


@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_file_system_without_flock(device, shofar, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", flock)
    assert shofar(ON_DEVICE).status == 0


def test_a_biased_device_is_calibrated_for_that_device_alone(lab, table, shofar):
    lab.device = QuickDevice(flips=0.1)
    assert "calibrated by this line" in shofar(f"{ON_DEVICE} --classifier nominal").out
    model = load_model("out/model.json")
    assert model.classifier().kernel_.calibration == pytest.approx((0.8, 0.1), abs=0.02)
    elsewhere = shofar("predict out/model.json t.csv --device default.qubit --dry-run")
    assert "not trained on default.qubit" in elsewhere.err


def test_a_qiskit_sampler_is_a_device(lab, table, shofar):
    primitives = pytest.importorskip("qiskit.primitives")
    lab.device = primitives.StatevectorSampler(seed=np.random.default_rng(0))
    assert "on lab:make is 100.0%" in shofar(f"{ANALYZE} --device lab:make --budget 7e4").out


def test_python_takes_a_backend_with_its_budget(table, tmp_path):
    backend = Backend(device := QuickDevice(), budget=50_000, folder=tmp_path)
    found = analyze(table, "kind", device=backend, qubits=1, classifier="probe", cores=1)
    assert found.scores.index[0] == "probe, on the device"
    assert 30_000 < backend.spent.shots == device.billed <= 50_000


def test_a_folder_of_the_first_release_opens_whole(lab, shofar, monkeypatch):
    """It holds a finished analysis, and the counts of one that failed after training."""
    shutil.copytree(DATA / "out-version-1", "out")
    monkeypatch.setitem(sys.modules, "lab_device", lab)
    lab.device = QuickDevice()
    old = counts(shofar)
    zeros = sum(json.loads(text).get("0", 0) for text in old["counts"])
    assert (len(old), old["shots"].sum(), zeros) == (78, 7800, 4299)
    labels = pd.read_csv(io.StringIO(shofar("predict out/model.json out/table.csv").out))["label"]
    assert labels.equals(pd.read_csv("out/table.csv")["kind"].rename("label"))

    command = "analyze out/table.csv --label kind --out out --device lab_device:make --budget 6e4"
    done = shofar(command)
    assert done.status == 0
    assert "earlier attempts spent 7,800" in done.err
    assert counts(shofar)["shots"].sum() == 7800 + lab.device.billed <= 60_000


def test_a_dry_run_or_a_refusal_sends_no_job(device, model, shofar):
    for classifier in "nominal", "frugal":
        command = f"{PREDICT} --classifier {classifier}"
        assert "at worst" in shofar(f"{command} --dry-run --budget 1e6").out
        assert "the least useful budget is" in shofar(f"{command} --budget 5").err
    assert not device.jobs


def test_a_budget_below_the_worst_case_lowers_the_cap(device, model, shofar):
    worst = stated("Plan.*at worst", shofar(f"{PREDICT} --dry-run --budget 1e9").out)[0]
    done = shofar(f"{PREDICT} --budget {worst // 3}")
    assert done.status == 0
    assert stated("Spent", done.err)[0] == device.billed <= worst // 3


def test_a_failed_prediction_resumes_and_a_finished_one_gets_fresh_shots(lab, model, shofar):
    lab.device = Hardware(outage=1)
    assert "repeat the command" in shofar(PREDICT).err
    first = lab.device.jobs[0]
    assert shofar(PREDICT).status == 0
    assert first not in lab.device.jobs[1:]
    billed = lab.device.billed
    assert shofar(PREDICT).status == 0
    assert counts(shofar, ".")["shots"].sum() == lab.device.billed > 1.5 * billed


def test_of_two_predictions_at_once_one_is_refused_before_it_pays(lab, model, shofar):
    class Shared(QuickDevice):
        def compile(self, batches):
            if not second:
                second.append((shofar(PREDICT), self.billed))
            return batches

    second, lab.device = [], Shared()
    assert shofar(PREDICT).status == 0
    [(refused, billed)] = second
    assert (refused.status, billed) == (1, 0)
    assert "another command" in refused.err
