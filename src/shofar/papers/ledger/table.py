"""The ledger: every claim of every paper, as one table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from shofar.papers.ledger import (
    adiabatic,
    classifier_figures,
    classifier_tables,
    classifier_theorems,
)

# Keys are the names of the papers' files in config/published/.
JUDGES = {
    "classifiers": (classifier_tables, classifier_figures, classifier_theorems),
    "adiabatic": (adiabatic,),
}


def ledger(outputs: Path, published: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "paper": paper,
            "source": claim.source,
            "statement": claim.statement,
            "published": claim.published,
            "ours": claim.judgement.ours,
            "verdict": claim.judgement.verdict,
            "rule": claim.judgement.rule,
            "evidence": claim.evidence,
            "assumptions": " ".join(claim.assumptions),
        }
        for paper, judges in JUDGES.items()
        for judge in judges
        for claim in judge.claims(outputs, published[paper])
    )
