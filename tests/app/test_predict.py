"""`shofar predict`, `shofar select` and the model file.

The fixture was written by the first release, and every later one must open it: never rewrite it.
Its classes are "-small" (size near 10, mostly blue) and "large" (near 20, mostly red).
"""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shofar.app.cli import main
from shofar.app.commands import inert
from shofar.app.encoding import Number, encode
from shofar.app.model import load_model
from shofar.files import checksum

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


def test_a_version_1_model_makes_the_decisions_of_its_release():
    model = load_model(FIXTURE)
    table = pd.DataFrame({"size": [9.5, 15, 21], "colour": ["blue", "red", "green"]})
    then = {
        "nominal": [-1.0, 0.44789191, 0.72383398],
        "robust": [-0.35062547, 0.1980104, 0.20353911],
        "frugal": [-1.06529169, -0.06587454, 1.0647008],
    }
    for name, decisions in then.items():
        now = model.classifier(name).decision_function(encode(model.features, table))
        assert now == pytest.approx(decisions, abs=1e-7)


@pytest.mark.parametrize(
    ("rows", "certified", "message"),
    [
        ("10,blue 2000,red", ["True", "False"], "'size' is far from its training range"),
        ("10,BLUE 20,rot 20,rouge", ["True", "False", "False"], "'colour' has levels that"),
    ],
)
def test_rows_unlike_the_training_rows_are_not_certified(predict, rows, certified, message):
    Path("new.csv").write_text("\n".join(["size,colour", *rows.split()]))
    _, (_, *rows), notes = predict("--classifier", "frugal")
    assert [row[2] for row in rows] == certified
    assert message in notes


@pytest.mark.parametrize(("low", "high"), [(0, 100), (20, 80)])
@pytest.mark.parametrize("factor", [100, 0.01])
def test_percentages_and_shares_are_told_apart(low, high, factor):
    training, new = np.random.default_rng(0).uniform(low, high, (2, 200))
    feature = Number.fit(pd.Series(training, name="share"))
    assert not feature.strangers(pd.Series(new)).any()
    with pytest.warns(UserWarning, match="'share' is far from its training range"):
        assert feature.strangers(pd.Series(new * factor)).mean() > 0.97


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
        (FIXTURE.read_text().replace('"version": 1', '"version": 3'), "upgrade shofar"),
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


def test_select_shows_scores_and_a_plot(table, shofar):
    table.rename(columns={"size": "=size"}).to_csv("t.csv", sep="^", header=True, index=False)
    done = shofar("select t.csv --label kind -k auto --separator ^ --scores --plot scores.svg")
    scores = pd.read_csv(io.StringIO(done.out), index_col="column")
    assert scores["chosen"].to_dict() == {"'=size": True, "noise": False}
    assert scores.at["'=size", "stability"] == 1
    assert "=size" in Path("scores.svg").read_text()


def test_select_says_when_nothing_beats_chance(table, shofar):
    table.to_csv("t.csv", header=False, index=False)
    assert "--no-header" in shofar("select t.csv --label small").err
    done = shofar("select t.csv --no-header --label last --ignore column1")
    assert (done.out, "beats chance" in done.err) == ("column2\n", True)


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
