"""What the classifier paper finds in its figures, judged seed by seed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.ledger.rules import Claim, count, finding, judge_value, number

READING = ("circles", "hard_margin", "dual_solution")


def claims(outputs: Path, published: dict[str, Any]) -> list[Claim]:
    curves, device, training = (
        pd.read_csv(outputs / "seeds" / f"{name}.csv") for name in ("curves", "device", "training")
    )
    if set(curves["dataset"]) != {"circles"}:
        return []
    return [
        *_unreliable(curves[(curves["points"] == "train") & (curves["program"] == 8)]),
        *_robust(curves),
        *(claim for _, rows in device.groupby("channel") for claim in _device_noise(rows)),
        *_training_noise(training, published["training_noise"]),
    ]


def _shots_to_reach(curves: pd.DataFrame, measure: str, level: float = 1) -> pd.Series:
    """Each seed's least N at which `measure` reaches `level`."""
    return curves["shots"].where(curves[measure] >= level, np.inf).groupby(curves["seed"]).min()


def _same_within_a_step(first: pd.Series, second: pd.Series) -> pd.Series:
    return (first <= 2 * second) & (second <= 2 * first)


def _unreliable(nominal: pd.DataFrame) -> Iterator[Claim]:
    at_512, evidence = nominal[nominal["shots"] == 512], ("figures/figure_1.svg", *READING)
    statement = "At N = 512, mean accuracy is above 85%"
    yield finding("Figure 1", statement, at_512["accuracy"] > 0.85, *evidence)
    statement = "At N = 512, no point is reliable"
    yield finding("Figure 1", statement, at_512["reliability"] == 0, *evidence)
    misleading = (nominal["accuracy"] > 0.85) & (nominal["reliability"] < 0.5)
    statement = "Accuracy misleads: at some N it is above 85% while most points are unreliable"
    yield finding("Figure 1", statement, misleading.groupby(nominal["seed"]).any(), *evidence)


def _robust(curves: pd.DataFrame) -> Iterator[Claim]:
    for figure, points, program in ((4, "train", 47), (5, "test", 47), (5, "test", 57)):
        source, evidence = f"Figure {figure}", (f"figures/figure_{figure}.svg", *READING)
        nominal, robust = (
            curves[(curves["points"] == points) & (curves["program"] == number)]
            for number in (8, program)
        )
        sooner = _shots_to_reach(nominal, "reliability") / _shots_to_reach(robust, "agreement")
        statement = (
            f"Program {program} is accurate and reliable much sooner than the nominal SVM "
            "(read as a quarter of its N)"
        )
        yield finding(source, statement, sooner >= 4, *evidence)
        if figure == 4:
            single = robust[robust["shots"] == 1]
            statement = "One shot makes program 47 reliable, as a fixed and inaccurate classifier"
            holds = (single["reliability"] == 1) & (single["relative_accuracy"] < 1)
            yield finding(source, statement, holds, *evidence)
            statement = "Program 47's reliability dips as its relative accuracy rises"
            holds = robust.groupby("seed")["reliability"].min() < 1
            yield finding(source, statement, holds, *evidence)


def _device_noise(rows: pd.DataFrame) -> Iterator[Claim]:
    source = f"Figure 7, {rows['channel'].iloc[0]}"
    evidence = ("figures/figure_7.svg", *READING, "channel")
    curve = dict(list(rows.groupby("classifier")))
    mean = rows.pivot_table("reliability", "seed", "classifier")
    holds = mean.filter(like="robust").min(axis=1) > mean["mitigated nominal"]
    statement = "Over the sweep, both robust classifiers are more reliable than the nominal one"
    yield finding(source, statement, holds, *evidence)
    robust = rows[rows["classifier"].str.endswith("robust")]
    holds = robust.groupby(["classifier", "seed"])["reliability"].min() == 1
    yield finding(source, "The robust classifiers are fully reliable at every N", holds, *evidence)
    holds = _same_within_a_step(
        *(_shots_to_reach(curve[f"{kind}mitigated nominal"], "reliability") for kind in ("", "un"))
    )
    statement = "Mitigation leaves the nominal classifier's reliability alone (N within 2 times)"
    yield finding(source, statement, holds, *evidence)
    needed = {}
    for name, published in (("mitigated", 2**8), ("unmitigated", 2**10)):
        needed[name] = _shots_to_reach(curve[f"{name} robust"], "agreement")
        statement = f"N at which the {name} robust classifier reproduces the exact one"
        yield count(source, statement, published, needed[name], *evidence)
    holds = needed["mitigated"] < needed["unmitigated"]
    yield finding(source, "Mitigation lowers the robust classifier's N", holds, *evidence)


def _training_noise(rows: pd.DataFrame, published: dict[int, float]) -> Iterator[Claim]:
    evidence, curves = "figures/figure_8.svg", dict(list(rows.groupby("train_shots")))
    for train_shots in sorted(published.keys() & curves.keys()):
        statement = f"Exact test accuracy after training on T = {train_shots}"
        accuracy, ours = published[train_shots], curves[train_shots].groupby("seed").first()
        judgement = judge_value(accuracy, ours["ideal_accuracy"])
        yield Claim("Figure 8", statement, number(accuracy), judgement, evidence, READING)
    for level in (0.5, 1):
        holds = _same_within_a_step(
            *(_shots_to_reach(curves[end(curves)], "reliability", level) for end in (min, max))
        )
        statement = (
            f"Noise in training leaves the N for a reliability of {level} alone "
            "(within 2 times, from the least T to the most)"
        )
        yield finding("Figure 8", statement, holds, evidence, *READING)
    if 400 in curves:
        statement = "N for full reliability after training on T = 400"
        needed = _shots_to_reach(curves[400], "reliability")
        yield count("Figure 8", statement, 2**14, needed, evidence, *READING)
