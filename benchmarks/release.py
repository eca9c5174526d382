"""The command line beside version 0.1.0's, which is taken from the repository's history."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, make_classification

from benchmarks.timing import Row, agreement, run_process

RELEASE, PEER = "c9ca36f", "shofar 0.1.0"
ROOT = Path(__file__).parents[1]
MAIN = """
import sys
from {} import main
sys.stdout = open(sys.argv[1], "w")
sys.exit(main(sys.argv[2:]))
"""


def tables(folder: Path) -> None:
    cancer = load_breast_cancer(as_frame=True).frame
    cancer.to_csv(folder / "cancer.csv", index=False)
    new = cancer.drop(columns="target").sample(10**6, replace=True, random_state=0)
    new.to_csv(folder / "million.csv", index=False)
    shape = {"n_informative": 8, "n_redundant": 0, "n_clusters_per_class": 1, "class_sep": 2}
    X, y = make_classification(1200, 12, n_classes=20, random_state=0, **shape)
    pd.DataFrame(X).add_prefix("x").assign(target=y).to_csv(folder / "classes.csv", index=False)


def measure():
    with TemporaryDirectory() as name:
        folder = Path(name)
        tables(folder)
        (old := folder / "old").mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
        sides = {"ours": (ROOT, "shofar.app.cli"), "theirs": (old, "shofar.cli")}

        def run(side, *words):
            root, module = sides[side]
            command = [sys.executable, "-c", MAIN.format(module), folder / f"{side}.out", *words]
            return run_process(command, PYTHONPATH=root / "src")[0]

        def analyze(side, table, out):
            out = folder / side / out
            seconds = run(
                side, "analyze", folder / f"{table}.csv", "--label", "target", "--out", out
            )
            return seconds, out

        def predict(side, model, table):
            seconds = run(side, "predict", model / "model.json", folder / f"{table}.csv")
            return seconds, pd.read_csv(folder / f"{side}.out")["label"].to_numpy()

        for side in sides:  # which compiles what is compiled once
            analyze(side, "cancer", "first")
        for table, case, target in ("cancer", "breast cancer", 1), ("classes", "20 classes", 4):
            seconds, outs = zip(*(analyze(side, table, table) for side in sides), strict=True)
            ours, theirs = (pd.read_csv(out / "scores.csv")["accuracy"] for out in outs)
            loss = agreement(case, max(0, theirs[:3].max() - ours[0]), 0.1)
            yield Row(f"`analyze`, {case}", seconds[0], PEER, seconds[1], loss, target=target)
        runs = (predict(side, folder / side / "cancer", "million") for side in sides)
        seconds, labels = zip(*runs, strict=True)
        differing = agreement("predict", np.mean(labels[0] != labels[1]), 0.05)
        yield Row("`predict`, a million rows", seconds[0], PEER, seconds[1], differing, target=5)
