"""`shofar predict`, `shofar select` and the model file.

The fixture was written by the first release, and every later one must open it: never rewrite it.
Its classes are "-small" (size near 10, mostly blue) and "large" (near 20, mostly red).
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kernel_devices import Hardware

from shofar.app.analysis.model import checksum
from shofar.app.cli import main
from shofar.app.commands.predict import inert

FIXTURE = Path(__file__).parent / "data" / "model-version-1.json"
LABELS = ["'-small", "large", "large"]


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(FIXTURE, "model.json")
    Path("new.csv").write_text("id;COLOUR;Size\n007;blue;9,5\n=A1;red;21\n9;green;20,5\n")

    def run(*options):
        status = main(["predict", "model.json", "new.csv", *options])
        printed = capsys.readouterr()
        return status, [line.split(",") for line in printed.out.splitlines()], printed.err

    return run


@pytest.fixture
def hardware(monkeypatch):
    device = Hardware()
    for module in ("analysis.devices", "commands.predict"):
        monkeypatch.setattr(f"shofar.{module}.open_device", lambda name: device)
    return device


def rewrite(change):
    file = json.loads(FIXTURE.read_text())
    change(file["model"])
    file["sha256"] = checksum(file["model"])
    return json.dumps(file)


@pytest.mark.parametrize("classifier", ["nominal", "robust", "frugal"])
def test_a_version_1_model_still_predicts(predict, classifier):
    status, (header, *rows), notes = predict("--classifier", classifier, "--keep", "id")
    ids, labels, shots, certified = zip(*rows, strict=True)
    assert (status, header) == (0, ["id", "label", "shots", "certified"])
    assert (ids, list(labels)) == (("007", "'=A1", "9"), LABELS)
    assert set(certified) == {str(classifier == "frugal")}
    assert f"{sum(map(int, shots)):,} simulated shots" in notes
    assert "'green'" in notes


def test_a_missing_column_is_named(predict):
    Path("new.csv").write_text("size\n10\n")
    status, rows, message = predict()
    assert (status, rows) == (1, [])
    assert "no column is named 'colour'" in message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIXTURE.read_text()[:900], "not a whole model file"),
        ("[]", "not a whole model file"),
        (FIXTURE.read_text().replace('"version": 1', '"version": 2'), "upgrade shofar"),
        (FIXTURE.read_text().replace("large", "LARGE"), "checksum"),
        (rewrite(lambda model: model["features"].pop()), "does not fit its inputs"),
        (rewrite(lambda model: model.pop("classifiers")), "damaged"),
    ],
    ids=["cut", "other", "newer", "edited", "mismatched", "incomplete"],
)
def test_a_bad_model_file_gets_one_line(predict, text, message):
    Path("model.json").write_text(text)
    status, _, printed = predict()
    assert (status, printed.count("\n")) == (1, 1)
    assert message in printed


def test_an_embedding_that_is_code_runs_only_if_the_user_names_it(predict):
    Path("own_embedding.py").write_text(
        "import pennylane as qml\n"
        "open('imported', 'w').close()\n"
        "def embed(x, wires):\n"
        "    qml.AngleEmbedding(x, wires)\n"
    )
    sys.path.append(str(Path.cwd()))

    def name_it(model):
        model.update(json.loads(json.dumps(model).replace('"angle"', '"own_embedding:embed"')))

    Path("model.json").write_text(rewrite(name_it))
    assert "--embedding" in predict()[2]
    assert not Path("imported").exists()
    assert [row[0] for row in predict("--embedding", "own_embedding:embed")[1][1:]] == LABELS


@pytest.mark.parametrize("classifier", ["nominal", "frugal"])
def test_a_dry_run_or_a_refusal_sends_no_job(predict, hardware, classifier):
    options = "--device", "lab", "--classifier", classifier
    assert "submission" in ",".join(predict(*options, "--dry-run")[1][0])
    status, _, message = predict(*options, "--budget", "5")
    assert (status, hardware.jobs) == (1, [])
    assert "over the budget of 5" in message


def test_an_outage_loses_no_shot(predict, hardware):
    hardware.outage = 2
    options = "--device", "lab", "--classifier", "frugal", "--budget", "3000"
    status, _, message = predict(*options)
    assert status == 1
    assert "repeat the command" in message
    status, (_, *rows), notes = predict(*options)
    assert [row[0] for row in rows] == LABELS
    assert sum(int(row[1]) for row in rows) == sum(map(sum, hardware.jobs)) <= 3000
    assert "not for the ideal kernel" in notes
    assert not list(Path().glob("*.counts-*"))


def test_only_formulas_are_quoted():
    plain = ["-1", "+2.5e-3", "-", "a=b", ""]
    assert [inert(text) for text in plain] == plain
    assert all(inert(text) == f"'{text}" for text in ["=1", "@x", "-1+A1", "+cmd", "\tx"])


@pytest.mark.parametrize("target", [lambda n: "ab"[n >= 20], lambda n: n + 0.5])
def test_select_prints_a_name_a_line(tmp_path, capsys, target):
    rows = [f"{n % 3},{n / 7},1,{target(n)}" for n in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["noise,the signal,ones,Y", *rows]))
    assert main(["select", str(tmp_path / "t.csv"), "--label", "y", "-k", "1"]) == 0
    assert capsys.readouterr().out == "the signal\n"


def test_reproduce_passes_other_arguments_on(monkeypatch):
    calls = []
    monkeypatch.setattr(
        "shofar.papers.workflow.study.reproduce", lambda *a, **k: calls.append((a, k)) or 3
    )
    assert main(["reproduce", "a b", "--cores", "2", "--quick", "--co"]) == 3
    options = {"quick": True, "conda": False, "arguments": ["--cores", "2", "--co"]}
    assert calls == [((Path("a b"),), options)]


def test_help_imports_nothing_heavy():
    check = "from shofar.app.cli import main; main([]); import sys; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout
    assert "analyze" in printed
    assert {"numpy", "pandas", "pennylane", "snakemake"}.isdisjoint(printed.split())
