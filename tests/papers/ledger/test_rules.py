from math import inf

import pandas as pd
import pytest

from shofar.papers.ledger.rules import (
    Cause,
    Claim,
    Verdict,
    judge_amount,
    judge_coverage,
    judge_finding,
    judge_identity,
    judge_range,
    judge_share,
    judge_shots,
)
from shofar.papers.ledger.table import cause_of


def by_dataset(**seeds):
    return pd.concat({name: pd.Series(values) for name, values in seeds.items()})


@pytest.mark.parametrize(
    ("judgement", "verdict"),
    [
        (judge_shots(100, [190, 200, 900]), Verdict.REPRODUCED),
        (judge_shots(100, [90, 300, 900]), Verdict.NOT_REPRODUCED),
        (judge_shots(512, [8, 16, 24, 131072]), Verdict.NOT_REPRODUCED),
        (judge_shots(100, [100, inf, inf]), Verdict.NOT_REPRODUCED),
        (judge_amount(20, [15, 16, 30]), Verdict.REPRODUCED),
        (judge_amount(20, [8, 11, 13]), Verdict.NOT_REPRODUCED),
        (judge_amount(-4, -4.1), Verdict.REPRODUCED),
        (judge_share(0.8, [0.7, 0.81, 1]), Verdict.REPRODUCED),
        (judge_share(1, [0.98]), Verdict.NOT_REPRODUCED),
        (judge_range(3, 5, by_dataset(a=[2.46])), Verdict.NOT_REPRODUCED),
        (judge_range(3, 5, by_dataset(a=[2, 3, 9], b=[5])), Verdict.REPRODUCED),
        (judge_range(3, 5, by_dataset(a=[2], b=[4], c=[8])), Verdict.IN_PART),
        (judge_finding(pd.Series([True, True, True, False])), Verdict.REPRODUCED),
        (judge_finding(pd.Series([True, True, False])), Verdict.NOT_REPRODUCED),
        (judge_finding(by_dataset(a=[True] * 4, b=[True, False] * 2)), Verdict.IN_PART),
        (judge_coverage(115, 10_000, 0.01), Verdict.REPRODUCED),
        # Pooled, these would pass.
        (judge_coverage([150, 0], [10_000, 10_000], 0.01), Verdict.WRONG),
        (judge_identity([True, False], "a counterexample"), Verdict.WRONG),
    ],
)
def test_verdicts(judgement, verdict):
    assert judgement.verdict == verdict


def test_a_censored_seed_stays_in_the_median():
    assert judge_shots(100, [100, 400, inf]).ours == "400 (100 to not reached)"


def test_a_claim_that_holds_in_part_names_its_datasets():
    assert judge_finding(by_dataset(a=[True], b=[False], c=[True])).holds_for == "a, c"


def claim(seeds, **options):
    return Claim("key", "Table 1", "N", judge_shots(1000, seeds), "table.csv", **options)


FAR, LUCKY, NEAR = [10] * 10, [10] * 9 + [4000], [1000] * 10


@pytest.mark.parametrize(
    ("main", "readings", "cause", "reading"),
    [
        (claim(NEAR, mistake="A slip."), {}, "", ""),
        (claim(LUCKY, mistake="A slip."), {"a": NEAR}, Cause.ERROR, ""),
        (claim(LUCKY), {"a": NEAR}, Cause.LUCK, ""),
        (claim(FAR), {"a": LUCKY, "b": NEAR}, Cause.SETTING, "b"),
        (claim(FAR), {"a": FAR, "b": LUCKY}, Cause.SETTING, "b"),
        (claim(FAR), {"a": FAR}, Cause.UNEXPLAINED, ""),
        (claim([10] * 19 + [4000]), {}, Cause.UNEXPLAINED, ""),
        (claim([10] * 6 + [inf] * 4), {}, Cause.UNEXPLAINED, ""),
        (claim([10] * 6 + [600] * 4), {}, Cause.UNEXPLAINED, ""),
    ],
)
def test_a_failure_gets_the_first_cause_whose_test_it_passes(main, readings, cause, reading):
    others = {name: {"key": claim(seeds)} for name, seeds in readings.items()}
    assert cause_of(main, others)[::2] == (cause, reading)
