"""The frugal classifier's savings, and every classifier's curve against total shots."""

import math
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from shofar.display.style import Drawing, panels, series
from shofar.papers.studies.frugal.steps import MEAN_ROW

_TITLES = {
    "any": '"any" (default): holds for every point',
    "margin": '"margin": holds outside the margin',
}
_LEAST_DISAGREEMENT = 1e-4


def draw_savings(data: pd.DataFrame) -> Figure:
    data = data.sort_values("headline", ascending=False, kind="stable")
    names = list(data["dataset"].unique())
    figure, axes = panels(1, 2, height=0.9 + 0.22 * len(names), sharex=True, sharey=True)
    for index, (axis, (guarantee, title)) in enumerate(zip(axes, _TITLES.items(), strict=True)):
        for row in data[data["guarantee"] == guarantee].itertuples():
            place = names.index(row.dataset)
            strength = 1 if row.headline else 0.5
            axis.barh(place, row.median - 1, 0.66, left=1, color=f"C{index}", alpha=strength)
            axis.hlines(place, row.q25, row.q75, color="black", linewidth=0.8)
            axis.annotate(
                f"{row.median:.1f}×",
                (max(row.median, 1) if row.dataset == MEAN_ROW else max(row.q75, 1), place),
                xytext=(3, 0),
                textcoords="offset points",
                va="center",
                weight="bold" if row.dataset == MEAN_ROW else "normal",
            )
        axis.axvline(1, color="black", linewidth=0.8)
        axis.set(xscale="log", title=title, xlabel="ShofaR's total shots ÷ FrugalSVC's")
        axis.xaxis.set_major_formatter("{x:g}×")
        axis.grid(False, axis="y")
    axes[0].set_xlim(min(1, 0.9 * data["q25"].min()), 3 * data["q75"].max())
    axes[0].set_yticks(range(len(names)), names)
    axes[0].invert_yaxis()
    return figure


def draw_curves(data: pd.DataFrame, measure: str) -> Figure:
    datasets = data.groupby("dataset", sort=False)
    classifiers = list(data["classifier"].unique())
    columns = min(3, len(datasets))
    rows = math.ceil(len(datasets) / columns)
    figure, axes = panels(rows, columns, 1.8 + 0.8 / rows, sharex=True, sharey=True, squeeze=False)
    for axis, (dataset, table) in zip(axes.flat, datasets, strict=False):
        for classifier, line in table.groupby("classifier", sort=False):
            values = line[measure]
            if measure == "reliability":
                values = (1 - values).clip(lower=_LEAST_DISAGREEMENT)
            style = series(classifiers.index(classifier))
            layer = 3 if classifier.startswith("frugal") else 2
            axis.plot(line["total_shots"], values, label=classifier, ms=2.5, zorder=layer, **style)
        axis.set(
            title=dataset, xscale="log", yscale="log" if measure == "reliability" else "linear"
        )
    for axis in axes.flat[len(datasets) :]:
        axis.remove()
    figure.supxlabel("Total shots for a prediction", size="medium")
    label = "Test accuracy" if measure == "accuracy" else "1 − reliability: labels that differ"
    figure.supylabel(label, size="medium")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


DRAWINGS: dict[str, Drawing] = {
    "frugal_savings": draw_savings,
    "frugal_accuracy_curves": partial(draw_curves, measure="accuracy"),
    "frugal_reliability_curves": partial(draw_curves, measure="reliability"),
}
