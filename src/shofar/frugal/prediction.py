"""Certified labels for a batch of points, whose sign tests share rounds of measurement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shofar.devices.circuits import all_zeros
from shofar.frugal.rule import Rule
from shofar.frugal.sequential import Round, SignTest
from shofar.kernels.meter import Meter, SimulatedMeter, overlap_sampler
from shofar.kernels.noise import NoiseModel
from shofar.svm.voting import class_count, class_pairs, vote


@dataclass(frozen=True)
class Prediction:
    """Estimates of g of shape (points, pairs), whose signs decide the label, and what they cost."""

    decisions: np.ndarray
    shots: np.ndarray
    certified: np.ndarray
    rounds: int


def predict(
    meter: Meter,
    points: int,
    rules: Sequence[Rule],
    columns: Sequence[np.ndarray],
    *,
    delta: float,
    guarantee: str,
    max_shots: int,
    rng: np.random.Generator,
) -> Prediction:
    """Measure each of the meter's rows until its label is settled or `max_shots` are spent.

    There is one rule for each pair of classes, and `columns` gives its support vectors' places
    in the meter. Each round is one call of the meter.
    """
    classes = class_count(len(rules))
    share = pair_delta(delta, rules)
    tests = [SignTest(rule, points, share, guarantee, max_shots) for rule in rules]
    spent, rounds = np.zeros(points, dtype=np.int64), 0
    active = np.arange(points)
    while True:
        active = active[(spent[active] < max_shots) & ~is_settled(_signs(tests, active), classes)]
        if not active.size:
            break
        wanted = _worth_measuring(tests, active, classes, opening=not rounds)
        planned = {}
        for pair, test in enumerate(tests):
            chosen = active[wanted[:, pair] & (spent[active] < max_shots)]
            if chosen.size:
                planned[pair] = test.plan(chosen, max_shots - spent[chosen], rng)
                spent[chosen] += planned[pair].shots.sum(axis=1)
        counts = _measure(meter, [(planned[pair], columns[pair]) for pair in planned])
        for pair, successes in zip(planned, counts, strict=True):
            tests[pair].update(planned[pair], successes)
        rounds += 1
    everyone = np.arange(points)
    certified = is_settled(_signs(tests, everyone), classes)
    return Prediction(_decisions(tests, everyone), spent, certified, rounds)


def predict_simulated(
    overlaps: np.ndarray,
    rule: Rule,
    noise: NoiseModel,
    rng: np.random.Generator,
    **settings: Any,
) -> Prediction:
    """`predict` for two classes, on simulated shots around (points, support vectors) overlaps."""
    points, columns = overlaps.shape
    meter = SimulatedMeter(overlap_sampler(overlaps, noise), rng)
    return predict(meter, points, [rule], [np.arange(columns)], rng=rng, **settings)


def pair_delta(delta: float, rules: Sequence[Rule]) -> float:
    """Each pair's equal share of δ. A constant one cannot err, and needs none."""
    return delta / max(1, sum(rule.weights.size > 0 for rule in rules))


def is_settled(signs: np.ndarray, classes: int) -> np.ndarray:
    """Whether the vote has the same winner however the open pairs, of sign 0, turn out."""
    if classes == 2:
        return signs[:, 0] != 0
    earlier, later = np.eye(classes)[class_pairs(classes).T]
    # A tie goes to the earlier class.
    least = (signs > 0) @ later + (signs < 0) @ earlier - np.arange(classes) / classes
    most = least + (signs == 0) @ (earlier + later)
    return (most >= least.max(axis=1, keepdims=True)).sum(axis=1) == 1


def _worth_measuring(
    tests: list[SignTest], points: np.ndarray, classes: int, opening: bool
) -> np.ndarray:
    """The favourite's open pairs, or all open ones while it has none or nothing is known.

    A pair between two losers is often close, and so dear, and seldom matters.
    """
    still_open = _signs(tests, points) == 0
    if opening or classes == 2:
        return still_open
    favourite = vote(_decisions(tests, points), classes)
    own = still_open & (class_pairs(classes) == favourite[:, None, None]).any(axis=2)
    return np.where(own.any(axis=1, keepdims=True), own, still_open)


def _measure(meter: Meter, requests: list[tuple[Round, np.ndarray]]) -> list[np.ndarray]:
    """The successes of each pair's round, from one call that leaves out circuits with no shots."""
    places = [np.nonzero(played.shots) for played, _ in requests]
    entries = [
        np.stack([played.points[rows], columns[circuits], played.shots[rows, circuits]])
        for (played, columns), (rows, circuits) in zip(requests, places, strict=True)
    ]
    measured = meter.histograms(*np.hstack(entries))
    counts = measured.total(all_zeros(measured.bits)).astype(int)
    parts = np.split(counts, np.cumsum([len(rows) for rows, _ in places[:-1]], dtype=int))
    successes = [np.zeros_like(played.shots) for played, _ in requests]
    for table, place, part in zip(successes, places, parts, strict=True):
        table[place] = part
    return successes


def _signs(tests: list[SignTest], points: np.ndarray) -> np.ndarray:
    return np.column_stack([test.sign[points] for test in tests])


def _decisions(tests: list[SignTest], points: np.ndarray) -> np.ndarray:
    return np.column_stack([test.decisions(points) for test in tests])
