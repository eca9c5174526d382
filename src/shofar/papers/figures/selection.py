"""Accuracy and shots against the number of selected features."""

import pandas as pd
from matplotlib.figure import Figure

from shofar.display.style import Drawing, panels, series
from shofar.papers.figures.bands import median_line


def against_k(data: pd.DataFrame) -> Figure:
    datasets = data.groupby("dataset", sort=False)
    figure, grid = panels(2, len(datasets), height=2.2, sharex=True, sharey="row", squeeze=False)
    for (top, bottom), (dataset, rows) in zip(grid.T, datasets, strict=True):
        for index, (name, lines) in enumerate(rows.groupby("series", sort=False)):
            for axes, quantity in ((top, "accuracy"), (bottom, "shots")):
                line = lines[lines["quantity"] == quantity]
                median_line(axes, line, "k", label=name, **series(index))
        top.set_title(dataset.replace("_", " "))
        bottom.set(xlabel="Features and qubits, $k$", yscale="log", xticks=rows["k"].unique())
    grid[0, 0].set_ylabel("Held-out accuracy (%)")
    grid[1, 0].set_ylabel("Shots for each prediction")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


DRAWINGS: dict[str, Drawing] = {
    "selection_shots_by_classifier": against_k,
    "selection_shots_by_selector": against_k,
}
