"""Wrong certificates and missed intervals, by simulation of the hardest cases for probes.

The rules always expect a point far from the true one, and some too small a variance.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shofar.devices.circuits import Histograms, every_outcome
from shofar.frugal.prediction import predict, predict_intervals
from shofar.frugal.probe_rules import Expectations, ShotValues, feature_pairs, probe_rules
from shofar.frugal.rule import Rule
from shofar.kernels.meter import SimulatedMeter
from shofar.kernels.outcomes import outcome_features
from shofar.papers.studies.errors import error_rates
from shofar.simulator.draws import multinomials
from shofar.streams import stream
from shofar.svm.voting import class_count, vote

_CHUNK = 20_000
_MAX_SHOTS = 2000
# Every g is this far below 0, so the first class is the true label.
_HAIR = 1e-6


class HardCase(NamedTuple):
    """`chances` are (probes, outcomes) of `bits`, and `weights` (functions, probes, features).

    The rules expect the share `forecast` of the true variance.
    """

    bits: np.ndarray
    chances: np.ndarray
    weights: np.ndarray
    rounds: int | None = None
    interval: bool = False
    forecast: float = 1.0


def hard_cases() -> dict[str, HardCase]:
    rng, two = stream(0, "probe coverage"), every_outcome(2)
    plain = HardCase(two, rng.dirichlet([3] * 4, 2), rng.normal(size=(1, 2, 4)))
    # One shot in 200 takes away what all the others gain.
    rare = HardCase(two, np.array([[0.005, 0.335, 0.33, 0.33]]), np.array([[[0.3, 0.2, 0, -200]]]))
    rare = rare._replace(forecast=0.01)
    bits = np.vstack([np.zeros(40), np.ones(40), rng.integers(2, size=(4, 40))]).astype(np.uint8)
    wide = np.r_[-np.ones(40), rng.normal(0, 0.1, 39), -5]
    return {
        "two probes": plain,
        "the same, expecting a tenth of the variance": plain._replace(forecast=0.1),
        "an unforeseen rare outcome with a large weight": rare,
        "the same, in 4 rounds": rare._replace(rounds=4),
        "the same, in 1 round": rare._replace(rounds=1),
        "40 qubits, rarely all alike": HardCase(
            bits, np.array([[0.01, 0.01, 0.245, 0.245, 0.245, 0.245]]), wide[None, None]
        ),
        "three tied classes that share shots": plain._replace(weights=rng.normal(size=(3, 2, 4))),
        "an interval": plain._replace(interval=True),
        "an interval, with the rare outcome": rare._replace(interval=True),
    }


def coverage(deltas: Sequence[float], predictions: int) -> pd.DataFrame:
    """A row for each case and δ."""
    table = pd.DataFrame(
        {"case": name, "delta": delta, "predictions": predictions}
        | {"wrong": errors(case, delta, predictions, stream(0, "probe coverage", name, delta))}
        for name, case in hard_cases().items()
        for delta in deltas
    )
    return error_rates(table)


def errors(case: HardCase, delta: float, predictions: int, rng: np.random.Generator) -> int:
    """How many predictions of one point are certified wrongly, or have an interval that misses."""
    rules, columns = _rules(case)
    terms: dict[str, Any] = {"delta": delta, "max_shots": _MAX_SHOTS, "rounds": case.rounds}
    wrong = 0
    for done in range(0, predictions, _CHUNK):
        meter, points = SimulatedMeter(partial(_draw, case), rng), min(_CHUNK, predictions - done)
        if case.interval:
            found = predict_intervals(meter, points, rules[0], columns[0], tolerance=0.3, **terms)
            wrong += int(np.sum((found.low > -_HAIR) | (found.high < -_HAIR)))
        else:
            result = predict(meter, points, rules, columns, **terms)
            labels = vote(result.decisions, class_count(len(rules)))
            wrong += int(np.sum(result.certified & (labels != 0)))
    return wrong


def _rules(case: HardCase) -> tuple[list[Rule], list[np.ndarray]]:
    qubits, probes = case.bits.shape[1], len(case.chances)
    values = case.weights @ outcome_features(case.bits, feature_pairs(qubits)).T
    means = np.sum(values * case.chances, axis=2)
    variances = np.sum(values**2 * case.chances, axis=2) - means**2
    expected = []
    for weights, variance in zip(case.weights, variances, strict=True):
        typical, span = 0.3 * np.sqrt(variance).sum(), ShotValues(weights, qubits).span
        priors = np.full(probes, 0.8), np.full(probes, 5.0), case.forecast * variance / span**2
        expected.append(Expectations(typical, typical, *priors))
    return probe_rules(case.weights, -_HAIR - means.sum(axis=1), expected, qubits)


def _draw(
    case: HardCase, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray, streams: np.ndarray
) -> Histograms:
    counts = multinomials(streams, shots, case.chances[probes])
    circuit, outcome = counts.nonzero()
    return Histograms(len(rows), circuit, case.bits[outcome], counts[circuit, outcome])
