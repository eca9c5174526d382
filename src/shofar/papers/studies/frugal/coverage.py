"""The error rates that the guarantees bound, by simulation of their hardest cases."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from shofar.frugal.prediction import predict_simulated
from shofar.frugal.rule import Rule
from shofar.frugal.sequential import GUARANTEES, default_cap
from shofar.kernels.noise import CIRCUIT_FACTORS, NoiseModel
from shofar.papers.studies.errors import error_rates
from shofar.streams import stream

_BETA = np.array([4.5, -3.5, -2.0])
_SMALL = np.array([0.04, 0.01, 0.03])
KERNEL_VALUES = {"near 0": _SMALL, "near ½": 0.475 + _SMALL, "near 1": 1 - _SMALL}
# g, where the margin is 1. The true label is always negative.
POSITIONS = {"on the margin": -1.0, "next to the boundary": -1e-4}
_CHUNK = 10_000


def coverage(deltas: Sequence[float], predictions: int) -> pd.DataFrame:
    """A row for each case that a guarantee speaks of."""
    names = ("guarantee", "delta", "circuit", "point", "kernel_values")
    cases = [
        dict(zip(names, case, strict=True))
        for case in product(GUARANTEES, deltas, CIRCUIT_FACTORS, POSITIONS, KERNEL_VALUES)
    ]
    promised = [c for c in cases if c["guarantee"] == "any" or c["point"] == "on the margin"]
    table = pd.DataFrame(
        case | {"predictions": predictions, "wrong": wrong_certificates(predictions, **case)}
        for case in promised
    )
    return error_rates(table)


def wrong_certificates(
    predictions: int, guarantee: str, delta: float, circuit: str, point: str, kernel_values: str
) -> int:
    """How many predictions of one point are certified with the wrong label."""
    noise, overlaps = NoiseModel(circuit), KERNEL_VALUES[kernel_values]
    weights, offset = noise.outcome_weights(_BETA, POSITIONS[point] - overlaps @ _BETA)
    rule = Rule(weights, offset, 1.0, 1.0, np.full(3, 0.5), np.ones(3))
    rng = stream(0, "frugal coverage", guarantee, delta, circuit, point, kernel_values)
    settings = {"delta": delta, "guarantee": guarantee, "max_shots": default_cap(rule, delta)}
    wrong = 0
    for done in range(0, predictions, _CHUNK):
        rows = np.tile(overlaps, (min(_CHUNK, predictions - done), 1))
        result = predict_simulated(rows, rule, noise, rng, **settings)
        wrong += int(np.sum(result.settled & (result.decisions[:, 0] > 0)))
    return wrong
