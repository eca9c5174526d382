"""The adiabatic paper's figures, as printed on the left and corrected on the right."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from shofar.display.style import Drawing, panels, series
from shofar.papers.figures.bands import mark_published, median_line

TITLES = {"printed": "(a) As printed, rebuilt from the text", "corrected": "(b) Corrected"}
RUN_TIME = r"Run time ($\hbar = 1$)"


def _pair(
    data: pd.DataFrame, printed: dict[str, Any], corrected: dict[str, Any]
) -> tuple[Figure, Axes]:
    """Both panels' lines, with these properties for their axes. Also returns the right axes."""
    figure, pair = panels(1, 2, height=2.9)
    for axes, panel, properties in zip(pair, TITLES, (printed, corrected), strict=True):
        for index, (name, line) in enumerate(
            data[data["panel"] == panel].groupby("series", sort=False)
        ):
            style = series(index) | {"markevery": max(len(line) // 12, 1)}
            median_line(axes, line, "x", label=name, **style)
        stated = data[data["panel"] == "paper"]
        if panel == "printed" and len(stated):
            label = stated["series"].iloc[0]
            mark_published(axes, stated["x"], stated["median"], color="white", label=label)
        axes.set(title=TITLES[panel], **properties)
        axes.legend()
    return figure, pair[1]


def figure_1(data: pd.DataFrame) -> Figure:
    figure, right = _pair(
        data,
        {"xlabel": r"Penalty, $\alpha$", "ylabel": "Energy at $s = 1$, $k = 5$"},
        {"xlabel": "Penalty, $A$", "ylabel": "Energy at $s = 1$, $k = 1$"},
    )
    bound = data.loc[data["panel"] == "bound", "x"].item()
    right.axvline(bound, color="black", linestyle="--", linewidth=0.8, label="proved bound on $A$")
    right.legend()
    return figure


def figure_2(data: pd.DataFrame) -> Figure:
    shared = {"ylim": (-0.03, 1.18)}
    figure, right = _pair(
        data,
        shared | {"xlabel": "$s'$", "ylabel": "Survival of the start state (Eq. 25)"},
        shared | {"xlabel": "Run time, $T$", "ylabel": "Ground-state probability"},
    )
    right.set_xscale("log")
    for axes in figure.axes:
        axes.legend(ncols=2, loc="upper left")
    return figure


def figure_3(data: pd.DataFrame) -> Figure:
    figure, pair = panels(1, 2, height=2.9, sharey=True)
    states = np.arange(8)
    for axes, panel in zip(pair, TITLES, strict=True):
        runs = data[data["panel"] == panel].groupby("series", sort=False)
        width = 0.8 / len(runs)
        for index, (name, bars) in enumerate(runs):
            axes.bar(bars["x"] + (index + 0.5) * width - 0.4, bars["median"], width, label=name)
        ground = data.loc[(data["panel"] == "ground") & (data["series"] == panel), "x"].item()
        axes.axvspan(ground - 0.5, ground + 0.5, color="0.88", zorder=0, label="ground state")
        axes.set_xticks(states, [f"{state:03b}"[::-1] for state in states])
        axes.set(title=TITLES[panel], xlabel="Features chosen, $x_1 x_2 x_3$")
        axes.legend(loc="upper center")
    pair[0].set_ylabel("Final probability")
    return figure


def figure_4(data: pd.DataFrame) -> Figure:
    shared = {"xlabel": "Features to choose, $k$", "yscale": "log"}
    return _pair(data, shared | {"ylabel": "$1/g^2$"}, shared | {"ylabel": "$T_{global}$"})[0]


def figure_5(data: pd.DataFrame) -> Figure:
    shared = {"xlabel": "Features, $m$", "yscale": "log"}
    least = data.loc[data["panel"] == "corrected", "x"].min()
    return _pair(
        data,
        shared | {"ylabel": "Operations, or $1/g^2$"},
        shared | {"ylabel": f"Cost over its value at $m = {least:g}$"},
    )[0]


def scaling(data: pd.DataFrame) -> Figure:
    """Colour is the data, and a line's dashes are its quantity."""
    figure, grid = panels(3, 3, height=2.1, sharex="col", sharey="row")
    sweeps = {
        "n": "Qubits, $n$",
        "k": "Features to choose, $k$",
        "penalty": "Penalty over the sufficient one",
    }
    rows = {
        "Minimum gap, $g_{min}$": {"g_min": ""},
        RUN_TIME: {"T_global": "global schedule", "T_local": "local schedule"},
        "Classical cost (count)": {"operations": "entries read", "subsets": "sets of $k$"},
    }
    datasets = list(data.groupby("data", sort=False))
    for line_of_axes, (measure, quantities) in zip(grid, rows.items(), strict=True):
        dashes: dict[str, Any] = dict(zip(quantities, ("-", "--"), strict=False))
        for axes, sweep in zip(line_of_axes, sweeps, strict=True):
            for (index, (_, lines)), quantity in product(enumerate(datasets), quantities):
                line = lines[(lines["sweep"] == sweep) & (lines["quantity"] == quantity)]
                # The number of sets does not depend on the data.
                style = {"color": "black"} if quantity == "subsets" else series(index)
                median_line(axes, line, "x", linestyle=dashes[quantity], **style)
            axes.set_yscale("log")
        line_of_axes[0].set_ylabel(measure)
        if len(quantities) > 1:
            keys = [Line2D([], [], color="black", linestyle=style) for style in dashes.values()]
            line_of_axes[0].legend(keys, quantities.values(), loc="upper left")
    for axes, (sweep, label) in zip(grid[-1], sweeps.items(), strict=True):
        ticks = data.loc[data["sweep"] == sweep, "x"].unique()
        if sweep == "penalty":
            axes.set_xscale("log", base=2)
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_xlabel(label)
    figure.legend(
        [Line2D([], [], **series(index)) for index in range(len(datasets))],
        [f"{name.replace('_', ' ')} data" for name, _ in datasets],
        loc="outside upper center",
        ncols=len(datasets),
    )
    return figure


DRAWINGS: dict[str, Drawing] = {
    "adiabatic_figure_1": figure_1,
    "adiabatic_figure_2": figure_2,
    "adiabatic_figure_3": figure_3,
    "adiabatic_figure_4": figure_4,
    "adiabatic_figure_5": figure_5,
    "adiabatic_scaling": scaling,
}
