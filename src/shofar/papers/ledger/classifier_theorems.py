"""The classifier paper's mathematics: coverage by simulation, and closed forms."""

from pathlib import Path
from typing import Any

import pandas as pd

from shofar.papers.ledger.rules import Claim, count, finding, identity, judge_coverage, number

COVERAGE = "tables/theorem_coverage.csv"
IDENTITIES = "tables/identities.csv"
CONVEXITY = "seeds/convexity.csv"


def claims(outputs: Path, published: dict[str, Any]) -> list[Claim]:
    found = []
    for row in pd.read_csv(outputs / COVERAGE).itertuples():
        judgement = judge_coverage(row.failures, row.trials, row.allowed)
        allowed = f"at most {row.allowed:.0%} fail"
        found.append(
            Claim(row.source, row.statement, allowed, judgement, COVERAGE, ("simulation",))
        )
    for row in pd.read_csv(outputs / IDENTITIES).itertuples():
        ours = f"{row.quantity}: {number(row.found)}, against at most {number(row.at_most)}"
        found.append(identity(row.source, row.statement, row.holds, ours, IDENTITIES))

    fits = pd.read_csv(outputs / CONVEXITY).query("program == 57")
    statement = "T for a confidence interval of 0.1"
    train_shots = published["train_shots"]
    found.append(count("Section V.2", statement, train_shots, fits["train_shots"], CONVEXITY))
    statement = "δ′₂ = 0.01 keeps program 57 convex at every N"
    found.append(finding("Appendix G", statement, ~fits["shift_raised"], CONVEXITY, "estimates"))
    return found
