"""The ledger of both papers, with a cause for each failure, and how it moves with the reading."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from shofar.papers.ledger import adiabatic, classifiers
from shofar.papers.ledger.rules import Cause, Claim, Verdict
from shofar.papers.studies.store import MAIN

_CHANGE_COLUMNS = ["reading", "effect", "source", "statement", "published", "main", "ours"]


def ledger_tables(
    outputs: Path, published: Mapping[str, dict[str, Any]], readings: Mapping[str, dict[str, Any]]
) -> dict[str, pd.DataFrame]:
    """`published` holds the files of config/published/ by name, and `readings` is the config's."""
    main, *others = (
        {claim.key: claim for claim in classifiers.claims(outputs, published["classifiers"], name)}
        for name in (MAIN, *readings)
    )
    judged = dict(zip(readings, others, strict=True))
    fitted_last = sorted(readings, key=lambda name: readings[name]["source"] == "fitted")
    single = {name: judged[name] for name in fitted_last if not readings[name].get("baseline")}
    rows = [_row("classifiers", claim, single) for claim in main.values()]
    rows += [_row("adiabatic", c, {}) for c in adiabatic.claims(outputs, published["adiabatic"])]
    changes = _changes(main, judged)
    summary = [
        {
            "reading": name,
            "source": readings[name]["source"] if name in readings else "",
            "claims": sum(not claim.uncounted for claim in claims.values()),
            "failing": sum(not (c.uncounted or c.judgement.holds) for c in claims.values()),
            **{
                effect: int(((changes["reading"] == name) & (changes["effect"] == effect)).sum())
                for effect in ("settles", "breaks")
            },
        }
        for name, claims in ({MAIN: main} | judged).items()
    ]
    return {
        "ledger": pd.DataFrame(rows),
        "sensitivity": pd.DataFrame(summary),
        "sensitivity_claims": changes,
    }


def cause_of(claim: Claim, readings: Mapping[str, Mapping[str, Claim]]) -> tuple[str, str, str]:
    """A failure's cause, its test's outcome, and the first of `readings` that explains it."""
    judgement = claim.judgement
    if judgement.holds:
        return "", "", ""
    if claim.mistake or judgement.verdict == Verdict.WRONG:
        return Cause.ERROR, claim.mistake, ""
    if judgement.lucky:
        return Cause.LUCK, f"One draw has a chance of {judgement.chance:.0%}.", ""
    others = {name: claims[claim.key].judgement for name, claims in readings.items()}
    for name, other in others.items():
        if other.holds:
            return Cause.SETTING, f"It holds under {name}.", name
    for name, other in others.items():
        if other.lucky:
            return (
                Cause.SETTING,
                f"Under {name}, one draw has a chance of {other.chance:.0%}.",
                name,
            )
    return Cause.UNEXPLAINED, "", ""


def _row(paper: str, claim: Claim, readings: Mapping[str, Mapping[str, Claim]]) -> dict[str, Any]:
    cause, test, reading = cause_of(claim, readings)
    return {
        "paper": paper,
        "key": claim.key,
        "source": claim.source,
        "row": claim.row,
        "statement": claim.statement,
        "published": claim.judgement.published,
        "ours": claim.judgement.ours,
        "verdict": claim.judgement.verdict,
        "holds_for": claim.judgement.holds_for,
        "cause": cause,
        "test": test,
        "reading": reading,
        "rule": claim.judgement.rule,
        "role": "uncounted" if claim.uncounted else "central" if claim.central else "supporting",
        "uncounted": claim.uncounted,
        "evidence": claim.evidence,
    }


def _changes(main: Mapping[str, Claim], judged: Mapping[str, Mapping[str, Claim]]) -> pd.DataFrame:
    """The counted claims that pass under one reading and fail under the other."""
    rows = [
        (
            *(name, "settles" if other.holds else "breaks", claim.source, claim.statement),
            *(other.published, claim.judgement.ours, other.ours),
        )
        for name, claims in judged.items()
        for key, claim in main.items()
        for other in [claims[key].judgement]
        if not claim.uncounted and other.holds != claim.judgement.holds
    ]
    return pd.DataFrame(rows, columns=_CHANGE_COLUMNS)
