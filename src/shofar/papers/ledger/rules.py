"""The rules that turn measurements into verdicts and causes. Every claim goes through one."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binom

SHOT_FACTOR = 2
AMOUNT_TOLERANCE = 0.2
SHARE_TOLERANCE = 0.01
FINDING_SHARE = 0.75
SIGNIFICANCE = 0.001
LUCKY_SHARE = 0.1
_ROUND_OFF = 1e-9

RULES = {
    "shots": f"Our median is within a factor of {SHOT_FACTOR} of the published count, which is one "
    "step of the paper's grid. A median that never reached its target fails.",
    "amount": f"Our median is within {AMOUNT_TOLERANCE:.0%} of a published number of support "
    'vectors, or of a figure given as "about".',
    "share": f"Our median is within {SHARE_TOLERANCE} of a published accuracy or error.",
    "range": "Our median lies inside the published range, for each dataset.",
    "finding": f"The statement holds in at least {FINDING_SHARE:.0%} of the seeds, for each "
    "dataset. A count that never reached its target is equal to no other, and smaller than none.",
    "coverage": "For no dataset and circuit does simulation show more failures than the theorem "
    f"allows (one-sided binomial tests, at {SIGNIFICANCE} in all). More make it wrong as printed.",
    "identity": "The statement is evaluated directly. A counterexample makes it wrong as printed.",
}


class Verdict(StrEnum):
    """All but the first are failures. `IN_PART` holds for some datasets and not for others."""

    REPRODUCED = "reproduced"
    IN_PART = "holds in part"
    NOT_REPRODUCED = "not reproduced"
    WRONG = "wrong as printed"


class Cause(StrEnum):
    """Why a claim fails. It gets the first whose test it passes."""

    ERROR = "the paper's error"
    LUCK = "one draw's luck"
    SETTING = "an unknown setting"
    UNEXPLAINED = "unexplained"


CAUSES = {
    Cause.ERROR: "There is a counterexample, or the paper's own tables fail the same rule, or a "
    "measurement confirms the mistake that the ledger names.",
    Cause.LUCK: f"At least {LUCKY_SHARE:.0%} of our single seeds pass the rule or lie beyond the "
    "published number, and that number is within their range. A seed that never reached its "
    "target counts for neither.",
    Cause.SETTING: "Under another reading of one setting it reproduces, or passes the test of "
    "luck. That shows that the setting could be the cause, and not that it was.",
    Cause.UNEXPLAINED: "None of these.",
}


@dataclass(frozen=True)
class Judgement:
    """`chance` is that of one draw being as favourable as the paper's, or 0 if luck has no part.

    `holds_for` names the datasets that pass, if only some do.
    """

    rule: str
    verdict: Verdict
    published: str
    ours: str
    chance: float = 0.0
    holds_for: str = ""

    @property
    def holds(self) -> bool:
        return self.verdict == Verdict.REPRODUCED

    @property
    def lucky(self) -> bool:
        return self.chance >= LUCKY_SHARE - _ROUND_OFF


@dataclass(frozen=True)
class Claim:
    """One line of the ledger.

    Attributes
    ----------
    key : its name in the report's templates, and under every reading.
    source : its place in the paper.
    evidence : a file among a run's outputs.
    central : whether the paper's abstract or its list of contributions rests on it.
    uncounted : why it is left out of every count, if it is.
    row : its dataset, if it is a cell of a table.
    mistake : the paper's error that makes it fail, if a measurement has confirmed one.
    """

    key: str
    source: str
    statement: str
    judgement: Judgement
    evidence: str
    central: bool = False
    uncounted: str = ""
    row: str = ""
    mistake: str = ""


def number(value: float) -> str:
    """A figure for people to read. Infinity stands for a target that was never reached."""
    if np.isinf(value):
        return "not reached"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def spread(values: ArrayLike) -> str:
    """The median, with the range if there is one."""
    seeds = np.asarray(values, dtype=float)
    middle, low, high = map(number, (float(np.median(seeds)), seeds.min(), seeds.max()))
    return middle if low == high else f"{middle} ({low} to {high})"


def judge_shots(published: float, values: ArrayLike) -> Judgement:
    return _judge_number(
        "shots", published, values, published / SHOT_FACTOR, published * SHOT_FACTOR
    )


def judge_amount(published: float, values: ArrayLike) -> Judgement:
    room = AMOUNT_TOLERANCE * abs(published)
    return _judge_number("amount", published, values, published - room, published + room)


def judge_share(published: float, values: ArrayLike) -> Judgement:
    room = SHARE_TOLERANCE
    return _judge_number("share", published, values, published - room, published + room)


NUMBER_RULES: dict[str, Callable[[float, ArrayLike], Judgement]] = {
    "shots": judge_shots,
    "amount": judge_amount,
    "share": judge_share,
}


def _judge_number(
    rule: str, published: float, values: ArrayLike, low: float, high: float
) -> Judgement:
    seeds = np.atleast_1d(np.asarray(values, dtype=float))
    low, high = low - _ROUND_OFF, high + _ROUND_OFF
    reached = seeds[np.isfinite(seeds)]
    spanned = (reached <= published).any() and (reached >= published).any()
    tail = reached <= high if np.median(seeds) > published else reached >= low
    chance = tail.sum() / len(seeds) if spanned else 0.0
    verdict = Verdict.REPRODUCED if low <= np.median(seeds) <= high else Verdict.NOT_REPRODUCED
    return Judgement(rule, verdict, number(published), spread(seeds), chance)


def judge_range(low: float, high: float, values: pd.Series) -> Judgement:
    """The first level of the index of `values` is the dataset."""
    medians = values.groupby(level=0, sort=False).median()
    chance = values.between(low, high).groupby(level=0).mean().prod()
    ours = ", ".join(f"{name} {number(median)}" for name, median in medians.items())
    return _by_dataset("range", medians.between(low, high), f"{low:g} to {high:g}", ours, chance)


def judge_finding(holds: pd.Series) -> Judgement:
    """`holds` has an entry for each seed. With an index of two levels, the first is the dataset."""
    several = holds.index.nlevels > 1
    groups = holds.groupby(level=0, sort=False) if several else holds.groupby(lambda _: "")
    shares, seeds = groups.mean(), groups.size().max()
    if several:
        counts = ", ".join(f"{name} {count}" for name, count in groups.sum().items())
        ours = f"seeds that agree, of {seeds}: {counts}"
    else:
        ours = f"holds in {holds.sum()} of {seeds} seeds"
    return _by_dataset("finding", shares >= FINDING_SHARE, "", ours, shares.prod())


def judge_coverage(failures: ArrayLike, trials: ArrayLike, allowed: float) -> Judgement:
    """`failures` and `trials` have an entry for each dataset and circuit."""
    failed, tried = np.atleast_1d(failures), np.atleast_1d(trials)
    refuted = binom.sf(failed - 1, tried, allowed).min() < SIGNIFICANCE / len(failed)
    worst = np.max(failed / tried)
    ours = f"{failed.sum():,} failures in {tried.sum():,} trials"
    if worst and len(failed) > 1:
        ours += f", {100 * worst:.2g}% in the worst case"
    verdict = Verdict.WRONG if refuted else Verdict.REPRODUCED
    return Judgement("coverage", verdict, f"at most {allowed:.0%} fail", ours)


def judge_identity(holds: ArrayLike, found: str) -> Judgement:
    return Judgement("identity", Verdict.REPRODUCED if np.all(holds) else Verdict.WRONG, "", found)


def _by_dataset(
    rule: str, passes: pd.Series, published: str, ours: str, chance: float
) -> Judgement:
    if passes.all() or not passes.any():
        verdict = Verdict.REPRODUCED if passes.all() else Verdict.NOT_REPRODUCED
        return Judgement(rule, verdict, published, ours, chance)
    holds_for = ", ".join(passes.index[passes])
    return Judgement(rule, Verdict.IN_PART, published, ours, chance, holds_for)
