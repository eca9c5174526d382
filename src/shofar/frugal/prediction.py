"""Certified labels and intervals for a batch of points, whose tests share rounds and shots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shofar.frugal.controls import Controls, drift_reach
from shofar.frugal.rule import Rule
from shofar.frugal.sequential import Bets, IntervalTest, SignTest, Terms
from shofar.kernels.meter import Meter, SimulatedMeter, overlap_sampler
from shofar.kernels.noise import NoiseModel
from shofar.simulator.draws import keys, multinomials
from shofar.svm.voting import class_count, class_pairs, pair_members, vote

# Each round waits in a device's queue, and more of them save few shots.
DEVICE_ROUNDS = 4


@dataclass(frozen=True)
class Prediction:
    """Estimates of g of shape (points, pairs), whose signs decide the label, and what they cost.

    A label is `settled` if its test has stopped, and `certified` if it is right but for δ wherever
    the point lies. `withheld` gives the reason where controls have cost it its certificate.
    """

    decisions: np.ndarray
    shots: np.ndarray
    circuits: np.ndarray
    settled: np.ndarray
    certified: np.ndarray
    withheld: np.ndarray
    rounds: int


@dataclass(frozen=True)
class Intervals:
    """Each point's estimate of g, the interval around it, and what they cost."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    shots: np.ndarray
    circuits: np.ndarray
    withheld: np.ndarray


def predict(
    meter: Meter,
    points: int,
    rules: Sequence[Rule],
    columns: Sequence[np.ndarray],
    *,
    delta: float,
    max_shots: int,
    guarantee: str = "any",
    rounds: int | str | None = "auto",
    controls: Controls | None = None,
) -> Prediction:
    """Measure each of the meter's rows until its label is settled, or its shots or rounds run out.

    There is one rule for each pair of classes, and `columns` gives its probes' places in the
    meter. Each round is one call of the meter. "auto" allows any number on the simulator, and on a
    device the cheapest number up to `DEVICE_ROUNDS`.
    """
    classes, share = class_count(len(rules)), pair_delta(delta, rules)
    run = _Rounds(meter, points, columns, max_shots, controls)
    tests = [SignTest(rule, points, run.terms, share, guarantee) for rule in rules]
    if rounds == "auto":
        rounds = _cheapest_rounds(meter, tests, points, max_shots) if meter.limited else None
    active = everyone = np.arange(points)
    while True:
        signs = _each(tests, "sign", active)
        keep = (run.allowance(active) > 0) & ~is_settled(signs, classes)
        active, signs, left = active[keep], signs[keep], float(rounds or math.inf) - run.played
        if not (active.size and left):
            break
        still_open = signs == 0
        everything = not run.played or left == 1
        wanted = still_open if everything else _worth_measuring(tests, active, still_open, classes)
        if not run.play(tests, active, wanted, still_open, left):
            break
    decisions, proved = _decisions(tests, everyone), _each(tests, "proved", everyone)
    certified, withheld = is_settled(proved, classes), np.full(points, "", dtype=object)
    if controls and controls.replayed:
        withheld[certified] = "replay"
    elif controls and (drift := controls.drift):
        reach = np.column_stack([drift_reach(t.rule, t.means(everyone), run.wires) for t in tests])
        firm = proved * (np.abs(decisions) >= drift * reach)
        withheld[certified & ~is_settled(firm, classes)] = "drift"
    settled = is_settled(_each(tests, "sign", everyone), classes)
    certified &= withheld == ""
    return Prediction(decisions, run.shots, run.circuits, settled, certified, withheld, run.played)


def predict_intervals(
    meter: Meter,
    points: int,
    rule: Rule,
    columns: np.ndarray,
    *,
    delta: float,
    max_shots: int,
    tolerance: float = 0.0,
    rounds: int | str | None = "auto",
    controls: Controls | None = None,
) -> Intervals:
    """Measure each row until g is known to within `tolerance`, or its shots or rounds run out.

    Drift widens an interval by as much as it could have moved g, and replay to all that g can be.
    """
    run = _Rounds(meter, points, [columns], max_shots, controls)
    test = IntervalTest(rule, points, run.terms, delta, tolerance)
    widest = test.low.copy(), test.high.copy()
    if rounds == "auto":
        rounds = DEVICE_ROUNDS if meter.limited else None
    everyone = np.arange(points)
    while left := float(rounds or math.inf) - run.played:
        active = everyone[(run.allowance(everyone) > 0) & ~test.finished]
        wanted = np.ones((len(active), 1), dtype=bool)
        if not (active.size and run.play([test], active, wanted, wanted, left)):
            break
    value, reason, slack = test.estimates(everyone).clip(test.low, test.high), "", np.zeros(points)
    if controls and controls.replayed:
        reason, slack = "replay", slack + np.inf
    elif controls and (drift := controls.drift):
        reason, slack = "drift", drift * drift_reach(rule, test.means(everyone), run.wires)
    low, high = np.maximum(test.low - slack, widest[0]), np.minimum(test.high + slack, widest[1])
    return Intervals(value, low, high, run.shots, run.circuits, np.full(points, reason, object))


def predict_simulated(
    overlaps: np.ndarray, rule: Rule, noise: NoiseModel, rng: np.random.Generator, **settings: Any
) -> Prediction:
    """`predict` for two classes, on simulated shots around (points, support vectors) overlaps."""
    points, columns = overlaps.shape
    meter = SimulatedMeter(overlap_sampler(overlaps, noise), rng)
    return predict(meter, points, [rule], [np.arange(columns)], **settings)


def pair_delta(delta: float, rules: Sequence[Rule]) -> float:
    """Each pair's equal share of δ. A constant one cannot err, and needs none."""
    return delta / max(1, sum(rule.weights.size > 0 for rule in rules))


def probe_count(columns: Sequence[np.ndarray]) -> int:
    """How many probes a meter needs, for rules with those `columns`."""
    return max(int(own.max(initial=-1)) for own in columns) + 1


def is_settled(signs: np.ndarray, classes: int) -> np.ndarray:
    """Whether the vote has the same winner however the open pairs, of sign 0, turn out."""
    if classes == 2:
        return signs[:, 0] != 0
    earlier, later = pair_members(classes)
    # A tie goes to the earlier class.
    least = (signs > 0) @ later + (signs < 0) @ earlier - np.arange(classes) / classes
    most = least + (signs == 0) @ (earlier + later)
    return (most >= least.max(axis=1, keepdims=True)).sum(axis=1) == 1


def round_at_random(planned: np.ndarray, streams: np.ndarray) -> np.ndarray:
    """Whole shots with the mean `planned`, whose rows add up to whole numbers.

    Each circuit gets its whole part, and the rest are dealt out independently. So a round can be
    smaller than the number of circuits, and no shot is wasted on rounding up.
    """
    whole = planned.astype(np.int64)
    rest = planned - whole
    return whole + multinomials(streams, rest.sum(axis=1).round().astype(np.int64), rest)


class _Rounds:
    """Turns what the tests wish for into one call of the meter, and hands each its counts."""

    def __init__(
        self,
        meter: Meter,
        points: int,
        columns: Sequence[np.ndarray],
        max_shots: int,
        controls: Controls | None,
    ) -> None:
        self._meter, self._columns, self._controls = meter, columns, controls
        self._probes = probe_count(columns)
        self._spent, self.circuits = np.zeros((2, points), dtype=np.int64)
        self.played, self.wires = 0, 1
        least = meter.limits.least * meter.limited
        overhead, _ = meter.prices.overheads(meter.limits)
        if (needed := least * self._probes) > max_shots:
            raise ValueError(
                f"a point needs {self._probes:,} circuits of at least {least:,} shots on this "
                f"device, so max_shots must be at least {needed:,}, not {max_shots:,}"
            )
        if controls:
            controls.reserve = min(controls.reserve, max_shots - needed)
        self.terms = Terms(max_shots - (controls.reserve if controls else 0), least, overhead)

    @property
    def shots(self) -> np.ndarray:
        """Each point's own shots, and its equal part of the controls'."""
        points, shared = len(self._spent), self._controls.spent if self._controls else 0
        return self._spent + (shared + np.arange(points)) // points

    def allowance(self, points: np.ndarray) -> np.ndarray:
        return self.terms.max_shots - self._spent[points]

    def play(
        self,
        tests: Sequence[Bets],
        points: np.ndarray,
        wanted: np.ndarray,
        still_open: np.ndarray,
        rounds: float,
    ) -> bool:
        """One round for the `wanted` (point, test) pairs, or False if none can afford it."""
        allowance, planned = self.allowance(points), np.zeros((len(points), self._probes))
        for test, columns, chosen in zip(tests, self._columns, wanted.T, strict=True):
            if chosen.any():
                own = np.ix_(chosen, columns)
                wishes = test.wishes(points[chosen], allowance[chosen], rounds)
                planned[own] = np.maximum(planned[own], wishes)
        total = planned.sum(axis=1)
        planned *= (np.minimum(total.round(), allowance) / total)[:, None]
        if self._meter.limited:
            shots, unit = self._within_limits(planned, allowance)
            planned = shots.astype(float)
        else:
            shots, unit = round_at_random(planned, keys(self._meter.key, self.played, points)), 1
        rows, probes = shots.nonzero()
        if not rows.size:
            return False
        requests = np.stack([points[rows], probes, shots[rows, probes]])
        controls = self._controls
        counts = controls.measure(requests, unit) if controls else self._meter.histograms(*requests)
        self.played, self.wires = self.played + 1, counts.bits.shape[1]
        self._spent[points] += shots.sum(axis=1)
        sent, _ = self._meter.limits.cut(requests[2])
        self.circuits[points] += np.bincount(rows[sent], minlength=len(points))
        circuit = np.full(shots.shape, -1)
        circuit[rows, probes] = np.arange(len(rows))
        for test, columns, waiting in zip(tests, self._columns, still_open.T, strict=True):
            # A test that did not ask for the round still learns from it, if it covers its probes.
            chosen = np.flatnonzero(waiting)
            if (chosen := chosen[planned[np.ix_(chosen, columns)].all(axis=1)]).size:
                own = np.ix_(chosen, columns)
                test.update(
                    points[chosen], planned[own], shots[own], counts.take(circuit[own].ravel())
                )
        return True

    def _within_limits(self, planned: np.ndarray, allowance: np.ndarray) -> tuple[np.ndarray, int]:
        """Shots that the device takes as they are, and the unit of which they are multiples.

        Nothing here is random, so a repeated call plans the same rounds and finds their counts.
        """
        limits, used = self._meter.limits, planned > 0
        largest = self._controls.largest_unit if self._controls else None
        unit = limits.unit(planned[used], largest)
        floor = used * -(-limits.least // unit)
        room = allowance // unit - floor.sum(axis=1)
        extra = np.maximum((planned / unit).round() - floor, 0)
        shrink = np.minimum(1, room / np.maximum(extra.sum(axis=1), 1))
        units = floor + (extra * shrink[:, None]).astype(np.int64)
        return unit * units * (room >= 0)[:, None], unit


def _cheapest_rounds(meter: Meter, tests: list[SignTest], points: int, max_shots: int) -> int:
    job = meter.prices.overheads(meter.limits)[1]
    dearest = max(tests, key=lambda test: np.abs(test.rule.weights).sum() / test.rule.typical)
    if not dearest.rule.weights.size:
        return 1
    costs = points * max_shots * dearest.pace.costs[:DEVICE_ROUNDS]
    return 1 + int((costs + job * np.arange(DEVICE_ROUNDS)).argmin())


def _worth_measuring(
    tests: list[SignTest], points: np.ndarray, still_open: np.ndarray, classes: int
) -> np.ndarray:
    """The favourite's open pairs, or all open ones if it has none.

    A pair of two losers is often close, and so dear, and seldom matters.
    """
    if classes == 2:
        return still_open
    favourite = vote(_decisions(tests, points), classes)
    own = still_open & (class_pairs(classes) == favourite[:, None, None]).any(axis=2)
    return np.where(own.any(axis=1, keepdims=True), own, still_open)


def _each(tests: list[SignTest], name: str, points: np.ndarray) -> np.ndarray:
    return np.column_stack([getattr(test, name)[points] for test in tests])


def _decisions(tests: list[SignTest], points: np.ndarray) -> np.ndarray:
    return np.column_stack([test.decisions(points) for test in tests])
