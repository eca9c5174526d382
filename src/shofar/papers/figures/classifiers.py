"""The classifier paper's plots. Lines are medians over seeds, and bands run between quartiles."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shofar.display.style import Drawing, panels, series
from shofar.papers.figures.bands import mark_published, median_line

SHOTS = "Shots for each kernel entry, $N$"
RELIABILITY = "Reliability"
RELATIVE_ACCURACY = "Relative accuracy"


def figure_1(data: pd.DataFrame) -> Figure:
    figure, axes = panels(height=3)
    worst, best = (data[data["series"] == name] for name in ("worst trial", "best trial"))
    names = ["reliability", "mean accuracy"]
    _lines(axes, data[data["series"].isin(names)].assign(q25=np.nan, q75=np.nan), names=names)
    band = {"color": "C1", "alpha": 0.2, "linewidth": 0, "label": "accuracy, worst to best trial"}
    axes.fill_between(worst["shots"], worst["median"], best["median"], **band)
    _shot_axes(axes, "Share of training points")
    return figure


def figure_3(data: pd.DataFrame) -> Figure:
    figure, (left, right) = panels(1, 2, height=2.9)
    errors = data[(data["panel"] == "b") & data["published"].isna()]
    _lines(left, data[data["panel"] == "a"], "margin", markevery=4)
    _lines(right, data[data["panel"] == "b"], "margin", markevery=4)
    for shaded, colour, label in [
        (errors["median"] == 0, "C2", r"$\epsilon_\gamma = 0$"),
        (errors["median"] > 0.5, "C1", r"$\epsilon_\gamma > 0.5$"),
    ]:
        span = errors.loc[shaded, "margin"]
        for axes, name in ((left, None), (right, label)):
            axes.axvspan(span.min(), span.max(), color=colour, alpha=0.1, linewidth=0, label=name)
    left.set(title="(a) Bounds on $N$", ylabel=SHOTS, yscale="log")
    right.set(title="(b) Margin error", ylabel=r"Margin error, $\epsilon_\gamma$")
    for axes, corner in ((left, "lower left"), (right, "upper left")):
        axes.set_xlabel(r"Margin, $\gamma$")
        axes.legend(loc=corner)
    return figure


def figure_4(data: pd.DataFrame) -> Figure:
    return _reliability_and_accuracy(data, ["Training set"])


def figure_5(data: pd.DataFrame) -> Figure:
    return _reliability_and_accuracy(data, ["Exact training matrix", "Estimated training matrix"])


def figure_7(data: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, sharex=True)
    for axes, (letter, title, measure) in zip(
        grid.flat,
        [
            ("a", "Nominal SVM, against its own labels", RELIABILITY),
            ("b", "Program 57, against its own labels", RELIABILITY),
            ("c", "Program 57, with the exact kernel", RELATIVE_ACCURACY),
            ("d", "Program 57, against the exact SVM's labels", RELIABILITY),
        ],
        strict=True,
    ):
        lines = data[data["panel"] == letter]
        _lines(axes, lines.assign(series=lines["series"].str.split().str[0]))
        _shot_axes(axes, measure, f"({letter}) {title}")
        axes.legend(loc="upper left" if letter == "a" else "lower right")
    for axes in grid[0]:
        axes.set_xlabel("")
    return figure


def figure_8(data: pd.DataFrame) -> Figure:
    figure, (left, right) = panels(1, 2, height=2.9, sharey=True)
    exact = data["series"].str.endswith("exact")
    _lines(left, data[(data["panel"] == "a") & ~exact])
    for index, (_, line) in enumerate(data[exact].groupby("series", sort=False)):
        left.axhline(line["median"].iloc[0], color=f"C{index}", linestyle="--", linewidth=0.8)
    _lines(right, data[data["panel"] == "b"])
    _shot_axes(left, "Accuracy of the worst trial", "(a) Test accuracy; dashed, with exact kernel")
    _shot_axes(right, RELIABILITY, "(b) Test reliability")
    return figure


def _reliability_and_accuracy(data: pd.DataFrame, titles: list[str]) -> Figure:
    figure, grid = panels(len(titles), 2, squeeze=False)
    names = list(data["series"].unique())
    for index, (axes, letter) in enumerate(zip(grid.flat, "abcd", strict=False)):
        _lines(axes, data[data["panel"] == letter], names=names)
        measure = RELATIVE_ACCURACY if index % 2 else RELIABILITY
        _shot_axes(axes, measure, f"({letter}) {titles[index // 2]}")
        axes.legend(loc="lower right" if index % 2 else "center left", handlelength=1.2)
    return figure


def _lines(
    axes: Axes,
    data: pd.DataFrame,
    x: str = "shots",
    names: list[str] | None = None,
    markevery: int = 1,
) -> None:
    """A series keeps its style across panels that share `names`. Stars are the paper's values."""
    names = names or list(data["series"].unique())
    stated = data["published"].notna()
    for name, line in data[~stated].groupby("series", sort=False):
        style = series(names.index(name))
        if name == "unmitigated":
            # Its mitigated twin often lies exactly on top of it.
            style |= {"markersize": 7, "markerfacecolor": "none", "markeredgewidth": 0.7}
        elif name == "mitigated":
            style |= {"linestyle": (0, (3, 3))}
        median_line(axes, line, x, label=name, markevery=markevery, **style)
        marks = data[stated & (data["series"] == name)]
        mark_published(axes, marks[x], marks["published"], color=style["color"])
    if stated.any():
        mark_published(axes, [], [], color="white", label="stated in the paper")


def _shot_axes(axes: Axes, measure: str, title: str = "") -> None:
    axes.set_xscale("log", base=2)
    axes.set(xlabel=SHOTS, ylabel=measure, title=title, ylim=(-0.03, 1.05))
    axes.legend()


DRAWINGS: dict[str, Drawing] = {
    draw.__name__: draw for draw in (figure_1, figure_3, figure_4, figure_5, figure_7, figure_8)
}
