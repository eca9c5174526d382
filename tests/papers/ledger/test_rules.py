import math

import pytest

from shofar.papers.ledger.rules import (
    Verdict,
    judge_count,
    judge_coverage,
    judge_finding,
    judge_identity,
    judge_value,
)


@pytest.mark.parametrize(
    ("judgement", "verdict"),
    [
        (judge_count(100, [190, 200, 900]), Verdict.REPRODUCED),
        (judge_count(100, [90, 300, 900]), Verdict.TREND),
        (judge_count(100, [150, 300, 900]), Verdict.NOT_REPRODUCED),
        (judge_count(100, [200, math.inf, math.inf]), Verdict.NOT_REPRODUCED),
        (judge_count(100, [10, 20, math.inf]), Verdict.NOT_REPRODUCED),
        (judge_count(100, [10] * 19 + [1000]), Verdict.NOT_REPRODUCED),
        (judge_value(0.8, [0.7, 0.81, 1]), Verdict.REPRODUCED),
        (judge_value(0.8, [0.7, 0.9, 1]), Verdict.TREND),
        (judge_value(0.8, [0.85, 0.9, 1]), Verdict.NOT_REPRODUCED),
        (judge_value(0.8, 0.8, fitted=True), Verdict.TREND),
        (judge_finding([1, 1, 1, 0]), Verdict.REPRODUCED),
        (judge_finding([1, 1, 0, 0]), Verdict.TREND),
        (judge_finding([1, 0, 0, 0]), Verdict.NOT_REPRODUCED),
        (judge_coverage(115, 10_000, 0.01), Verdict.REPRODUCED),
        (judge_coverage(150, 10_000, 0.01), Verdict.WRONG),
        (judge_identity(False, "a counterexample"), Verdict.WRONG),
    ],
)
def test_verdicts(judgement, verdict):
    assert judgement.verdict == verdict


def test_a_censored_seed_stays_in_the_median():
    assert judge_count(100, [100, 400, math.inf]).ours == "400 (100 to not reached)"
