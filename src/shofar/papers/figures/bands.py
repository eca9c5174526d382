"""A median over seeds with a band between its quartiles, and a paper's values beside it."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike


def median_line(axes: Axes, line: pd.DataFrame, x: str, **style: Any) -> None:
    """Draw the rows that `studies.summary.over_seeds` gives for one series."""
    axes.plot(line[x], line["median"], **style)
    band = {"color": style["color"], "alpha": 0.15, "linewidth": 0}
    axes.fill_between(line[x], line["q25"], line["q75"], **band)


def mark_published(axes: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """Stars at the points that a paper states."""
    axes.plot(x, y, "*", markersize=10, mec="black", mew=0.6, zorder=5, **style)
