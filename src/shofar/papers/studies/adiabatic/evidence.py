"""The paper's table, its corrected counterpart, and the reference instance."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from shofar.papers.studies.adiabatic.instances import (
    REFERENCE_ENERGIES,
    corrected,
    draw_scores,
    scaled_energies,
)
from shofar.papers.studies.adiabatic.printed import PrintedModel
from shofar.selection.evolution import evolve, success_probability
from shofar.selection.problem import sufficient_penalty
from shofar.selection.spectrum import gap_profile

TableRows = Sequence[Mapping[str, float]]

QUBIT_COUNTS = (3, 5, 7)
_GRID = np.linspace(0, 1, 11)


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
