"""Circuit diagrams, from a table with a row for each gate."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Arc, Rectangle

from shofar.display.style import panels

_INCHES_A_WIRE = 0.42
_COLUMN_WIDTH = 1.5
_HALF_BOX = 0.36


def draw_circuits(data: pd.DataFrame) -> Figure:
    data = data.assign(wires=[list(map(int, str(wires).split())) for wires in data["wires"]])
    circuits = [(title, _place(gates)) for title, gates in data.groupby("circuit", sort=False)]
    widths = [gates["column"].max() + 2 for _, gates in circuits]
    height = _INCHES_A_WIRE * (data["wires"].map(max).max() + 2)
    figure, grid = panels(1, len(circuits), height, squeeze=False, width_ratios=widths)
    for axes, (title, gates), width in zip(grid.flat, circuits, widths, strict=True):
        wires, end = gates["wires"].map(max).max() + 1, (width - 1) * _COLUMN_WIDTH
        for wire in range(wires):
            axes.plot([0, end + 0.8], [wire, wire], color="black", linewidth=0.8, zorder=0)
            axes.text(-0.1, wire, r"$|0\rangle$", ha="right", va="center")
        for gate, on, column in gates[["gate", "wires", "column"]].itertuples(index=False):
            _draw_gate(axes, gate, on, (column + 0.8) * _COLUMN_WIDTH)
        axes.set(title=title, xlim=(-0.7, end + 0.9), ylim=(wires - 0.5, -0.6), aspect="equal")
        axes.set_anchor("N")
        axes.set_axis_off()
    return figure


def _place(gates: pd.DataFrame) -> pd.DataFrame:
    """Put each gate in the first column that is free on all the wires that it spans."""
    free: dict[int, int] = {}
    columns = []
    for wires in gates["wires"]:
        span = range(min(wires), max(wires) + 1)
        columns.append(max(free.get(wire, 0) for wire in span))
        free |= dict.fromkeys(span, columns[-1] + 1)
    return gates.assign(column=columns)


def _draw_gate(axes: Axes, gate: str, wires: list[int], x: float) -> None:
    if gate == "CSWAP":
        axes.plot([x, x], [min(wires), max(wires)], color="black", linewidth=0.8)
        axes.plot(x, wires[0], "ko", markersize=5)
        axes.plot([x, x], wires[1:], "kx", markersize=7)
    elif gate == "measure":
        for wire in wires:
            _box(axes, x, [wire], "white", _HALF_BOX)
            axes.add_patch(Arc((x, wire + 0.15), 0.5, 0.5, theta1=180, linewidth=0.8, zorder=3))
            axes.plot([x, x + 0.2], [wire + 0.15, wire - 0.2], color="black", linewidth=0.8)
    else:
        _box(axes, x, wires, "#DCEEF8", _HALF_BOX if len(gate) == 1 else 0.62)
        axes.text(x, sum(wires) / len(wires), gate, ha="center", va="center")


def _box(axes: Axes, x: float, wires: list[int], colour: str, half_width: float) -> None:
    corner = x - half_width, min(wires) - _HALF_BOX
    height = max(wires) - min(wires) + 2 * _HALF_BOX
    axes.add_patch(Rectangle(corner, 2 * half_width, height, fc=colour, ec="black", lw=0.8))
