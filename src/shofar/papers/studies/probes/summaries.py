"""The study's tables, from the rows of all its stages and seeds.

A case is a dataset under one embedding. Shots are averaged geometrically, over seeds and then over
cases. Accuracies are plain means, in points above the exact nominal SVM's.
"""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from shofar.papers.studies.probes import names

_CASE = ["dataset", "embedding"]
_ENTRY_SHOTS = 1000
_GAPS = (1, 2, 3)
# Each row of the summary: what is compared, with what, and the project's target for the ratio.
_COMPARISONS = {
    "real": ("Certified label, real data", "FrugalSVC", "≥ 10"),
    "matched": ("The same, both capped at 97% certified", "FrugalSVC", "≥ 10"),
    "alike": ("The same as the first, where about as accurate", "FrugalSVC", "≥ 10"),
    "paper": ("Certified label, the paper's datasets", "the paper's best", "≥ 6"),
    "least": ("The same, on the dataset that saves least", "the paper's best", "≥ 2"),
    "one_round": ("One round, to come within 1 point", names.PROGRAMS, "≥ 20"),
    "one_round_each": ("One round, at equal accuracy in each case", names.PROGRAMS, "≥ 20"),
    "matrix": ("Training, to come within 1 point", "1,000 shots an entry", "≥ 100"),
    "training": ("Training, to come within 1 point", "the best matrix or Nyström", "≥ 10"),
    "rounds": ("Certified label, real data", "itself in 4 rounds", "≤ 1.5"),
}


def summary_table(runs: pd.DataFrame, train_rows: int) -> pd.DataFrame:
    """A row for each comparison. `saving` is `rival_shots` over `shots`."""
    real, paper = datasets_table(runs), paper_table(runs)
    means, least = real.iloc[-1], paper.iloc[:-1].sort_values("saving").iloc[0]
    within = equal_accuracy_table(runs).query("points_below == 1").set_index("stage")
    own, shots = ["certified", "points"], ["shots", "rival_shots"]
    of_paper = ["shots", "paper_shots", *own]
    worst = real.iloc[:-1].groupby("dataset")["points"].mean().min()
    alike = real.iloc[:-1].query("points >= frugal_points - 1")
    full_matrix = _ENTRY_SHOTS * math.comb(train_rows + 1, 2)
    rows = {
        "real": [*means[["shots", "frugal_shots", *own]], worst],
        "matched": _versus(_real(runs), names.PROBES, names.FRUGAL, "matched_shots"),
        "alike": [_geometric_mean(alike[name].dropna()) for name in ("shots", "frugal_shots")],
        "paper": [*paper.iloc[-1][of_paper], paper["points"].min()],
        "least": least[of_paper],
        "one_round": within.loc[names.ONE_ROUND, shots],
        "one_round_each": _one_round_by_case(runs),
        "matrix": [within.loc[names.TRAINING, "shots"], full_matrix],
        "training": within.loc[names.TRAINING, shots],
        "rounds": _versus(_real(runs), names.PROBES, names.FEW_ROUNDS),
    }
    table = pd.DataFrame(
        [[key, *words, *rows[key]] for key, words in _COMPARISONS.items()],
        columns=["key", "cost", "beside", "target", *shots, *own, "worst_points"],
    )
    table.insert(4, "saving", table["rival_shots"] / table["shots"])
    return table


def datasets_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each real case, and their mean. Shots are those of the `seeds` that compare."""
    real = _real(runs)
    ours, frugal = (real[real["method"] == name] for name in (names.PROBES, names.FRUGAL))
    shots = _paired(real, names.PROBES, names.FRUGAL, "shots")
    table = pd.DataFrame(
        {
            "seeds": shots["seeds"],
            "shots": shots[names.PROBES],
            "frugal_shots": shots[names.FRUGAL],
            "saving": shots[names.FRUGAL] / shots[names.PROBES],
            "certified": _by_case(ours, "certified"),
            "frugal_certified": _by_case(frugal, "certified"),
            "nominal_accuracy": _by_case(ours, "nominal_accuracy"),
            "points": _by_case(ours, "points"),
            "frugal_points": _by_case(frugal, "points"),
            "probes": _by_case(ours, "probes"),
            "max_shots": _by_case(ours, "max_shots", _geometric_mean),
            "overconfidence": _by_case(ours, "overconfidence"),
        }
    )
    return _with_mean(table.fillna({"seeds": 0}))


def paper_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each of the paper's datasets, and their mean."""
    paper = _paper(runs)
    ours, frugal, high = (
        paper[paper["method"] == name] for name in (names.PROBES, names.FRUGAL, names.HIGH_CAP)
    )
    best, shots = (_by_case(ours, name, _geometric_mean) for name in ("paper_shots", "shots"))
    table = pd.DataFrame(
        {
            "paper_shots": best,
            "shots": shots,
            "saving": best / shots,
            "max_shots": _by_case(ours, "max_shots", _geometric_mean),
            "certified": _by_case(ours, "certified"),
            "points": _by_case(ours, "points"),
            "probes": _by_case(ours, "probes"),
            "high_cap_saving": best / _by_case(high, "shots", _geometric_mean),
            "high_cap_certified": _by_case(high, "certified"),
            "frugal_saving": best / _by_case(frugal, "shots", _geometric_mean),
        }
    )
    return _with_mean(table)


def ablation_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Each variant's certified shots, as a multiple of the whole method's."""
    rows = []
    for data, group in ((names.REAL, _real(runs)), (names.PAPER, _paper(runs))):
        for method in (names.FRUGAL, *names.ABLATION, names.PROBES, names.FEW_ROUNDS):
            shots, whole = _versus(group, method, names.PROBES)
            means = group[group["method"] == method][["points", "certified", "probes"]].mean()
            rows.append({"data": data, "method": method, "relative_shots": shots / whole, **means})
    return pd.DataFrame(rows)


def curves_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Mean accuracy at each budget, of one round and of training."""
    curves = _stage(runs, names.ONE_ROUND, names.TRAINING)
    groups = curves.groupby(["stage", "method", "shots"], sort=False)
    table = groups.agg(points=("points", "mean"), circuits_a_row=("circuits_a_row", "max"))
    return table.reset_index().astype({"shots": int})


def equal_accuracy_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The shots at which mean accuracy comes within some points of the nominal SVM's."""
    curves, rows = dict(iter(curves_table(runs).groupby(["stage", "method"]))), []
    rivals = {names.ONE_ROUND: [names.PROGRAMS], names.TRAINING: [names.MATRIX, names.NYSTROM]}
    for stage, methods in rivals.items():
        for gap in _GAPS:
            ours, *theirs = (_reach(curves[stage, m], -gap) for m in (names.PROBES, *methods))
            rival = np.fmin.reduce(theirs)
            row = {"stage": stage, "points_below": gap, "shots": ours, "rival_shots": rival}
            rows.append(row | {"saving": rival / ours})
    return pd.DataFrame(rows)


def wide_table(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each wide case, and their mean."""
    columns = ["qubits", "classes", "nominal_accuracy", "points", "shots", "certified"]
    return _with_mean(_stage(runs, names.WIDE).groupby(_CASE, sort=False)[columns].mean())


def headline_figure(runs: pd.DataFrame) -> pd.DataFrame:
    """The curves, and each real case's certified shots."""
    cases = datasets_table(runs)[[*_CASE, "shots", "frugal_shots"]].assign(stage=names.CERTIFIED)
    curves = curves_table(runs).drop(columns="circuits_a_row")
    return pd.concat([cases, curves[curves["method"] != names.UNPOOLED]], ignore_index=True)


def _stage(runs: pd.DataFrame, *stages: str) -> pd.DataFrame:
    own = runs[runs["stage"].isin(stages)]
    return own.assign(points=100 * (own["accuracy"] - own["nominal_accuracy"]))


def _real(runs: pd.DataFrame) -> pd.DataFrame:
    return _stage(runs[runs["data"] == names.REAL], names.CERTIFIED)


def _paper(runs: pd.DataFrame) -> pd.DataFrame:
    """The seeds at which one of the paper's programs has a margin."""
    return _stage(runs[runs["paper_shots"].notna()], names.CERTIFIED)


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values.clip(lower=1e-9)).mean()))


def _by_case(runs: pd.DataFrame, column: str, mean: Callable | str = "mean") -> pd.Series:
    return runs.groupby(_CASE, sort=False)[column].agg(mean)


def _paired(runs: pd.DataFrame, first: str, second: str, column: str) -> pd.DataFrame:
    """Each case's shots of two methods, over the seeds at which neither model is constant.

    A constant model costs next to nothing, so its ratio would swamp the mean.
    """
    varying = runs[~runs["constant"].astype(bool)]
    logs = np.log(varying.pivot(index=[*_CASE, "seed"], columns="method", values=column).clip(1))
    groups = logs.reindex(columns=list(dict.fromkeys([first, second]))).dropna().groupby(_CASE)
    return np.exp(groups.mean()).assign(seeds=groups.size())


def _versus(
    runs: pd.DataFrame, first: str, second: str, column: str = "shots"
) -> tuple[float, float]:
    shots = _paired(runs, first, second, column)
    return _geometric_mean(shots[first]), _geometric_mean(shots[second])


def _with_mean(table: pd.DataFrame) -> pd.DataFrame:
    mean = {
        name: _geometric_mean(column) if name.endswith(("shots", "saving")) else column.mean()
        for name, column in table.items()
    }
    last = pd.DataFrame([{"dataset": names.MEAN, "embedding": "all"} | mean])
    return pd.concat([table.reset_index(), last], ignore_index=True)


def _reach(curve: pd.DataFrame, points: float) -> float:
    """The shots at which a curve first has those points, on a log scale; NaN if it never does."""
    reached = np.flatnonzero(curve["points"] >= points)
    if not reached.size:
        return math.nan
    around = curve.iloc[max(reached[0] - 1, 0) : reached[0] + 1]
    return float(np.exp(np.interp(points, around["points"], np.log(around["shots"]))))


def _one_round_by_case(runs: pd.DataFrame) -> tuple[float, float]:
    """Both sides' shots to come within a point of the best that both attain, case by case.

    A case is left out if the programs are there at the least budget, by naming the larger class.
    """
    means = _stage(runs, names.ONE_ROUND).groupby([*_CASE, "method", "shots"])["points"].mean()
    shots = []
    for _, case in means.reset_index().groupby(_CASE):
        ours, theirs = (case[case["method"] == name] for name in (names.PROBES, names.PROGRAMS))
        level = min(ours["points"].max(), theirs["points"].max()) - 1
        if theirs["points"].iloc[0] < level:
            shots.append((_reach(ours, level), _reach(theirs, level)))
    table = pd.DataFrame(shots, columns=["ours", "theirs"], dtype=float)
    return _geometric_mean(table["ours"]), _geometric_mean(table["theirs"])
