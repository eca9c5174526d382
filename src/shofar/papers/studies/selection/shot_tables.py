"""The table and the figures' data of the study of shots against k."""

import pandas as pd

from shofar.papers.studies.summary import over_seeds


def shot_tables(seeds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    seeds = seeds.assign(accuracy=100 * seeds["accuracy"])
    groups = seeds.groupby(["dataset", "classifier", "k", "method"], sort=False)
    summary = {
        "accuracy": groups["accuracy"].mean().round(1),
        "shots": groups["shots"].median().round(),
    }
    table = pd.concat(summary, axis=1).unstack("method", sort=False)
    table.columns = [f"{quantity}, {method}" for quantity, method in table.columns]
    return {
        "selection_shots": table.sort_index().reset_index(),
        "selection_shots_by_classifier": _curves(
            seeds.query("method == 'IsingSelector'"), "classifier"
        ),
        "selection_shots_by_selector": _curves(seeds.query("classifier == 'frugal'"), "method"),
    }


def _curves(seeds: pd.DataFrame, series: str) -> pd.DataFrame:
    keys = ["dataset", "series", "k"]
    long = seeds.rename(columns={series: "series"}).melt(keys, ["accuracy", "shots"], "quantity")
    return over_seeds(long, [*keys, "quantity"])
