"""A sequential test of the sign of g, for many points at once, from counts alone."""

import math
from typing import NamedTuple

import numpy as np

from shofar.frugal.betting import settle_bets
from shofar.frugal.rule import Rule

GUARANTEES = ("any", "margin")
# A round takes this share of the shots that seem to be missing, within bounds on their growth.
_PACE = 0.6
_LEAST_GROWTH, _MOST_GROWTH = 0.05, 1.0
_SMALLEST_ROUND = 4
# The first round's share of the shots that a typical point needs.
_OPENING = 0.06
_GAP_RATIO = 1.5
_CLEAR_LEAD = 1.25
# Variances are half trusted after this many shots.
_WARM_UP = 200


class Round(NamedTuple):
    """What is fixed before a round is measured, with a row for each of `points`."""

    points: np.ndarray
    bets: np.ndarray
    planned: np.ndarray
    shots: np.ndarray
    forecast: np.ndarray


class SignTest:
    """Bets against each label, and settles on the other one when the wealth reaches 1/δ.

    `plan` a round, measure it and `update`, until `sign` is ±1 or the shots run out. A settled
    sign is wrong with probability at most `delta`: for every point under the guarantee "any",
    and for those with |g| ≥ `rule.margin` under "margin". `max_shots` only tunes the bets.
    """

    def __init__(
        self, rule: Rule, points: int, delta: float, guarantee: str, max_shots: int
    ) -> None:
        self.rule = rule
        self.shots = np.zeros((points, len(rule.weights)), dtype=np.int64)
        self.successes = np.zeros_like(self.shots)
        self.sign = np.zeros(points, dtype=np.int8)
        self._threshold = math.log(1 / delta)
        self._margin = rule.margin if guarantee == "margin" else 0.0
        if not rule.weights.size:
            self.sign[:] = 1 if rule.offset > 0 else -1
            return
        # A gap d between g and a hypothesis takes about effort/d² shots to prove.
        effort = 2 * self._threshold * self._spreads(rule.prior_mean, _WARM_UP).sum() ** 2
        self._first_round = _OPENING * effort / (rule.typical + self._margin) ** 2
        # The bettors' gaps run from the least that matters to a little beyond the typical one.
        least_gap = max(1.5 * self._margin, 1.2 * math.sqrt(effort / max_shots))
        widest_gap = max(self._margin + 1.5 * rule.typical, _GAP_RATIO * least_gap)
        bettors = 1 + round(math.log(widest_gap / least_gap, _GAP_RATIO))
        self._gaps = np.geomspace(least_gap, widest_gap, bettors)
        self._log_wealth = np.full((points, 2, bettors), -math.log(bettors))
        self._evidence = np.zeros(points)

    def plan(self, points: np.ndarray, allowance: np.ndarray, rng: np.random.Generator) -> Round:
        """The next round for `points`, each within its positive `allowance` of shots."""
        rule, shots = self.rule, self.shots[points]
        prior = rule.prior_strength
        forecast = (self.successes[points] + prior * rule.prior_mean) / (shots + prior)
        # Staying clear of 0 and 1 keeps every payoff positive, far beyond round-off.
        clearance = np.maximum(0.25 / (shots + 2), 1e-6)
        forecast = np.clip(forecast, clearance, 1 - clearance)
        spent = shots.sum(axis=1)
        spreads = self._spreads(forecast, spent[:, None])
        spread = spreads.sum(axis=1)
        wanted = self._round_size(points, spent, spread)
        size = np.minimum(wanted, allowance).astype(np.int64)
        planned = spreads * (size / spread)[:, None]
        bets = np.outer(size / spread**2, self._gaps)
        return Round(points, bets, planned, round_at_random(planned, size, rng), forecast)

    def update(self, played: Round, successes: np.ndarray) -> None:
        """Take in the `successes` of a round's fresh shots."""
        points, rule = played.points, self.rule
        log_wealth = self._log_wealth[points]
        totals = settle_bets(
            log_wealth,
            played.bets,
            rule.weights,
            rule.offset,
            self._margin,
            played.planned,
            played.shots,
            successes,
            played.forecast,
        )
        self._log_wealth[points] = log_wealth
        self.shots[points] += played.shots
        self.successes[points] += successes
        evidence = np.maximum(*totals.T)
        if self._margin:
            # Inside the margin both sides grow rich. Waiting for a clear lead spares coin tosses.
            lead = evidence - np.minimum(*totals.T).clip(min=-1e6)
            evidence = np.minimum(evidence, lead / _CLEAR_LEAD)
        self._evidence[points] = evidence
        leading = np.where(totals[:, 1] > totals[:, 0], 1, -1)
        self.sign[points] = leading * (evidence >= self._threshold)

    def decisions(self, points: np.ndarray) -> np.ndarray:
        """Estimates of g. One that contradicts a settled sign is moved just across zero."""
        rule, shots, sign = self.rule, self.shots[points], self.sign[points]
        frequency = self.successes[points] / np.maximum(shots, 1)
        frequency = np.where(shots > 0, frequency, rule.prior_mean)
        estimate = frequency @ rule.weights + rule.offset
        return np.where(sign * estimate > 0, estimate, np.where(sign, sign * 1e-12, estimate))

    def _spreads(self, forecast: np.ndarray, spent: np.ndarray | int) -> np.ndarray:
        """Each circuit's |wⱼ|σⱼ. Variances lean toward the worst case, ¼, until shots add up."""
        caution = 0.05 + 0.4 / (1 + spent / _WARM_UP)
        variance = (1 - caution) * forecast * (1 - forecast) + caution / 4
        return np.abs(self.rule.weights) * np.sqrt(variance)

    def _round_size(self, points: np.ndarray, spent: np.ndarray, spread: np.ndarray) -> np.ndarray:
        # Hoping for one standard error more than the estimate avoids overshooting the threshold.
        gap = np.abs(self.decisions(points)) + self._margin + spread / np.sqrt(spent + 1)
        missing = 2 * (self._threshold - self._evidence[points]) * (spread / gap) ** 2
        size = np.clip(_PACE * missing, _LEAST_GROWTH * spent, _MOST_GROWTH * spent)
        return np.ceil(np.maximum(np.where(spent, size, self._first_round), _SMALLEST_ROUND))


def round_at_random(planned: np.ndarray, size: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole shots with the mean `planned`, adding up to `size` in each row.

    Each circuit gets its whole part, and the rest are dealt out independently. So a round can be
    smaller than the number of circuits, and no shot is wasted on rounding up.
    """
    whole = planned.astype(np.int64)
    rest = planned - whole + 1e-300
    return whole + rng.multinomial(size - whole.sum(axis=1), rest / rest.sum(axis=1, keepdims=True))


def most_rounds(max_shots: int) -> int:
    """No test takes more rounds than this to spend `max_shots`."""
    rounds = spent = 0
    while spent < max_shots:
        rounds, spent = rounds + 1, spent + max(_SMALLEST_ROUND, math.ceil(_LEAST_GROWTH * spent))
    return rounds


def default_cap(rule: Rule, delta: float) -> int:
    """Theorem 1's total shots, under the best allocation, for a fifth of the margin."""
    span = np.abs(rule.weights).sum() / (rule.margin / 5)
    return math.ceil(span**2 * max(math.log(1 / delta), 1) / 2)
