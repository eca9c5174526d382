"""Circuits of a qubit for each column, too wide for state vectors, with readout errors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shofar.datasets.real import load_public, numbered
from shofar.datasets.split import split_points
from shofar.devices.circuits import Histograms
from shofar.estimators.base import natural_scale
from shofar.estimators.probe import ProbeClassifier
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.meter import Meter, Sampler, SimulatedMeter
from shofar.kernels.probes import Probe
from shofar.papers.studies.errors import mean_with_error
from shofar.papers.studies.probes.cases import Case
from shofar.papers.studies.probes.names import WIDE

READOUT_ERROR = 0.02


class MisreadKernel(FidelityKernel):
    """Each bit that a probe reads on the simulator is flipped with the chance `READOUT_ERROR`."""

    @contextmanager
    def probe_meter(
        self, X: Any, probes: Sequence[Probe], random_state: Any = None, *, training: bool = False
    ) -> Iterator[Meter]:
        sampler = partial(_misread, self.outcomes(X, probes).sample)
        yield SimulatedMeter(sampler, np.random.default_rng(random_state))


def _misread(
    sample: Sampler, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray, streams: np.ndarray
) -> Histograms:
    counts = sample(rows, probes, shots, streams)
    bits = np.repeat(counts.bits, counts.counts, axis=0)
    for own, key in zip(np.split(bits, shots.cumsum()[:-1]), streams, strict=True):
        own ^= np.random.default_rng(key).random(own.shape) < READOUT_ERROR
    return Histograms.of_shots(bits, shots)


def wide(
    name: str, embedding: str, seed: int, train: int, test: int, train_budget: int, max_shots: int
) -> pd.DataFrame:
    """One row. The table keeps all its classes, and the nominal SVM is exact and has no errors."""
    points, classes = numbered(*load_public(name))
    test = min(test, len(points) - train)
    split = split_points(points, classes, seed, train=train, test=test, standardise="train")
    case = Case(name, seed, split, MisreadKernel(embedding, natural_scale(split.train_x)))
    model = ProbeClassifier(case.kernel, max_shots=max_shots, rounds=4, train_budget=train_budget)
    model.set_params(random_state=case.stream("wide")).fit(split.train_x, split.train_y)
    table = model.measure(split.test_x)
    return pd.DataFrame(
        [
            case.columns
            | {"stage": WIDE, "qubits": points.shape[1], "classes": len(model.classes_)}
            | mean_with_error("accuracy", table["label"].to_numpy() == split.test_y)
            | mean_with_error("shots", table["shots"].to_numpy())
            | mean_with_error("certified", table["certified"].to_numpy())
        ]
    )
