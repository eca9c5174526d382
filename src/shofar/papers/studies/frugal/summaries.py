"""The study's tables and figure data, from the rows of every seed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shofar.papers.studies.frugal.steps import HEADLINE_CAP, MEAN_ROW, STEPS
from shofar.papers.studies.summary import over_seeds

_DIGITS = 4


def summary_table(runs: pd.DataFrame, headline: Sequence[str]) -> pd.DataFrame:
    """Each dataset's median shots and savings, the default guarantee's first."""
    default, margin = (_by_dataset(_whole_method(runs), name) for name in ("any", "margin"))
    table = pd.DataFrame(
        {
            "baseline_shots": default["baseline"].median(),
            "any_shots": default["shots"].median(),
            "any_saving": default["saving"].median(),
            "any_certified": default["certified"].median(),
            "margin_shots": margin["shots"].median(),
            "margin_saving": margin["saving"].median(),
            "inside_margin": margin["inside_margin"].median(),
        }
    )
    return _with_mean(table, headline, table.columns.drop(["any_certified", "inside_margin"]))


def accuracy_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Mean test accuracy in per cent, and the check that `margin_` is at most the baseline's γ."""
    default, margin = (_by_dataset(_whole_method(runs), name) for name in ("any", "margin"))
    nominal = default["nominal_accuracy"].mean()
    table = {
        "nominal_accuracy_percent": 100 * nominal,
        "any_minus_nominal": 100 * (default["accuracy"].mean() - nominal),
        "margin_minus_nominal": 100 * (margin["accuracy"].mean() - nominal),
        "largest_margin_over_gamma": margin["margin_over_gamma"].max(),
        "most_rounds": default["rounds"].max().combine(margin["rounds"].max(), max),
    }
    return pd.DataFrame(table).round(2).add(0).reset_index()


def caps_table(runs: pd.DataFrame, headline: Sequence[str]) -> pd.DataFrame:
    """The default guarantee's saving and certified share at each cap."""
    rows = runs[(runs["guarantee"] == "any") & (runs["step"] == STEPS[-1])]
    table = rows.pivot_table(["saving", "certified"], "dataset", "cap", "median", sort=False)
    table.columns = [f"{value}_at_{cap}x" for value, cap in table.columns]
    return _with_mean(table, headline, table.filter(like="saving").columns)


def ablation_table(runs: pd.DataFrame, headline: Sequence[str]) -> pd.DataFrame:
    """The saving once each step is added."""
    rows = runs[runs["cap"] == HEADLINE_CAP]
    rows = rows.assign(column=rows["guarantee"] + "_" + rows["step"])
    table = rows.pivot_table("saving", "dataset", "column", "median", sort=False)
    order = [f"any_{step}" for step in STEPS[2:]] + [f"margin_{step}" for step in STEPS]
    return _with_mean(table.reindex(columns=order), headline, order)


def planner_table(plans: pd.DataFrame) -> pd.DataFrame:
    """For each dataset and target: the share of seeds in which each program's plan reached it."""
    table = plans.pivot_table("reached", ["dataset", "target"], "program", "mean", sort=False)
    overall = plans.assign(dataset="all").pivot_table(
        "reached", ["dataset", "target"], "program", "mean", sort=False
    )
    return pd.concat([table, overall]).add_prefix("program_").round(3).reset_index()


def plans_table(plans: pd.DataFrame) -> pd.DataFrame:
    """The median plan for the highest target, and its held-out accuracy over the nominal SVM's."""
    rows = plans[plans["target"] == plans["target"].max()]
    values = ["margin", "total_shots", "relative_accuracy"]
    groups = rows.groupby(["dataset", "target", "program"], sort=False)
    return groups[values].median().round(3).reset_index()


def savings_figure(runs: pd.DataFrame, headline: Sequence[str]) -> pd.DataFrame:
    spread = over_seeds(
        _whole_method(runs).dropna(subset="saving"), ["guarantee", "dataset"], "saving"
    )
    spread["headline"] = spread["dataset"].isin(headline)
    means = spread[spread["headline"]].groupby("guarantee")["median"].agg(_geometric_mean)
    return pd.concat([spread, means.reset_index().assign(dataset=MEAN_ROW, headline=True)])


def curve_figure(curves: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Median shots and mean `measure` at each setting, unless the median model is constant."""
    groups = curves.groupby(["dataset", "classifier", "setting"], sort=False)
    table = groups.agg({"total_shots": "median", measure: "mean"}).reset_index()
    return table[table["total_shots"] > 0]


def _whole_method(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[(runs["step"] == STEPS[-1]) & (runs["cap"] == HEADLINE_CAP)]


def _by_dataset(runs: pd.DataFrame, guarantee: str) -> "pd.api.typing.DataFrameGroupBy":
    return runs[runs["guarantee"] == guarantee].groupby("dataset", sort=False)


def _with_mean(
    table: pd.DataFrame, headline: Sequence[str], columns: Sequence[str]
) -> pd.DataFrame:
    """`table` with the geometric mean of some columns, over the headline datasets that it has."""
    chosen = table.loc[table.index.isin(headline), columns]
    if len(chosen):
        table.loc[MEAN_ROW] = chosen.agg(_geometric_mean)
    return table.map(lambda value: float(f"{value:.{_DIGITS}g}")).reset_index()


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))
