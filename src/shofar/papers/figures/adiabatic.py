"""The adiabatic paper's figures, as printed on the left and corrected on the right."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shofar.display.style import Drawing, panels, series
from shofar.papers.figures.bands import median_line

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
        axes.set_xticks(states, [f"{state:03b}"[::-1] for state in states])
        axes.set(title=TITLES[panel], xlabel="Features chosen, $x_1 x_2 x_3$")
        axes.legend()
    pair[0].set_ylabel("Final probability")
    return figure


def figure_4(data: pd.DataFrame) -> Figure:
    shared = {"xlabel": "Features to choose, $k$", "yscale": "log"}
    return _pair(data, shared | {"ylabel": "$1/g^2$"}, shared | {"ylabel": "$T_{global}$"})[0]


def figure_5(data: pd.DataFrame) -> Figure:
    shared = {"xlabel": "Features, $m$", "ylabel": "Operations, or run time", "yscale": "log"}
    figure, right = _pair(data, shared, shared)
    right.set_ylim(top=1000 * data["q75"].max())
    right.legend(ncols=2, loc="upper left", columnspacing=1)
    return figure


def scaling(data: pd.DataFrame) -> Figure:
    figure, grid = panels(3, 3, height=2.1, sharex="col", sharey="row")
    sweeps = {"n": "Qubits, $n$", "k": "Features to choose, $k$", "penalty": "Multiple of penalty"}
    rows = {
        "Minimum gap": {"g_min": "$g_{min}$"},
        RUN_TIME: {"T_global": "global", "T_local": "local"},
        "Classical cost": {"operations": "branch and bound", "subsets": "sets of $k$"},
    }
    for column, sweep in zip(grid.T, sweeps, strict=True):
        for axes, quantities in zip(column, rows.values(), strict=True):
            for index, (name, lines) in enumerate(data.groupby("data", sort=False)):
                for quantity, dashes in zip(quantities, ("-", "--"), strict=False):
                    line = lines[(lines["sweep"] == sweep) & (lines["quantity"] == quantity)]
                    first_row = len(quantities) == 1
                    label = name.replace("_", " ") if first_row else quantities[quantity]
                    style = series(index) | {"linestyle": dashes}
                    median_line(
                        axes, line, "x", label=label if first_row or not index else None, **style
                    )
            axes.set_yscale("log")
        column[-1].set_xlabel(sweeps[sweep])
        column[-1].xaxis.set_major_locator(MaxNLocator(6, integer=True))
    grid[-1, -1].set_xscale("log", base=2)
    for axes, label in zip(grid[:, 0], rows, strict=True):
        axes.set_ylabel(label)
        axes.legend()
    return figure


DRAWINGS: dict[str, Drawing] = {
    "adiabatic_figure_1": figure_1,
    "adiabatic_figure_2": figure_2,
    "adiabatic_figure_3": figure_3,
    "adiabatic_figure_4": figure_4,
    "adiabatic_figure_5": figure_5,
    "adiabatic_scaling": scaling,
}
