import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from shofar.app.cli import main
from shofar.app.report import Analysis


@pytest.fixture
def shofar(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its status, output and notes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(command, *more):
        words = [*command.split(), *more]
        capsys.readouterr()
        status = main(words + ["--cores", "1"] * (words[0] in ("analyze", "predict")))
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, err=printed.err)

    return run


@pytest.fixture
def lab(monkeypatch):
    """Set `lab.device`, and `--device lab:make` opens it."""
    module = SimpleNamespace(make=lambda: module.device)
    monkeypatch.setitem(sys.modules, "lab", module)
    return module


@pytest.fixture
def brief(monkeypatch):
    """No plots, and short grids, which would take most of a small analysis's time."""
    monkeypatch.setattr("shofar.app.trials._TRAINING_BUDGETS", ())
    monkeypatch.setattr("shofar.app.trials._PREDICTIONS", 200)
    monkeypatch.setattr("shofar.app.scoring._RBF_FOLDS", 1)
    monkeypatch.setattr("shofar.app.search._FOLDS", 2)
    monkeypatch.setattr("shofar.app.search._STRETCHES", [[1]])
    monkeypatch.setattr(Analysis, "_plots", lambda self: {})


@pytest.fixture
def table(shofar):
    """48 rows in t.csv, whose kind follows from their size."""
    rng, side = np.random.default_rng(0), np.arange(48) % 2
    table = pd.DataFrame({"size": 100 * side + rng.normal(0, 15, 48), "noise": rng.normal(size=48)})
    table["kind"] = np.where(side, "large", "small")
    table.to_csv("t.csv", index=False)
    return table
