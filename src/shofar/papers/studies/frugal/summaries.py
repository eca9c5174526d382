"""The study's tables and figure data, from the rows of every seed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shofar.papers.studies.summary import over_seeds

# Each step of the ablation adds to those before it, so the last is the whole method.
STEPS = ("allocation", "training", "stopping", "variance")
# `max_shots`, as multiples of the baseline.
CAPS = (1, 10, 100)
HEADLINE_CAP = 10
# The first two groups of datasets each get a row of means, under the group's name.
PAPER, REAL, OTHER = GROUPS = ("paper's datasets", "real data", "other readings")
_DIGITS = 4


def grouped(runs: pd.DataFrame, headline: Sequence[str]) -> pd.DataFrame:
    """`runs` with each dataset's `group`, in the order of the groups."""
    places = np.where(runs["dataset"].isin(headline), 0, np.where(runs["overlap"], 1, 2))
    runs = runs.assign(group=np.take(GROUPS, places)).iloc[places.argsort(kind="stable")]
    first = ["group", "dataset", "seed", "guarantee", "step", "cap"]
    return runs[[*first, *runs.columns.drop([*first, "overlap"])]].reset_index(drop=True)


def summary_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Each dataset's median shots and savings, the default guarantee's first."""
    default, margin = _by_dataset(runs, "any"), _by_dataset(runs, "margin")
    columns = {
        "baseline_shots": default["baseline"].median(),
        "cap": default["cap"].median(),
        "max_shots": default["max_shots"].median(),
        "any_shots": default["shots"].median(),
        "any_saving": default["saving"].median(),
        "any_certified": default["certified"].mean(),
        "margin_shots": margin["shots"].median(),
        "margin_saving": margin["saving"].median(),
        "inside_margin": margin["inside_margin"].mean(),
    }
    return _with_means(columns)


def accuracy_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Mean test accuracy in per cent, and the check that `margin_` is at most the baseline's γ."""
    default, margin = _by_dataset(runs, "any"), _by_dataset(runs, "margin")
    nominal = default["nominal_accuracy"].mean()
    table = {
        "nominal_accuracy_percent": 100 * nominal,
        "any_minus_nominal": 100 * (default["accuracy"].mean() - nominal),
        "margin_minus_nominal": 100 * (margin["accuracy"].mean() - nominal),
        "largest_margin_over_gamma": margin["margin_over_gamma"].max(),
    }
    return pd.DataFrame(table).round(2).add(0).droplevel("group").reset_index()


def caps_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The default guarantee's saving and certified share at each cap."""
    columns = {}
    for cap in CAPS:
        rows = _by_dataset(runs, "any", cap=cap)
        columns[f"saving_at_{cap}x"] = rows["saving"].median()
        columns[f"certified_at_{cap}x"] = rows["certified"].mean()
    return _with_means(columns)


def ablation_table(runs: pd.DataFrame) -> pd.DataFrame:
    """The saving once each step is added."""
    columns = {"cap": _by_dataset(runs, "any")["cap"].median()}
    for step in STEPS[2:]:
        rows = _by_dataset(runs, "any", step)
        columns[f"any_{step}"] = rows["saving"].median()
        columns[f"any_{step}_certified"] = rows["certified"].mean()
    for step in STEPS:
        columns[f"margin_{step}"] = _by_dataset(runs, "margin", step)["saving"].median()
    columns["inside_margin"] = _by_dataset(runs, "margin")["inside_margin"].mean()
    return _with_means(columns)


def planner_table(plans: pd.DataFrame) -> pd.DataFrame:
    """For each dataset and target: the share of seeds in which each program's plan reached it."""
    table = pd.concat(
        rows.pivot_table("reached", ["dataset", "target"], "program", "mean", sort=False)
        for rows in (plans, plans.assign(dataset="all"))
    )
    return table.add_prefix("program_").round(3).reset_index()


def plans_table(plans: pd.DataFrame) -> pd.DataFrame:
    """The median plan for the highest target, and its held-out accuracy over the nominal SVM's."""
    rows = plans[plans["target"] == plans["target"].max()]
    values = ["margin", "total_shots", "relative_accuracy"]
    groups = rows.groupby(["dataset", "target", "program"], sort=False)
    return groups[values].median().round(3).reset_index()


def savings_figure(runs: pd.DataFrame) -> pd.DataFrame:
    """The default guarantee's savings over seeds, with each group's mean after its datasets."""
    rows = _rows(runs, "any").dropna(subset="saving")
    keys = ["group", "dataset"]
    spread = over_seeds(rows, keys, "saving").set_index(keys)
    certified = rows.groupby(keys)["certified"].mean()
    table = _with_means({"median": spread["median"], "certified": certified[spread.index]})
    table = table.join(spread.droplevel("group")[["q25", "q75"]], on="dataset")
    groups = dict(zip(rows["dataset"], rows["group"], strict=True))
    return table.assign(group=[groups.get(name, name) for name in table["dataset"]])


def curve_figure(curves: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Median shots and mean `measure` at each setting, unless the median model is constant."""
    groups = curves.groupby(["dataset", "classifier", "setting"], sort=False)
    table = groups.agg({"total_shots": "median", measure: "mean", "constant": "median"})
    return table[table.pop("constant") < 1].reset_index()


def _rows(
    runs: pd.DataFrame, guarantee: str, step: str = STEPS[-1], cap: int = HEADLINE_CAP
) -> pd.DataFrame:
    return runs[(runs["guarantee"] == guarantee) & (runs["step"] == step) & (runs["cap"] == cap)]


def _by_dataset(
    runs: pd.DataFrame, guarantee: str, step: str = STEPS[-1], cap: int = HEADLINE_CAP
) -> "pd.api.typing.DataFrameGroupBy":
    return _rows(runs, guarantee, step, cap).groupby(["group", "dataset"], sort=False)


def _with_means(columns: dict[str, pd.Series]) -> pd.DataFrame:
    """Each group's datasets, then its means: plain for shares, and geometric for the rest."""
    shares = [name for name in columns if "certified" in name or name == "inside_margin"]
    parts = []
    for group, rows in pd.DataFrame(columns).groupby("group", sort=False):
        parts.append(rows.droplevel("group"))
        if group != OTHER:
            means = np.exp(np.log(rows.drop(columns=shares)).mean())
            parts.append(pd.concat([means, rows[shares].mean()]).to_frame(group).T)
    table = pd.concat(parts).map(lambda value: float(f"{value:.{_DIGITS}g}"))
    return table.rename_axis("dataset").reset_index()
