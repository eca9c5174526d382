"""The data of Figures 1 to 5, rebuilt from the paper's text, each with a corrected panel.

Every curve is rows of (figure, panel, series, x, value).
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from shofar.papers.studies.adiabatic.evidence import QUBIT_COUNTS
from shofar.papers.studies.adiabatic.instances import (
    EXAMPLE,
    corrected,
    draw_scores,
    scaled_energies,
)
from shofar.papers.studies.adiabatic.printed import PrintedModel
from shofar.papers.studies.summary import over_seeds
from shofar.selection.evolution import evolve, success_probability
from shofar.selection.problem import Penalty, all_energies, size_change_bounds
from shofar.selection.spectrum import gap_profile

FEATURE_COUNTS = range(1, 31)


def _curve(figure: int, panel: str, series: str, x: Iterable, values: Iterable) -> pd.DataFrame:
    labels = {"figure": figure, "panel": panel, "series": series}
    return pd.DataFrame({**labels, "x": list(x), "value": list(values)})


def example_curves() -> list[pd.DataFrame]:
    """Figures 1 to 3, on one three-feature instance. The corrected model chooses k = 1."""
    printed, problem = PrintedModel.normalised(EXAMPLE), corrected(EXAMPLE, k=1)
    strengths = np.linspace(0, 1, 101)
    levels = {
        "printed": np.array([printed.levels(5, alpha=alpha) for alpha in strengths]),
        "corrected": np.sort([all_energies(problem, Penalty(a)) for a in strengths]),
    }
    curves = [
        _curve(1, panel, f"$E_{level}$", strengths, values[:, level])
        for panel, values in levels.items()
        for level in (0, 1)
    ]
    curves.append(_curve(1, "bound", "proved bound", [max(size_change_bounds(problem))], [0]))

    s = np.linspace(0, 1, 401)
    for k in (30, 5):
        curves.append(_curve(2, "printed", f"k = {k}", s, (printed.survival(k, x) for x in s)))
    energies = scaled_energies(problem)
    times = np.geomspace(0.1, 100, 13)
    for name, schedule in (("linear", None), ("local", gap_profile(energies).local_schedule)):
        success = (success_probability(energies, evolve(energies, t, schedule)) for t in times)
        curves.append(_curve(2, "corrected", f"{name} schedule", times, success))

    curves.append(_curve(3, "printed", "k = 5, T = 1", range(8), abs(printed.state(5)) ** 2))
    for time in (1, 5, 30):
        curves.append(_curve(3, "corrected", f"T = {time}", range(8), evolve(energies, time)))
    return curves


def complexity_curves(rows: int, seed: int) -> pd.DataFrame:
    """The printed panels of Figures 4 and 5, on one draw of normal data."""
    curves = [
        _curve(5, "printed", "classical, $nm^2$", FEATURE_COUNTS, rows * np.square(FEATURE_COUNTS))
    ]
    for qubits in QUBIT_COUNTS:
        model = PrintedModel.normalised(draw_scores("normal", qubits, rows, seed))
        bound = [model.table_gap(k) ** -2 for k in FEATURE_COUNTS]
        curves.append(_curve(4, "printed", f"{qubits} qubits", FEATURE_COUNTS, bound))
        if qubits == QUBIT_COUNTS[0]:
            curves.append(_curve(5, "printed", "quantum, $1/g^2$", FEATURE_COUNTS, bound))
    return pd.concat(curves)


def figure_tables(
    complexity: pd.DataFrame, gaps: pd.DataFrame, scaling: pd.DataFrame, rows: int
) -> dict[str, pd.DataFrame]:
    """Each figure's data, from all seeds' printed curves, corrected rows and scaling sweeps."""
    curves = [*example_curves(), complexity]
    for qubits, line in gaps.groupby("n"):
        curves.append(_curve(4, "corrected", f"{qubits} qubits", line["k"], line["T_global"]))
    sizes = scaling[(scaling["sweep"] == "n") & (scaling["data"] == "normal")]
    for series, values in {
        "classical, $nm^2$": rows * sizes["n"] ** 2,
        "quantum, $T_{global}$": sizes["T_global"],
        "quantum, $T_{local}$": sizes["T_local"],
        "branch and bound": sizes["operations"],
    }.items():
        curves.append(_curve(5, "corrected", series, sizes["n"], values))
    summary = over_seeds(pd.concat(curves), ["figure", "panel", "series", "x"])
    return {
        f"adiabatic_figure_{figure}": table.drop(columns="figure")
        for figure, table in summary.groupby("figure")
    }
