"""The frugal classifier's savings, and the classifiers' curves against total shots."""

import math
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from shofar.display.style import Drawing, panels
from shofar.papers.studies.frugal.summaries import GROUPS, HEADLINE_CAP

_LEAST_DISAGREEMENT = 1e-4
_DASHES = ["solid", "dotted", "dashed", "dashdot"]


def draw_savings(data: pd.DataFrame) -> Figure:
    """Dots, since a bar's length means nothing on a logarithmic axis."""
    figure, axis = panels(height=1.0 + 0.21 * len(data))
    groups = data["group"].map(GROUPS.index)
    places = np.arange(len(data)) + 0.6 * groups
    is_mean = data["dataset"] == data["group"]
    # Offsets in points keep the two columns on the page, however wide the axes come out.
    beside = {"xycoords": axis.get_yaxis_transform(), "textcoords": "offset points"}
    beside |= {"ha": "right", "va": "center", "annotation_clip": False}
    for row, place, group, mean in zip(data.itertuples(), places, groups, is_mean, strict=True):
        colour, weight = f"C{group}", "bold" if mean else "normal"
        axis.plot([row.q25, row.q75], [place, place], color=colour)
        axis.plot(row.median, place, "D" if mean else "o", color=colour, markersize=5)
        axis.annotate(f"{row.median:.1f}×", (1, place), (36, 0), weight=weight, **beside)
        axis.annotate(f"{row.certified:.1%}", (1, place), (82, 0), weight=weight, **beside)
    axis.annotate("saving", (1, -1), (36, 0), **beside)
    axis.annotate("certified", (1, -1), (82, 0), **beside)
    axis.axvline(1, color="black", linewidth=0.8)
    axis.set(
        xscale="log",
        ylim=(places.max() + 0.7, -0.6),
        title=f"FrugalSVC's default guarantee, capped at {HEADLINE_CAP} times the baseline",
        xlabel="The paper's best total shots ÷ FrugalSVC's (median and quartiles over seeds)",
    )
    axis.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axis.xaxis.set_major_formatter("{x:g}×")
    axis.xaxis.set_minor_formatter(NullFormatter())
    axis.set_yticks(places, data["dataset"].mask(is_mean, "mean, " + data["dataset"]))
    for label, mean in zip(axis.get_yticklabels(), is_mean, strict=True):
        label.set_fontweight("bold" if mean else "normal")
    return figure


def draw_curves(data: pd.DataFrame, measure: str) -> Figure:
    datasets = data.groupby("dataset", sort=False)
    classifiers = list(data["classifier"].unique())
    columns = min(3, len(datasets))
    rows = math.ceil(len(datasets) / columns)
    figure, axes = panels(rows, columns, 1.9 + 0.8 / rows, sharey=True, squeeze=False)
    for axis, (dataset, table) in zip(axes.flat, datasets, strict=False):
        # Further right, every curve is flat or far beyond what FrugalSVC spends.
        reach = 100 * table.loc[table["classifier"] == classifiers[0], "total_shots"].max()
        for name, line in table[table["total_shots"] <= reach].groupby("classifier", sort=False):
            values, index = line[measure], classifiers.index(name)
            if measure == "reliability":
                values = (1 - values).clip(lower=_LEAST_DISAGREEMENT)
            style = {"color": f"C{index}", "linestyle": _DASHES[index], "zorder": 6 - index}
            axis.plot(line["total_shots"], values, label=name, marker="" if index else "o", **style)
        axis.set(
            title=dataset, xscale="log", yscale="log" if measure == "reliability" else "linear"
        )
        axis.minorticks_off()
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
