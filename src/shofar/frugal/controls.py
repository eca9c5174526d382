"""Control circuits that go to a device with each round, and show if it breaks the proof's premise.

An echo, a point's overlap with itself, reads all zeros but for noise, and all ones if it is
inverted: a change in either rate is drift. Coin tosses that come out alike twice show a simulator
that restarts its random numbers.
"""

from itertools import combinations

import numpy as np
from scipy.special import chdtrc, xlogy

from shofar.devices.circuits import Histograms, all_zeros
from shofar.frugal.rule import Rule
from shofar.kernels.meter import Meter

# Controls may take this share of the points' caps, and this many shots in a call.
_SHARE, _MOST_SHOTS = 1 / 16, 10_000
_ECHO_SHARE, _ECHO_SHOTS = 1 / 80, (24, 500)
_TOSSES = 24
_SIGNIFICANCE = 1e-3


def read_echoes(counts: Histograms, first: int) -> np.ndarray:
    """A row of (right shots, all shots) for each of two echoes, from the circuit `first` on."""
    own = counts.take(first + np.arange(2))
    return np.column_stack([own.total(all_zeros(own.bits ^ own.circuit[:, None])), own.shots])


class Controls:
    """Measures rounds of `points` with controls at their ends.

    `echo` is the meter's last row and last probe. `trained` is what `read_echoes` gave in
    training, if that was on a device.
    """

    def __init__(
        self,
        meter: Meter,
        points: int,
        max_shots: int,
        echo: tuple[int, int],
        trained: np.ndarray | None,
    ) -> None:
        self._meter, self._pairs = meter, meter.controls(*echo)
        self.reserve = min(int(_SHARE * max_shots), -(-_MOST_SHOTS // points))
        self.spent, self._points = 0, points
        self._echoes = [] if trained is None else [trained]
        self._tosses: list[np.ndarray] = []

    @property
    def largest_unit(self) -> int:
        """The shots in a circuit at which a few rounds can still afford their controls."""
        return self.reserve * self._points // 16

    def measure(self, requests: np.ndarray, unit: int) -> Histograms:
        """The histograms of (rows, probes, shots), whose shots are multiples of `unit`."""
        meter, total = self._meter, requests[2].sum()
        least = max(meter.limits.least, unit)
        # One job's two tosses show a seed that restarts with each circuit, the next job's the rest.
        tosses = 0 if meter.hardware else {0: 2, 2: 1}.get(len(self._tosses), 0)
        echo = -(-max(int(np.clip(_ECHO_SHARE * total, *_ECHO_SHOTS)), least) // unit) * unit
        toss = unit if meter.limits.equal_shots else max(_TOSSES, least)
        coins, echoes = self._afford(self._pairs.tosses(tosses, toss)), self._pairs.echoes(echo)
        before = self._afford(echoes)
        after = self._afford(echoes[:, : 2 * (echo <= total / 40)])
        parts = [coins, before, requests, after]
        counts = meter.histograms(*np.hstack(parts))
        tosses, opening, closing, end = np.cumsum([part.shape[1] for part in parts])
        for coin_run in map(counts.take, np.arange(tosses)[:, None]):
            # Shots that come tallied have lost their order, and tell nothing.
            in_order = (coin_run.counts == 1).all()
            self._tosses.append(coin_run.bits.ravel() if in_order else np.empty(0))
        for first, last in (tosses, opening), (closing, end):
            if first < last:
                self._echoes.append(read_echoes(counts, first))
        return counts.take(np.arange(opening, closing))

    @property
    def replayed(self) -> bool:
        """Whether two runs of the coin circuit began alike, beyond any likely chance."""
        for one, other in combinations(self._tosses, 2):
            tosses = min(len(one), len(other))
            alike = np.array_equal(one[:tosses], other[:tosses])
            if alike and 0.5**tosses < _SIGNIFICANCE:
                return True
        return False

    @property
    def drift(self) -> float:
        """0 if the echoes were steady, or else a high estimate of their relative change."""
        readings = np.array(self._echoes).reshape(-1, 2, 2)
        return max(_change(*echo[echo[:, 1] > 0].T) for echo in readings.swapaxes(0, 1))

    def _afford(self, controls: np.ndarray) -> np.ndarray:
        if self.spent + (shots := int(controls[2].sum())) > self.reserve * self._points:
            return controls[:, :0]
        self.spent += shots
        return controls


def _change(right: np.ndarray, shots: np.ndarray) -> float:
    """How far the rates lie apart, as a share of the lower one, if a G-test finds that they do."""
    if len(shots) < 2:
        return 0.0
    rates, pooled = right / shots, right.sum() / shots.sum()
    apart, together = (xlogy(right, p) + xlogy(shots - right, 1 - p) for p in (rates, pooled))
    if chdtrc(len(shots) - 1, 2 * max((apart - together).sum(), 0)) > _SIGNIFICANCE / 2:
        return 0.0
    errors = np.sqrt(pooled * (1 - pooled) / shots)
    high, low = (rates - 2 * errors).argmax(), (rates + 2 * errors).argmin()
    change = abs(rates[high] - rates[low]) + np.hypot(errors[high], errors[low])
    return float(change / max(min(rates[high], rates[low]), 1e-6))


def drift_reach(rule: Rule, means: np.ndarray, wires: int) -> np.ndarray:
    """How far each point's g may move if all its shots turn to noise; a share moves it in part.

    That is the root mean square distance of a shot's value from its mean under random bits.
    """
    circuits, draws = len(rule.weights), 256
    bits = np.random.default_rng(0).integers(2, size=(circuits * draws, wires), dtype=np.uint8)
    noise = rule.values(np.repeat(np.arange(circuits), draws), bits).reshape(circuits, draws)
    variance = means * (1 - means) if rule.prior_variance is None else rule.prior_variance
    return np.sqrt(variance + (means - noise.mean(axis=1)) ** 2) @ np.abs(rule.weights)
