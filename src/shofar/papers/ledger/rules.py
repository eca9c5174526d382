"""The rules that turn measurements into verdicts. Every claim goes through one of them."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binom

COUNT_FACTOR = 2
VALUE_TOLERANCE = 0.02
FINDING_SHARE = 0.75
TREND_SHARE = 0.5
SIGNIFICANCE = 0.001
TYPICAL_SEEDS = 0.8

_IN_TREND = (
    f"In trend if the published value lies within the middle {TYPICAL_SEEDS:.0%} of our seeds, "
    "and those all reached their target."
)

RULES = {
    "count": f"Reproduced if our median is within a factor of {COUNT_FACTOR} of the published "
    f"count or ratio. {_IN_TREND}",
    "value": f"Reproduced if our median is within {VALUE_TOLERANCE} of the published value. "
    f"{_IN_TREND} A match that needs a fitted constant is in trend at best.",
    "finding": f"Reproduced if the statement holds in at least {FINDING_SHARE:.0%} of cases "
    f"(seeds, or seeds by datasets). In trend if it holds in at least {TREND_SHARE:.0%}.",
    "coverage": "Reproduced unless simulation shows more failures than the theorem allows "
    f"(one-sided binomial test at {SIGNIFICANCE}), which makes it wrong as printed.",
    "identity": "A mathematical statement, evaluated directly. "
    "Reproduced if it holds, and wrong as printed if there is a counterexample.",
}


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    TREND = "reproduced in trend"
    NOT_REPRODUCED = "not reproduced"
    WRONG = "wrong as printed"


@dataclass(frozen=True)
class Judgement:
    rule: str
    verdict: Verdict
    ours: str


@dataclass(frozen=True)
class Claim:
    """One line of the ledger.

    `source` is its place in the paper, `evidence` a file among a run's outputs, and each of
    `assumptions` a key under `assumptions` in the paper's file in `config/published/`.
    """

    source: str
    statement: str
    published: str
    judgement: Judgement
    evidence: str
    assumptions: tuple[str, ...] = ()


def number(value: float) -> str:
    """A figure for people to read. Infinity stands for a target that was never reached."""
    if np.isinf(value):
        return "not reached"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _against_seeds(rule: str, close: bool, published: float, values: np.ndarray) -> Judgement:
    low, high = values.min(), values.max()
    ours = number(np.median(values))
    if low != high:
        ours += f" ({number(low)} to {number(high)})"
    if close:
        return Judgement(rule, Verdict.REPRODUCED, ours)
    tail = (1 - TYPICAL_SEEDS) / 2
    least, most = np.quantile(values, [tail, 1 - tail], method="nearest")
    inside = least <= published <= most < np.inf
    return Judgement(rule, Verdict.TREND if inside else Verdict.NOT_REPRODUCED, ours)


def judge_count(published: float, values: ArrayLike) -> Judgement:
    values = np.atleast_1d(np.asarray(values, dtype=float))
    close = published / COUNT_FACTOR <= np.median(values) <= published * COUNT_FACTOR
    return _against_seeds("count", bool(close), published, values)


def judge_value(published: float, values: ArrayLike, *, fitted: bool = False) -> Judgement:
    values = np.atleast_1d(np.asarray(values, dtype=float))
    close = bool(abs(np.median(values) - published) <= VALUE_TOLERANCE)
    judgement = _against_seeds("value", close, published, values)
    if fitted and close:
        return Judgement("value", Verdict.TREND, f"{judgement.ours}, with a fitted constant")
    return judgement


def judge_finding(holds: ArrayLike) -> Judgement:
    holds = np.atleast_1d(np.asarray(holds, dtype=bool))
    share = holds.mean()
    if share >= FINDING_SHARE:
        verdict = Verdict.REPRODUCED
    else:
        verdict = Verdict.TREND if share >= TREND_SHARE else Verdict.NOT_REPRODUCED
    return Judgement("finding", verdict, f"holds in {holds.sum()} of {holds.size}")


def judge_coverage(failures: int, trials: int, allowed: float) -> Judgement:
    refuted = binom.sf(failures - 1, trials, allowed) < SIGNIFICANCE
    verdict = Verdict.WRONG if refuted else Verdict.REPRODUCED
    return Judgement("coverage", verdict, f"{failures:,} failures in {trials:,}")


def judge_identity(holds: bool, found: str) -> Judgement:
    return Judgement("identity", Verdict.REPRODUCED if holds else Verdict.WRONG, found)


def finding(source: str, statement: str, holds: ArrayLike, evidence: str, *rests_on: str) -> Claim:
    return Claim(source, statement, "holds", judge_finding(holds), evidence, rests_on)


def identity(
    source: str, statement: str, holds: ArrayLike, found: str, evidence: str, *rests_on: str
) -> Claim:
    judgement = judge_identity(bool(np.all(holds)), found)
    return Claim(source, statement, "holds", judgement, evidence, rests_on)


def count(
    source: str, statement: str, published: float, values: ArrayLike, evidence: str, *rests_on: str
) -> Claim:
    judgement = judge_count(published, values)
    return Claim(source, statement, number(published), judgement, evidence, rests_on)
