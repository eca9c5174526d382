"""The command line and the workflow: the first run after installing, and the same command again."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.datasets import load_breast_cancer

from benchmarks.timing import Row, run_process

SHOFAR = Path(sys.executable).with_name("shofar")
COMMANDS = [
    "--help",
    "select DATA --label target -k 5",
    "analyze DATA --label target --out DIR",
    "predict MODEL DATA",
    "analyze DATA --label target --out LAB --device lightning.qubit --budget 1.5e6",
    "counts LAB",
    "reproduce STUDY --quick",
]


def measure():
    with TemporaryDirectory() as name:
        folder = Path(name)
        paths = {
            "DATA": folder / "breast_cancer.csv",
            "DIR": folder / "analysis",
            "MODEL": folder / "analysis" / "model.json",
            "LAB": folder / "lab",
            "STUDY": folder / "study",
        }
        load_breast_cancer(as_frame=True).frame.to_csv(paths["DATA"], index=False)
        for number, command in enumerate(COMMANDS):
            words = [SHOFAR, *(paths.get(word, word) for word in command.split())]
            for state in "cold", "again":
                seconds, gigabytes = run_process(words, NUMBA_CACHE_DIR=folder / str(number))
                yield Row(f"`shofar {command}`, {state}", seconds, gigabytes=gigabytes)
