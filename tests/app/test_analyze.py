"""`shofar analyze` from end to end, through Snakemake."""

import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

from shofar.app.cli import main
from shofar.kernels.fidelity import FidelityKernel

HOSTILE = r"<script>{x} $\bad{$"
# Logs the shots of each submission, and fails once, at the first one after training.
DEVICE = """
from pathlib import Path
import pennylane as qml

LOG, FAILED = Path(__file__).with_name("shots.txt"), Path(__file__).with_name("failed")

class Flaky(qml.devices.DefaultQubit):
    def execute(self, circuits, execution_config=None):
        if LOG.exists() and len(LOG.read_text().split()) == 2 and not FAILED.exists():
            FAILED.touch()
            raise ConnectionError("the queue is closed")
        with LOG.open("a") as log:
            print(sum(circuit.shots.total_shots for circuit in circuits), file=log)
        return super().execute(circuits, execution_config)

def make():
    return Flaky(seed=0)
"""


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    rng = np.random.default_rng(0)
    side = np.arange(48) % 2
    table = pd.DataFrame(
        {
            HOSTILE: 100 * side + rng.normal(0, 15, 48),
            "colour": np.where(side ^ (rng.random(48) < 0.1), "red", "blue"),
            "noise": rng.normal(size=48),
            "Kind": np.where(side, "=1+1", "NA"),
        }
    )
    table.to_csv("my {data}.csv", index=False)
    return table


def analyze(*options):
    return main(["analyze", "my {data}.csv", "--label", "kind", "--out", "my {out}", *options])


def predictions(capsys, data):
    capsys.readouterr()
    assert main(["predict", "my {out}/model.json", data]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), keep_default_na=False)


def test_a_table_becomes_a_report_and_a_model(table, tmp_path, capsys):
    out = tmp_path / "my {out}"
    assert analyze("--qubits", "2") == 0
    printed = capsys.readouterr()
    assert f"Features: {HOSTILE}, colour" in printed.out
    assert "shots were simulated" in printed.out
    assert "snakemake" not in (printed.out + printed.err).lower()
    scores = pd.read_csv(out / "scores.csv", index_col="classifier")
    assert scores.loc[["nominal", "robust", "frugal"], "accuracy"].min() > 0.9
    assert scores.at["majority class", "accuracy"] == 0.5
    page = (out / "report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;{x}" in page
    assert page.count('src="') == page.count('src="data:') == 3
    labels = predictions(capsys, "my {data}.csv")["label"]
    assert (labels == table["Kind"].replace("=1+1", "'=1+1")).mean() > 0.9

    [tuned] = out.glob("shofar-work/work/*/tuning.json")
    written = tuned.stat().st_mtime_ns
    table.to_csv("my {data}.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    assert analyze("--qubits", "2") == 0
    assert tuned.stat().st_mtime_ns == written
    assert (out / "report.html").read_text() == page


def test_a_changed_cell_or_option_is_never_served_old_results(table, monkeypatch, capsys):
    targets = []

    def record(folder, arguments, **options):
        targets.append(arguments[0])
        return 1

    monkeypatch.setattr("shofar.app.commands.analyze.run_workflow", record)
    for options in [(), (), ("--qubits", "1"), ("--delta", "0.1"), ("--device", "default.qubit")]:
        analyze(*options)
    table.loc[5, "noise"] += 1e-9
    table.to_csv("my {data}.csv", index=False)
    analyze()
    assert targets[0] == targets[1]
    assert len(set(targets)) == 5


def test_a_device_is_planned_budgeted_and_resumed(table, tmp_path, capsys):
    (tmp_path / "flaky_device.py").write_text(DEVICE)
    options = [
        "--device",
        "flaky_device:make",
        "--budget",
        "1e5",
        "--train-shots",
        "200",
        "--qubits",
        "2",
    ]
    assert analyze(*options, "--dry-run") == 0
    printed = capsys.readouterr()
    assert "25 rows, on flaky_device:make: 65,000 shots, 325 circuits, 2 sub" in printed.out
    assert "subsampled" in printed.err
    assert not (tmp_path / "shots.txt").exists()

    assert analyze(*options) == 1
    assert "the queue is closed. Paid-for counts are kept" in capsys.readouterr().err
    assert analyze(*options) == 0
    printed = capsys.readouterr().out
    ran = np.loadtxt(tmp_path / "shots.txt", dtype=int)
    [results] = tmp_path.glob("*/shofar-work/work/*/*/results.json")
    cost = json.loads(results.read_text())["device"]["cost"]
    assert 65_000 + cost["shots"] == ran.sum() <= 100_000
    assert 2 + cost["submissions"] == len(ran)
    assert "Bias check" in printed
    assert "not for the ideal kernel" in printed


def test_a_measured_matrix_is_analysed_and_applied(table, capsys):
    points = table[[HOSTILE]].to_numpy() / 50
    kernel = FidelityKernel("angle", circuit="swap")
    np.savetxt("gram.txt", np.triu(kernel(points, shots=2000, random_state=0)))
    assert analyze("--gram", "gram.txt", "--train-shots", "2000", "--circuit", "swap") == 0
    np.save("new.npy", kernel([[0.0], [2.0]], points, shots=2000, random_state=1))
    predicted = predictions(capsys, "new.npy")
    assert predicted["label"].tolist() == ["NA", "'=1+1"]
    assert not predicted["certified"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--device no.such", "cannot open the device 'no.such'"),
        ("--device no_such:thing", "cannot open the device"),
        ("--device default.qubit --budget 1000", "need a budget of 51,4"),
        ("--embedding spiral", "embedding must be one of"),
        ("--label noise", "looks continuous"),
        ("--label knid", "no column is named 'knid'"),
        ("--gram gram.npy", "needs --train-shots and --circuit"),
        ("--gram gram.npy --train-shots 9 --circuit gates", "3 × 3, but the table has 48 rows"),
        ("--gram absent.npy", "absent.npy: No such file"),
    ],
)
def test_cheap_checks_come_before_any_job(table, tmp_path, capsys, options, message):
    np.save("gram.npy", np.eye(3))
    assert analyze(*options.split()) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "my {out}").exists()


def test_a_file_of_the_users_is_not_replaced(table, tmp_path, capsys):
    theirs = tmp_path / "my {out}" / "report.html"
    theirs.parent.mkdir()
    theirs.write_text("mine")
    assert analyze() == 1
    assert "choose another --out" in capsys.readouterr().err
    assert theirs.read_text() == "mine"
