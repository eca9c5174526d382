"""The plots of `analyze` and `select`. Each takes a table, whose headings name its axes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    PercentFormatter,
)

from shofar.app.settings import CLASSIFIERS
from shofar.display.style import panels, series

_NAME_LENGTH = 40
_MOST_BARS = 30
_MOST_LEGEND = 7


def draw_shot_curves(curves: pd.DataFrame) -> Figure:
    """A score, in the last column, against shots, in the one before, for each `classifier`.

    A row without shots is a horizontal line, and one that is `saved` gets a ring.
    """
    figure, axes = panels(height=3.2)
    *_, shots, score = curves.columns
    lines = 0
    for name, curve in curves.groupby("classifier", sort=False):
        if curve[shots].isna().all():
            dashes = [(6, 2), (2, 2), (1, 3)][lines % 3]
            axes.axhline(curve[score].iloc[0], color="#56616b", dashes=dashes, lw=1, label=name)
            lines += 1
        elif len(curve := curve[curve[shots] > 0].sort_values(shots)):
            axes.plot(curve[shots], curve[score], label=name, **series(CLASSIFIERS.index(name)))
    if len(saved := curves[curves["saved"] & (curves[shots] > 0)]):
        axes.plot(saved[shots], saved[score], "ko", ms=10, fillstyle="none", label="as saved")
    axes.set(xscale="log", xlabel=shots, ylabel=score)
    if len(spent := np.log10(curves.loc[curves[shots] > 0, shots])) and np.ptp(spent) < 2:
        axes.set_xlim(10 ** np.floor(spent.min() - 0.1), 10 ** np.ceil(spent.max() + 0.1))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    _score_axis(axes, score)
    figure.legend(loc="outside right center")
    return figure


def draw_screen(screen: pd.DataFrame) -> Figure:
    """The best score over C, in the last column, against `scale`, for each embedding and size."""
    score, embeddings = screen.columns[-1], list(screen["embedding"].unique())
    sizes = sorted(screen["qubits"].unique())
    figure, grid = panels(1, len(embeddings), 2.4, sharex=True, sharey=True, squeeze=False)
    for axes, embedding in zip(grid[0], embeddings, strict=True):
        for qubits, part in screen[screen["embedding"] == embedding].groupby("qubits"):
            label = f"{qubits} qubit{'s' * (qubits > 1)}"
            best = part.groupby("scale")[score].max()
            axes.plot(best, label=label, **series(sizes.index(qubits)))
        axes.set(xscale="log", xlabel="Kernel scale")
        axes.set_title(_short(embedding), parse_math=False)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    grid[0, 0].set_ylabel(score)
    _score_axis(grid[0, 0], score)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center")
    return figure


def draw_roc(roc: pd.DataFrame) -> Figure:
    """The rate of `true` against that of `false` positives, for each `class` against the rest."""
    figure, axes = panels(height=3)
    curves = list(roc.groupby("class", sort=False))
    lines = [
        axes.plot(curve["false"], curve["true"], lw=1.3 if len(curves) <= _MOST_LEGEND else 0.6)[0]
        for _, curve in curves
    ]
    axes.plot([0, 1], [0, 1], color="#56616b", dashes=(1, 3), lw=1)
    axes.set(xlabel="False positives", ylabel="True positives", aspect="equal", anchor="W")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(curves) <= _MOST_LEGEND:
        names = [f"“{_short(name)}”, AUC {curve['auc'].iloc[0]:.3f}" for name, curve in curves]
        for text in axes.legend(lines, names, loc="lower left", bbox_to_anchor=(1, 0)).get_texts():
            text.set_parse_math(False)
    return figure


def draw_fit(trial: pd.DataFrame) -> Figure:
    """Each predicted `value` against its `truth`."""
    figure, axes = panels(height=3)
    axes.plot(trial["truth"], trial["value"], "o", ms=2.5, alpha=0.6)
    axes.axline((trial["truth"].mean(),) * 2, slope=1, color="#56616b", dashes=(1, 3), lw=1)
    axes.set(xlabel="True value", ylabel="Predicted value", aspect="equal", anchor="W")
    return figure


def draw_features(summary: pd.DataFrame) -> Figure:
    """A selector's `summary`: each column's relevance beside chance, and any stability."""
    shown = summary.sort_values(["chosen", "relevance"], ascending=False, kind="stable")
    shown = shown.head(max(_MOST_BARS, shown["chosen"].sum())).iloc[::-1]
    stable = "stability" in shown
    figure, grid = panels(1, 1 + stable, 1.0 + 0.19 * len(shown), sharey=True, squeeze=False)
    places, chosen, axes = np.arange(len(shown)), shown["chosen"].to_numpy(), grid[0, 0]
    for name, part, colour in [("chosen", chosen, "C0"), ("not chosen", ~chosen, "#b8c0c8")]:
        if part.any():
            axes.barh(places[part], shown["relevance"][part], color=colour, label=name)
            if stable:
                grid[0, 1].barh(places[part], shown["stability"][part], color=colour)
    axes.plot(shown["chance"], places, "k|", ms=8, label="what noise reaches")
    axes.set_yticks(places, [_short(name) for name in shown.index], parse_math=False)
    axes.set(xlabel="Information about the label (nats)", ylim=(-0.6, len(shown) - 0.4))
    if stable:
        grid[0, 1].set(xlabel="Half-samples that chose it", xlim=(0, 1))
        grid[0, 1].xaxis.set_major_formatter(PercentFormatter(1))
    for axes in grid[0]:
        axes.grid(axis="y", visible=False)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def draw_concentration(concentration: pd.DataFrame) -> Figure:
    """The `spread` of a kernel's entries against `qubits`, for each `scale`."""
    figure, axes = panels(height=2.4)
    for index, (scale, line) in enumerate(concentration.groupby("scale")):
        axes.plot(line["qubits"], line["spread"], label=f"scale {scale:.2g}", **series(index))
    axes.set(xlabel="Qubits", ylabel="Spread of the entries", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(loc="outside right center")
    return figure


def _score_axis(axes: Axes, name: str) -> None:
    low, high = axes.get_ylim()
    if "R²" in name:
        low = max(low, min(-0.1, high - 0.5))
    else:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(low, min(high, 1 + (1 - low) / 15))


def _short(name: object) -> str:
    text = str(name)
    return text if len(text) <= _NAME_LENGTH else f"{text[: _NAME_LENGTH - 1]}…"
