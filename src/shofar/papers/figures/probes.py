"""The probe classifier beside its rivals: a certified label, one round, and training."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shofar.display.style import Drawing, panels, series
from shofar.papers.studies.probes import names

_LOWEST_POINTS = -8
_STYLES = {names.PROBES: 0, names.PROGRAMS: 1, names.MATRIX: 2, names.NYSTROM: 3}


def draw_headline(data: pd.DataFrame) -> Figure:
    figure, (certified, one_round, training) = panels(1, 3, height=2.9)
    stages = dict(iter(data.groupby("stage")))
    _draw_certified(certified, stages[names.CERTIFIED].dropna(subset="shots"))
    _draw_curves(one_round, stages[names.ONE_ROUND])
    _draw_curves(training, stages[names.TRAINING])
    one_round.set(title="A label in one round", xlabel="Shots for a point")
    one_round.set_ylabel("Points above the exact SVM")
    training.set(title="Training", xlabel="Shots in all")
    lines = {line.get_label(): line for axis in (one_round, training) for line in axis.lines}
    shown = [name for name in _STYLES if name in lines]
    figure.legend([lines[name] for name in shown], shown, loc="outside lower right", ncols=4)
    return figure


def _draw_certified(axis: Axes, cases: pd.DataFrame) -> None:
    each = cases[cases["dataset"] != names.MEAN]
    axis.plot(each["frugal_shots"], each["shots"], linestyle="", ms=3.5, **series(0))
    shots = cases[["shots", "frugal_shots"]].to_numpy()
    low, high = shots.min(initial=100) / 2, shots.max(initial=1000) * 2
    for saving, label in ((1, "equal"), (10, "10× fewer"), (100, "100× fewer")):
        axis.plot([low * saving, high], [low, high / saving], color="grey", lw=0.6, zorder=1)
        if high / saving > 2 * low:
            place = high / 1.15, high / saving / 1.15
            axis.annotate(
                label,
                place,
                ha="right",
                va="top",
                size="x-small",
                color="dimgrey",
                rotation=47,
                rotation_mode="anchor",
            )
    axis.set(xscale="log", yscale="log", xlim=(low, high), ylim=(low, high))
    axis.set(
        title="A certified label", xlabel="FrugalSVC's shots", ylabel="ProbeClassifier's shots"
    )


def _draw_curves(axis: Axes, curves: pd.DataFrame) -> None:
    axis.axhspan(-1, 0, color="0.9", zorder=0)
    for method, line in curves.groupby("method", sort=False):
        axis.plot(line["shots"], line["points"], label=method, ms=3, **series(_STYLES[method]))
    axis.set(xscale="log", ylim=(_LOWEST_POINTS, max(1, curves["points"].max() + 0.3)))


DRAWINGS: dict[str, Drawing] = {"probes_headline": draw_headline}
