"""The plots of an analysis's report."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from shofar.display.style import panels, series

_NAME_LENGTH = 40


def draw_scores(scores: pd.DataFrame) -> Figure:
    """Test accuracy against shots. Classical baselines take none, and are horizontal lines."""
    figure, pair = panels(1, 2, sharex=True)
    quantum = scores[scores["shots"] > 0]
    for axes, score in zip(pair, ["accuracy", "balanced_accuracy"], strict=True):
        for index, (name, row) in enumerate(scores.iterrows()):
            style = series(index)
            if row["shots"] > 0:
                axes.plot(row["shots"], row[score], markersize=7, lw=0, label=name, **style)
            else:
                dashes = (2 + 2 * (index % 3), 2)
                axes.axhline(row[score], color=style["color"], dashes=dashes, lw=1, label=name)
        axes.set(xscale="log", xlabel="Shots a prediction")
        axes.set_ylabel(f"Test {score.replace('_', ' ')}")
        if len(quantum):
            axes.set_xlim(quantum["shots"].min() / 4, quantum["shots"].max() * 4)
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*pair[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def draw_search(grid: pd.DataFrame) -> Figure:
    """The cross-validated `score` against the kernel's scale, with a ring on the `chosen` row."""
    figure, axes = panels()
    x = "scale" if grid["scale"].nunique() > 1 else "C"
    lines = {f"C = {C:g}": line for C, line in grid.groupby("C")} if x == "scale" else {"": grid}
    for index, (name, line) in enumerate(lines.items()):
        axes.plot(line[x], line["score"], label=name, **series(index))
    chosen = grid[grid["chosen"]]
    axes.plot(chosen[x], chosen["score"], "ko", markersize=12, fillstyle="none", label="chosen")
    axes.set(xscale="log", ylabel="Cross-validated score")
    axes.set_xlabel("Kernel scale" if x == "scale" else "C")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    low, high = axes.get_ylim()
    axes.set_ylim(top=min(high, 1 + (1 - low) / 15))
    figure.legend(loc="outside right center")
    return figure


def draw_features(features: pd.DataFrame) -> Figure:
    """Each chosen column's mutual information with the label."""
    features = features.sort_values("relevance")
    figure, axes = panels(height=0.7 + 0.22 * len(features))
    axes.barh(range(len(features)), features["relevance"])
    names = [
        name if len(name) <= _NAME_LENGTH else f"{name[: _NAME_LENGTH - 1]}…"
        for name in features.index
    ]
    axes.set_yticks(range(len(features)), names, parse_math=False)
    axes.set_xlabel("Mutual information with the label (nats)")
    axes.grid(axis="y", visible=False)
    return figure
