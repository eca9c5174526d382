"""The claims of "Shot-frugal and Robust quantum kernel classifiers", judged from a run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.ledger.rules import (
    NUMBER_RULES,
    SHOT_FACTOR,
    Claim,
    judge_amount,
    judge_coverage,
    judge_finding,
    judge_identity,
    judge_range,
    judge_share,
    judge_shots,
    number,
    spread,
)
from shofar.papers.studies.classifiers.exhibits import seed_cells, under

COVERAGE = "tables/theorem_coverage.csv"
IDENTITIES = "tables/identities.csv"
CONVEXITY = "seeds/convexity.csv"
CIRCUITS = ("GATES", "SWAP")
# "Far fewer" shots is the least saving that the paper reports, and "marginally more" its inverse.
FAR = 4

_CENTRAL_THEOREMS = {
    "Theorem 2": "N_sg shots keep the error within the γ-margin error",
    "Theorem 3": "Program 47's optimum bounds the objective under shot noise",
}
_TEXTBOOK = "It is a textbook fact."
_UNCOUNTED_PROMISES = {
    "Corollary 2.1": "It is counted once, by its edge case.",
    **dict.fromkeys(
        ("Remark 2", "Corollary 2.2", "Corollary 2.3"), "It is a special case of Theorem 2."
    ),
    "Remark 3": _TEXTBOOK,
    "Theorem 5": "It is counted once, by its counterexample.",
    "Eq. 45": "It is a step in Theorem 3.",
    "Corollary 3.1": "It follows from Theorem 3.",
    "Eq. 104": "It is a step in Theorem 4.",
    "Corollary 4.1": "It is Theorem 4 in another norm.",
}
_UNCOUNTED_IDENTITIES = {
    "Eq. 26": _TEXTBOOK,
    "Eq. 77": _TEXTBOOK,
    "Eq. 79": "The paper quotes it from elsewhere.",
}
# For each table, a row for each (dataset, seed) and a column for each quantity.
Tables = Mapping[str, pd.DataFrame]


def claims(outputs: Path, published: dict[str, Any], reading: str) -> list[Claim]:
    """Only the datasets that the paper has are judged, and its figures only on circles."""
    bounds, perfect, curves, device, training = (
        under(reading, pd.read_csv(outputs / "seeds" / f"{name}.csv"))
        for name in ("bounds", "perfect", "curves", "device", "training")
    )
    cells = seed_cells(bounds, perfect, device)
    tables = {
        name: cells[(cells["table"] == name) & cells["row"].isin(entry["rows"])].pivot(
            index=["row", "seed"], columns="quantity", values="value"
        )
        for name, entry in published["tables"].items()
    }
    # A count that no N of the sweep reached is at least the next step.
    beyond = 2 * curves["shots"].max()
    figures = curves["dataset"] == device["dataset"].iloc[0]
    has_circles = set(device["dataset"]) == {"circles"}
    found: list[Claim] = []
    if has_circles:
        found += _reliability(curves[figures & (curves["points"] == "train")])
    found += _theorems(outputs, published)
    if not tables["table_1"].empty:
        found += [*_summaries_checked(tables, published, beyond), *_exact_classifier(tables)]
    if has_circles:
        found += _device_noise(device, published["device_shots"], beyond)
        found += _training_noise(training, published["training_noise"])
    if not figures.all():
        found.append(_poor_kernel(curves[~figures & (curves["points"] == "train")]))
    return found + [c for name in tables for c in _cells(name, tables[name], published)]


def _shots_to_reach(curves: pd.DataFrame, measure: str, level: float = 1) -> pd.Series:
    """Each seed's least N at which `measure` reaches `level`."""
    return curves["shots"].where(curves[measure] >= level, np.inf).groupby(curves["seed"]).min()


def _ratio(more: pd.Series, fewer: pd.Series, beyond: float) -> pd.Series:
    """A lower bound on the ratio of two counts, either of which may not have been reached."""
    return more.clip(upper=beyond) / fewer


def _same_within_a_step(first: pd.Series, second: pd.Series) -> pd.Series:
    return np.isfinite(first) & (first <= SHOT_FACTOR * second) & (second <= SHOT_FACTOR * first)


def _cells(name: str, table: pd.DataFrame, published: dict[str, Any]) -> Iterator[Claim]:
    entry = published["tables"][name]
    for row, values in entry["rows"].items():
        for (quantity, rule), value in zip(entry["quantities"].items(), values, strict=True):
            if rule and row in table.index:
                yield Claim(
                    f"{name}/{row}/{quantity}",
                    name.replace("table_", "Table "),
                    f"{row}: {quantity}",
                    NUMBER_RULES[rule](value, table.loc[row, quantity]),
                    f"tables/{name}.csv",
                    uncounted=entry.get("uncounted", {}).get(quantity, ""),
                    row=row,
                    mistake=_round_off(table.loc[row]) if quantity == "margin error" else "",
                )


def _round_off(seeds: pd.DataFrame) -> str:
    loose = seeds["margin error at libsvm's tolerance"]
    confirmed = seeds["margin error"].median() == 0 < loose.median()
    return (
        f"It is round-off: libsvm's default tolerance gives {spread(loose)}." if confirmed else ""
    )


def _summaries_checked(tables: Tables, published: dict[str, Any], beyond: float) -> Iterator[Claim]:
    """What the text says of the tables. It is mistaken if the printed tables fail the same rule."""
    printed = {
        name: pd.DataFrame(
            entry["rows"].values(),
            pd.MultiIndex.from_product([entry["rows"], [0]], names=["row", "seed"]),
            list(entry["quantities"]),
        )
        for name, entry in published["tables"].items()
    }
    pairs = _summaries(tables, published, beyond), _summaries(printed, published, np.inf)
    for claim, own in zip(*pairs, strict=True):
        mistake = f"The paper's own table gives {own.judgement.ours}."
        yield claim if own.judgement.holds else replace(claim, mistake=mistake)


def _summaries(tables: Tables, published: dict[str, Any], beyond: float) -> Iterator[Claim]:
    table, evidence = tables["table_1"], "tables/table_1.csv"
    ratio = _ratio(table["N_practical, SWAP"], table["N_practical, GATES"], np.inf).fillna(0)
    statement = "The GATES circuit needs fewer shots than SWAP"
    yield Claim("gates", "Section III.2", statement, judge_finding(ratio > 1), evidence, True)
    about, ratios = published["circuit_ratio"], ratio.groupby("seed").median()
    # "About 4" is no measurement, so a lucky draw need only pass the rule.
    chance = np.mean([judge_amount(about, value).holds for value in ratios])
    judgement = replace(judge_amount(about, ratios), chance=float(chance))
    statement = "SWAP's N_practical over that of GATES (median over datasets)"
    yield Claim("circuit_ratio", "Section IV", statement, judgement, evidence)
    looseness = np.sqrt(
        np.multiply(*(table[f"N_sg, {c}"] / table[f"N_practical, {c}"] for c in CIRCUITS))
    )
    low, high = published["looseness"]
    statement = "N_sg over N_practical (geometric mean over circuits)"
    yield Claim("looseness", "Section IV", statement, judge_range(low, high, looseness), evidence)

    for key, name, points, least in (
        ("saving", "table_2", "training", FAR),
        ("test_saving", "table_5", "test", 8),
    ):
        shots = tables[name]
        savings = (
            _ratio(shots[f"N, program 8, {c}"], shots[f"N, program 47, {c}"], beyond)
            for c in CIRCUITS
        )
        yield Claim(
            key,
            name.replace("table_", "Table "),
            f"Program 47 needs at most 1/{least} of the SVM's shots, on the {points} set",
            judge_finding(np.multiply(*savings) >= least**2),
            f"tables/{name}.csv",
            central=key == "saving",
        )

    table, evidence = tables["table_3"], "tables/table_3.csv"
    shots, support = (
        {program: table[f"{quantity}, program {program}"] for program in (8, 47, 57, 62, 68)}
        for quantity in ("N", "support vectors")
    )
    holds = _ratio(shots[8], shots[57], beyond) >= FAR
    statement = f"Program 57 needs at most 1/{FAR} of the SVM's shots, on the test set"
    yield Claim("estimate", "Section V.2", statement, judge_finding(holds), evidence, True)
    holds = _ratio(shots[47], shots[57], beyond) >= 1 / FAR
    statement = f"Program 57 needs only marginally more N than 47 (at most {FAR} times)"
    yield Claim("marginal", "Section V.2", statement, judge_finding(holds), evidence)
    holds = _ratio(shots[8], shots[47], beyond) * support[8] / support[47] >= 4 / 3
    statement = "Program 47 saves at least 25% of the total shots, support vectors included"
    yield Claim("total", "Table 3", statement, judge_finding(holds), evidence)
    holds = (support[62] < support[47] / 2) & (support[68] < support[57] / 2)
    statement = "The L1 programs have far fewer support vectors (under half)"
    yield Claim("sparsity", "Section V.3", statement, judge_finding(holds), evidence)


def _exact_classifier(tables: Tables) -> Iterator[Claim]:
    table, evidence = tables["table_1"], "tables/table_1.csv"
    statement = "The exact classifier makes no error on its training set"
    judgement = judge_finding(table["training error"] == 0)
    yield Claim("separable", "Section IV", statement, judgement, evidence)
    if "circles" in table.index:
        judgement = judge_finding(table.loc["circles", "γ*"].round(5).between(0.9, 1))
        why = "It cannot fail, since a hard margin is 1."
        yield Claim("margin", "Figure 3", "γ* is 0.9 to 1", judgement, evidence, uncounted=why)


def _reliability(curves: pd.DataFrame) -> Iterator[Claim]:
    nominal, robust = (curves[curves["program"] == program] for program in (8, 47))
    evidence = "figures/figure_1.svg"
    misleading = (nominal["accuracy"] > 0.85) & (nominal["reliability"] < 0.5)
    statement = "Accuracy misleads: it can be above 85% while most labels are unreliable"
    judgement = judge_finding(misleading.groupby(nominal["seed"]).any())
    yield Claim("misleading", "Section III.1", statement, judgement, evidence, central=True)
    row = nominal[nominal["shots"] == 512]
    judgement = judge_finding((row["accuracy"] > 0.85) & (row["reliability"] == 0))
    statement = "At N = 512, mean accuracy is above 85% and no point is reliable"
    yield Claim("at_512", "Figure 1", statement, judgement, evidence)

    evidence = "figures/figure_4.svg"
    judgement = judge_finding(robust.loc[robust["shots"] == 1, "reliability"] == 1)
    why = "It cannot fail, since the optimum is then a constant classifier."
    statement = "One shot makes program 47 reliable"
    yield Claim("one_shot", "Figure 4", statement, judgement, evidence, uncounted=why)
    judgement = judge_finding(robust.groupby("seed")["reliability"].min() < 1)
    statement = "Program 47's reliability dips as its relative accuracy rises"
    yield Claim("dip", "Figure 4", statement, judgement, evidence)


def _poor_kernel(curves: pd.DataFrame) -> Claim:
    mean = curves.pivot_table("agreement", "seed", "program")
    statement = (
        "With a poor kernel too, program 47 reliably gives more of the exact classifier's labels "
        "than the nominal SVM (mean over N)"
    )
    judgement = judge_finding(mean[47] > mean[8])
    return Claim("poor_kernel", "Appendix B", statement, judgement, "seeds/curves.csv")


def _device_noise(rows: pd.DataFrame, published: dict[str, int], beyond: float) -> Iterator[Claim]:
    evidence, curves = "figures/figure_7.svg", dict(list(rows.groupby("classifier")))
    needed = {name: _shots_to_reach(curve, "agreement") for name, curve in curves.items()}
    holds = _ratio(needed["mitigated nominal"], needed["unmitigated robust"], beyond) >= FAR
    statement = f"With device noise, program 57 needs at most 1/{FAR} of the mitigated SVM's shots"
    yield Claim("device", "Appendix G", statement, judge_finding(holds), evidence, central=True)
    robust = rows[rows["classifier"].str.endswith("robust")]
    judgement = judge_finding(robust.groupby("seed")["reliability"].min() == 1)
    statement = "The robust classifiers are fully reliable at every N"
    yield Claim("always_reliable", "Figure 7", statement, judgement, evidence)
    holds = _same_within_a_step(
        *(_shots_to_reach(curves[f"{name} nominal"], "reliability") for name in published)
    )
    statement = "Mitigation leaves the nominal SVM's N for full reliability alone (within a step)"
    yield Claim("mitigated_nominal", "Figure 7", statement, judge_finding(holds), evidence)
    for name, shots in published.items():
        statement = f"N at which the {name} robust classifier reproduces the exact one"
        judgement = judge_shots(shots, needed[f"{name} robust"])
        yield Claim(f"{name}_shots", "Figure 7", statement, judgement, evidence)
    judgement = judge_finding(needed["mitigated robust"] < needed["unmitigated robust"])
    statement = "Mitigation lowers the robust classifier's N"
    yield Claim("mitigation_helps", "Figure 7", statement, judgement, evidence)


def _training_noise(rows: pd.DataFrame, published: dict[int, float]) -> Iterator[Claim]:
    evidence, curves = "figures/figure_8.svg", dict(list(rows.groupby("train_shots")))
    for shots in sorted(published.keys() & curves.keys()):
        accuracy = curves[shots].groupby("seed")["ideal_accuracy"].first()
        statement = f"Exact test accuracy after training on T = {shots}"
        judgement = judge_share(published[shots], accuracy)
        yield Claim(f"trained_on_{shots}", "Figure 8", statement, judgement, evidence)
    every, half = (
        [_shots_to_reach(curves[end(curves)], "reliability", level) for end in (min, max)]
        for level in (1, 0.5)
    )
    lenient, raised = judge_finding(_same_within_a_step(*half)), judge_finding(every[0] > every[1])
    mistake = (
        f"For half the points it {lenient.ours}. For all of them, "
        f"a rise of N with the noise {raised.ours}."
    )
    yield Claim(
        "training_noise",
        "Figure 8",
        "Noise in training leaves the N for full reliability alone (within a step)",
        judge_finding(_same_within_a_step(*every)),
        evidence,
        mistake=mistake if lenient.holds and raised.holds else "",
    )


def _theorems(outputs: Path, published: dict[str, Any]) -> Iterator[Claim]:
    for source, rows in pd.read_csv(outputs / COVERAGE).groupby("source", sort=False):
        yield Claim(
            source,
            source,
            _CENTRAL_THEOREMS.get(source, rows["statement"].iloc[0]),
            judge_coverage(rows["failures"], rows["trials"], rows["allowed"].iloc[0]),
            COVERAGE,
            central=source in _CENTRAL_THEOREMS,
            uncounted=_UNCOUNTED_PROMISES.get(source, ""),
        )
    for row in pd.read_csv(outputs / IDENTITIES).itertuples():
        ours = f"{row.quantity}: {number(row.found)}, against at most {number(row.at_most)}"
        yield Claim(
            f"{row.source}, closed form",
            row.source,
            row.statement,
            judge_identity(row.holds, ours),
            IDENTITIES,
            uncounted=_UNCOUNTED_IDENTITIES.get(row.source, ""),
        )

    fits = pd.read_csv(outputs / CONVEXITY).query("program == 57")
    judgement = judge_amount(published["train_shots"], fits["train_shots"])
    yield Claim("interval", "Section V.2", "T for an interval of 0.1", judgement, CONVEXITY)
    raised = fits["shift_raised"]
    ours = f"It is not convex in {raised.sum()} of {len(raised)} seeds"
    ours += f", and needs δ′₂ = {spread(fits['implied_delta'])}"
    statement = "Program 57 needs no fix of its spectrum at δ′₂ = 0.01"
    yield Claim("convex", "Appendix G", statement, judge_identity(~raised, ours), CONVEXITY)
