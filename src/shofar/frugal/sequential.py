"""Sequential tests of g, for many points at once, from counts alone."""

import math
from typing import NamedTuple

import numpy as np

from shofar.devices.circuits import Histograms
from shofar.frugal.betting import settle_bets, total_wealth
from shofar.frugal.pacing import Pace, pace
from shofar.frugal.rule import Rule

GUARANTEES = ("any", "margin")
# A free round takes this share of the shots that seem to be missing, within bounds on their growth.
_STRIDE = 0.6
_LEAST_GROWTH, _MOST_GROWTH = 0.05, 1.0
_SMALLEST_ROUND = 4
# The first round's share of the shots that a typical point needs.
_OPENING = 0.06
_GAP_RATIO = 1.5
_CLEAR_LEAD = 1.25
# The variance of a shot that is 0 or 1 is half trusted after this many shots, and another's after
# that many.
_WARM_UP, _VARIANCE_PRIOR = 200, 20
# A bettor whose log wealth is this low is given up. That is always valid, and saves most work.
_RUIN = -14.0


class Terms(NamedTuple):
    """A point's `max_shots`, a circuit's `least` shots, and its price beyond them, in shots."""

    max_shots: int
    least: int = 0
    overhead: float = 0.0


class Bets:
    """Each point's counts under one rule, and the wealth of the bettors on either side of g.

    A bettor expects g to lie one of the `gaps` away from what it bets against.
    """

    gaps: np.ndarray

    def __init__(self, rule: Rule, points: int, terms: Terms, margin: float = 0.0) -> None:
        self.rule, self.terms, self.margin = rule, terms, margin
        self._shots, self._sums = np.zeros((2, points, len(rule.weights)))
        self._squares = None if rule.prior_variance is None else np.zeros_like(self._sums)
        # The sum over the rounds of one over the variance of their estimates of g.
        self._information = np.zeros(points)
        usual = self._caution(rule.prior_mean, _WARM_UP, rule.prior_variance)
        self._usual_spread = float(np.abs(rule.weights) @ np.sqrt(usual))

    def wishes(self, points: np.ndarray, allowance: np.ndarray, rounds: float) -> np.ndarray:
        """The shots to give each circuit, with so many `rounds` and shots left for each point."""
        spreads = np.abs(self.rule.weights) * np.sqrt(self._forecast(points)[2])
        spread = spreads.sum(axis=1)
        size = self._round_size(points, spread, allowance, rounds)
        size = np.minimum(np.ceil(np.maximum(size, _SMALLEST_ROUND) - 1e-6), allowance)
        return spreads * (size / spread)[:, None]

    def update(
        self, points: np.ndarray, planned: np.ndarray, shots: np.ndarray, counts: Histograms
    ) -> None:
        """Take in a round's `counts`: for each point, of `shots` whose mean was `planned`."""
        rule = self.rule
        forecast, variance, cautious = self._forecast(points)
        information = 1 / (cautious / planned @ rule.weights**2)
        values = rule.values(
            np.tile(np.arange(shots.shape[1]), len(shots))[counts.circuit], counts.bits
        )
        log_wealth = self._log_wealth[points]
        played = planned, shots, forecast, variance, counts.starts, values, counts.counts
        bets = np.outer(information, self.gaps)
        if rule.prior_variance is not None:
            # However small the variance, the worst outcome must not cost all of the wealth.
            worst = np.maximum(forecast, 1 - forecast) @ np.abs(rule.weights)
            bets = np.minimum(bets, (planned.sum(axis=1) / worst)[:, None])
        settle_bets(log_wealth, bets, rule.weights, rule.offset, self.margin, *played)
        self._information[points] += information
        self._staked[points] += bets
        self._shots[points] += counts.shots.reshape(shots.shape)
        self._sums[points] += counts.total(values).reshape(shots.shape)
        if self._squares is not None:
            self._squares[points] += counts.total(values**2).reshape(shots.shape)
        self._judge(points, log_wealth)
        self._log_wealth[points] = log_wealth

    def means(self, points: np.ndarray) -> np.ndarray:
        """The mean value of each circuit's shots, or what is expected where there are none."""
        shots = self._shots[points]
        return np.where(shots > 0, self._sums[points] / np.maximum(shots, 1), self.rule.prior_mean)

    def estimates(self, points: np.ndarray) -> np.ndarray:
        return self.means(points) @ self.rule.weights + self.rule.offset

    def _open(self, gaps: np.ndarray) -> None:
        self.gaps, self._staked = gaps, np.zeros((len(self._shots), len(gaps)))
        self._log_wealth = np.full((len(self._shots), 2, len(gaps)), -math.log(len(gaps)))

    def _round_size(
        self, points: np.ndarray, spread: np.ndarray, allowance: np.ndarray, rounds: float
    ) -> np.ndarray:
        raise NotImplementedError

    def _judge(self, points: np.ndarray, log_wealth: np.ndarray) -> None:
        raise NotImplementedError

    def _forecast(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The next shot's mean and variance, and the variance to plan with."""
        rule, shots, sums = self.rule, self._shots[points], self._sums[points]
        mean = (sums + rule.prior_strength * rule.prior_mean) / (shots + rule.prior_strength)
        # Staying clear of 0 and 1 keeps every payoff positive, far beyond round-off.
        if self._squares is None or rule.prior_variance is None:
            clearance = np.maximum(0.25 / (shots + 2), 1e-6)
            mean = np.clip(mean, clearance, 1 - clearance)
            return mean, mean * (1 - mean), self._caution(mean, shots.sum(axis=1)[:, None], None)
        mean = np.clip(mean, 1e-6, 1 - 1e-6)
        scatter = self._squares[points] - sums**2 / np.maximum(shots, 1)
        own = (scatter + _VARIANCE_PRIOR * rule.prior_variance) / (shots + _VARIANCE_PRIOR)
        # The forecast's own error adds to a shot's.
        own *= 1 + 1 / (shots + rule.prior_strength)
        variance = np.minimum(np.maximum(own, 1e-6), mean * (1 - mean))
        return mean, variance, variance

    @staticmethod
    def _caution(mean: np.ndarray, spent: np.ndarray | int, known: np.ndarray | None) -> np.ndarray:
        """Unless it is `known`, a variance leans toward the worst case, ¼, until shots add up."""
        if known is not None:
            return np.maximum(known, 1e-6)
        caution = 0.05 + 0.4 / (1 + spent / _WARM_UP)
        return (1 - caution) * mean * (1 - mean) + caution / 4


class SignTest(Bets):
    """Bets against each label, and settles on the other one when the wealth reaches 1/δ.

    `sign` is ±1 once it is settled. It is wrong with probability at most `delta`: for every point
    under the guarantee "any", and for those with |g| ≥ `rule.margin` under "margin". `proved` is
    the sign where it holds for every point, under either guarantee.
    """

    def __init__(self, rule: Rule, points: int, terms: Terms, delta: float, guarantee: str) -> None:
        super().__init__(rule, points, terms, rule.margin if guarantee == "margin" else 0.0)
        self.sign, self.proved = np.zeros((2, points), dtype=np.int8)
        self._threshold = math.log(1 / delta)
        self._evidence = np.zeros(points)
        if not rule.weights.size:
            self.sign[:] = self.proved[:] = 1 if rule.offset > 0 else -1
            return
        # A gap d between g and a hypothesis takes about effort/d² shots to prove.
        self._effort = 2 * self._threshold * self._usual_spread**2
        # The bettors' gaps run from the least that matters to a little beyond the typical one.
        least_gap = max(1.5 * self.margin, 1.2 * math.sqrt(self._effort / terms.max_shots))
        widest_gap = max(self.margin + 1.5 * rule.typical, _GAP_RATIO * least_gap)
        bettors = 1 + round(math.log(widest_gap / least_gap, _GAP_RATIO))
        self._open(np.geomspace(least_gap, widest_gap, bettors))

    @property
    def pace(self) -> Pace:
        cap, least, overhead = self.terms
        circuits = len(self.rule.weights)
        typical = (self._usual_spread / (self.rule.typical + self.margin)) ** 2
        boundary = math.sqrt(2 * (self._threshold + max(math.log(len(self.gaps)) - 0.4, 0.2)))
        smallest = max(least * circuits, _SMALLEST_ROUND)
        return pace(typical / cap, smallest / cap, overhead * circuits / cap, boundary)

    def decisions(self, points: np.ndarray) -> np.ndarray:
        """Estimates of g. One that contradicts a settled sign is moved just across zero."""
        estimate, sign = self.estimates(points), self.sign[points]
        return np.where(sign * estimate > 0, estimate, np.where(sign, sign * 1e-12, estimate))

    def _round_size(
        self, points: np.ndarray, spread: np.ndarray, allowance: np.ndarray, rounds: float
    ) -> np.ndarray:
        # Shots that were shared out for other pairs of classes count for what they tell here.
        spent = self._information[points] * spread**2
        gap = np.abs(self.decisions(points)) + self.margin
        if rounds < math.inf or self.terms.overhead or self.terms.least > 1:
            cap, z = spent + allowance, gap * np.sqrt(self._information[points])
            share = self.pace.next_share(spent / cap, z, rounds)
            return np.where((spent == 0) & (rounds == 1), allowance, share * cap - spent)
        # Hoping for one standard error more than the estimate avoids overshooting the threshold.
        hoped = gap + spread / np.sqrt(spent + 1)
        missing = 2 * (self._threshold - self._evidence[points]) * (spread / hoped) ** 2
        size = np.clip(_STRIDE * missing, _LEAST_GROWTH * spent, _MOST_GROWTH * spent)
        opening = _OPENING * self._effort / (self.rule.typical + self.margin) ** 2
        return np.where(spent, size, opening)

    def _judge(self, points: np.ndarray, log_wealth: np.ndarray) -> None:
        totals = total_wealth(log_wealth)
        evidence = strict = np.maximum(*totals.T)
        leading = np.where(totals[:, 1] > totals[:, 0], 1, -1)
        if self.margin:
            # Inside the margin both sides grow rich. Waiting for a clear lead spares coin tosses.
            lead = evidence - np.minimum(*totals.T).clip(min=-1e6)
            evidence = np.minimum(evidence, lead / _CLEAR_LEAD)
            # Without what the margin gave them, the same bets are against the wrong sign itself.
            given = self.margin * self._staked[points]
            own = total_wealth(log_wealth - given[:, None])
            strict = np.where(leading > 0, own[:, 1], own[:, 0])
        self._evidence[points] = evidence
        self.sign[points] = leading * (evidence >= self._threshold)
        self.proved[points] = self.sign[points] * (strict >= self._threshold)
        log_wealth[log_wealth < _RUIN] = -np.inf


class IntervalTest(Bets):
    """`low` and `high`, which hold g at every round but for a chance of `delta`.

    Rounds aim at a half-width of `tolerance`, and at all of `max_shots` if that is 0.
    """

    def __init__(self, rule: Rule, points: int, terms: Terms, delta: float, tolerance: float):
        super().__init__(rule, points, terms)
        self._threshold, self._tolerance = math.log(2 / delta), tolerance
        ends = np.minimum(rule.weights, 0).sum(), np.maximum(rule.weights, 0).sum()
        self.low, self.high = (np.full(points, rule.offset + end) for end in ends)
        reach = self._usual_spread * math.sqrt(2 * self._threshold / terms.max_shots)
        self._open(np.array([max(tolerance, reach)]))

    @property
    def finished(self) -> np.ndarray:
        return self.high - self.low <= 2 * self._tolerance

    def _round_size(
        self, points: np.ndarray, spread: np.ndarray, allowance: np.ndarray, rounds: float
    ) -> np.ndarray:
        # Information I gives the half-width ln(2/δ)/(dI) + d/2, where d is the bettor's gap.
        [gap], information = self.gaps, self._information[points]
        room = max(self._tolerance - gap / 2, 1e-9 * gap)
        excess = (self.high - self.low)[points] / 2 - self._tolerance
        missing = np.where(information, information * excess, self._threshold / gap) / room
        size = np.minimum(missing * spread**2, allowance)
        if rounds == 1:
            return np.minimum(1.5 * size + 0.1 * information * spread**2, allowance)
        # A first, small round makes the forecasts of the rest far better.
        return np.where(information, 1.05 * size + 0.01 * information * spread**2, size / 10)

    def _judge(self, points: np.ndarray, log_wealth: np.ndarray) -> None:
        staked = self._staked[points, 0]
        below, above = (log_wealth[:, :, 0].T - self._threshold) / staked
        low, high = self.low[points], self.high[points]
        self.low[points] = low = np.clip(above, low, high)
        self.high[points] = np.clip(-below, low, high)


def most_rounds(max_shots: int) -> int:
    """No sign test of free rounds takes more than this to spend `max_shots`."""
    rounds = spent = 0
    while spent < max_shots:
        rounds, spent = rounds + 1, spent + max(_SMALLEST_ROUND, math.ceil(_LEAST_GROWTH * spent))
    return rounds


def default_cap(rule: Rule, delta: float) -> int:
    """Theorem 1's total shots, under the best allocation, for a fifth of the margin."""
    span = np.abs(rule.weights).sum() / (rule.margin / 5)
    return math.ceil(span**2 * max(math.log(1 / delta), 1) / 2)
