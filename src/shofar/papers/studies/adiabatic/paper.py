"""The adiabatic paper's table and Figures 1 to 5, each as printed and as corrected.

The figures are rebuilt from the text. Every curve is rows of (figure, panel, series, x, value).
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from shofar.papers.studies.adiabatic import measurements, scaling
from shofar.papers.studies.adiabatic.instances import (
    EXAMPLE,
    REFERENCE_ENERGIES,
    corrected,
    draw_scores,
    scaled_energies,
)
from shofar.papers.studies.adiabatic.printed import PrintedModel
from shofar.papers.studies.summary import over_seeds
from shofar.selection.evolution import evolve, success_probability
from shofar.selection.problem import Penalty, all_energies, size_change_bounds, sufficient_penalty
from shofar.selection.spectrum import gap_profile

TableRows = Sequence[Mapping[str, float]]

QUBIT_COUNTS = (3, 5, 7)
FEATURE_COUNTS = range(1, 31)
_GRID = np.linspace(0, 1, 11)


def one_seed(seed: int, rows: int, published: TableRows) -> dict[str, pd.DataFrame]:
    model = PrintedModel.normalised(draw_scores("normal", 3, rows, seed))
    return {
        "printed": printed_rows(model, published),
        "corrected": corrected_rows(rows, seed),
        "complexity": complexity_curves(rows, seed),
        "measured": pd.DataFrame([measurements.on_normal_data(rows, seed)]),
    }


def publish(seeds: dict[str, pd.DataFrame], published: TableRows) -> dict[str, pd.DataFrame]:
    """Every table and every figure's data, from all seeds of `one_seed` and of the sweeps."""
    fixed = measurements.on_fixed_instances()
    return {
        "printed": seeds["printed"],
        "measured": seeds["measured"],
        "corrected": seeds["corrected"],
        "fixed": pd.DataFrame({"quantity": fixed.keys(), "value": fixed.values()}),
        "adiabatic_table": printed_table(seeds["printed"], published),
        "adiabatic_table_corrected": corrected_table(seeds["corrected"]),
        "adiabatic_reference": reference_table(),
        **scaling.scaling_tables(seeds["scaling"]),
        **figure_tables(seeds, published),
    }


def fitted_constant(published: TableRows) -> float:
    """The value of every b and J that gives the table's first row, where g = 2b - 4k at n = 3."""
    return (published[0]["g_min"] + 4 * published[0]["k"]) / 2


def printed_rows(model: PrintedModel, published: TableRows) -> pd.DataFrame:
    """For each of the table's k, its gap at the published s and α, and where that gap is least."""
    fitted = PrintedModel.uniform(len(model.fields), fitted_constant(published))
    rows = []
    for row in published:
        k, point = int(row["k"]), (row["s"], row["alpha"])
        least, s, alpha = min((model.table_gap(k, s, a), s, a) for s in _GRID for a in _GRID)
        rows.append(
            {
                "k": k,
                "s": s,
                "alpha": alpha,
                "normalised": least,
                "fitted": fitted.table_gap(k, *point),
                "true_gap": np.ptp(model.levels(k, *point)[:2]),
            }
        )
    return pd.DataFrame(rows)


def printed_table(seeds: pd.DataFrame, published: TableRows) -> pd.DataFrame:
    groups, paper = seeds.groupby("k", sort=False), pd.DataFrame(published).set_index("k")
    return pd.DataFrame(
        {
            "s, paper": paper["s"],
            "α, paper": paper["alpha"],
            "g_min, paper": paper["g_min"],
            "g_min, with the fitted constant": groups["fitted"].median(),
            "fitted b = J": fitted_constant(published),
            "g_min, under Eq. 16": groups["normalised"].median(),
            "lowest seed": groups["normalised"].min(),
            "highest seed": groups["normalised"].max(),
            "E₁ - E₀ at that s and α": groups["true_gap"].median(),
        }
    ).reset_index()


def corrected_rows(rows: int, seed: int) -> pd.DataFrame:
    """The corrected model on the same normal data, for every k that n qubits can hold."""
    records = []
    for qubits in QUBIT_COUNTS:
        scores = draw_scores("normal", qubits, rows, seed)
        for k in range(1, qubits):
            problem = corrected(scores, k)
            energies = scaled_energies(problem)
            profile = gap_profile(energies, tolerance=1e-2)
            records.append(
                {
                    "n": qubits,
                    "k": k,
                    "features chosen": int(energies.argmin()).bit_count(),
                    "penalty A": sufficient_penalty(problem).strength,
                    "s": profile.location,
                    "g_min": profile.minimum,
                    "T_global": profile.global_time,
                    "T_local": profile.local_time,
                }
            )
    return pd.DataFrame(records)


def corrected_table(seeds: pd.DataFrame) -> pd.DataFrame:
    groups = seeds.drop(columns="seed").groupby(["n", "k"])
    table = groups.median()
    after = table.columns.get_loc("g_min") + 1
    table.insert(after, "highest seed", groups["g_min"].max())
    table.insert(after, "lowest seed", groups["g_min"].min())
    return table.reset_index()


def reference_table() -> pd.DataFrame:
    """The four-feature instance, to six digits, for checking another implementation."""
    energies = REFERENCE_ENERGIES
    profile = gap_profile(energies, tolerance=1e-8)
    values = {
        "lowest energy": energies.min(),
        "g_min": profile.minimum,
        "s at g_min": profile.location,
        "T_global": profile.global_time,
        "T_local": profile.local_time,
    }
    for name, schedule in (("linear", None), ("local", profile.local_schedule)):
        for time in (10, 50, 100, 500):
            final = evolve(energies, time, schedule, step=0.1)
            values[f"success at T = {time}, {name} schedule"] = success_probability(energies, final)
    return pd.DataFrame({"quantity": values.keys(), "value": values.values()})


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

    for time in (1, 5, 30):
        finals = {"printed": printed.final(5, time), "corrected": evolve(energies, time)}
        curves += [_curve(3, panel, f"T = {time}", range(8), finals[panel]) for panel in finals]
    for panel, values in (("printed", printed.energies(5)), ("corrected", energies)):
        curves.append(_curve(3, "ground", panel, [values.argmin()], [1]))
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
    seeds: Mapping[str, pd.DataFrame], published: TableRows
) -> dict[str, pd.DataFrame]:
    """Each figure's data, from all seeds' printed curves, corrected rows and scaling sweeps."""
    curves = [*example_curves(), seeds["complexity"]]
    for qubits, line in seeds["corrected"].groupby("n"):
        curves.append(_curve(4, "corrected", f"{qubits} qubits", line["k"], line["T_global"]))
    table = pd.DataFrame(published)
    curves += [
        _curve(n, "paper", "the paper's table", table["k"], table["g_min"] ** -2) for n in (4, 5)
    ]
    sizes = (
        seeds["scaling"].query("sweep == 'n' and data == 'normal'").sort_values("n", kind="stable")
    )
    # Times and operations have different units, so each is divided by its value at the least size.
    for series, values in {
        "classical, $nm^2$": sizes["n"] ** 2,
        "quantum, $T_{global}$": sizes["T_global"],
        "quantum, $T_{local}$": sizes["T_local"],
        "branch and bound": sizes["operations"],
    }.items():
        growth = values / values.groupby(sizes["seed"]).transform("first")
        curves.append(_curve(5, "corrected", series, sizes["n"], growth))
    summary = over_seeds(pd.concat(curves), ["figure", "panel", "series", "x"])
    return {
        f"adiabatic_figure_{figure}": table.drop(columns="figure")
        for figure, table in summary.groupby("figure")
    }
