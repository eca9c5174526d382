"""Every checkable claim of "Quantum Adiabatic Feature Selection", judged from a run's outputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.ledger.rules import (
    COUNT_FACTOR,
    VALUE_TOLERANCE,
    Claim,
    count,
    finding,
    identity,
    judge_identity,
    judge_value,
    number,
)

TABLE = "seeds/adiabatic_table.csv"
MEASURED = "seeds/adiabatic_measurements.csv"
FIXED = "seeds/adiabatic_identities.csv"
SCALING = "seeds/adiabatic_scaling.csv"
_NEAR_CERTAIN = 0.99


def claims(outputs: Path, published: dict[str, Any]) -> list[Claim]:
    """`outputs` is a run's folder of outputs, and `published` the paper's values."""
    table, measured, fixed, scaling = (
        pd.read_csv(outputs / name) for name in (TABLE, MEASURED, FIXED, SCALING)
    )
    values, text = fixed.set_index("quantity")["value"], published["text"]
    return [
        *_table(table, measured, published["table"]),
        *_figures(measured, text),
        *_speed(measured, scaling, published),
        *_background(values, text),
        *_model(measured),
        *_evolution(values, text),
    ]


def _table(
    table: pd.DataFrame, measured: pd.DataFrame, published: list[dict[str, float]]
) -> Iterator[Claim]:
    reading = ("normal_data", "table_gap")
    for row in published:
        k = row["k"]
        ours = table[table["k"] == k]
        for column, name in (("s", "s"), ("alpha", "α")):
            judgement = judge_value(row[column], ours[column])
            statement = f"{name} at the least gap, k = {k}"
            yield Claim("Table", statement, f"{row[column]:g}", judgement, TABLE, reading)
        judgement = judge_value(row["g_min"], ours["fitted"], fitted=True)
        fitted = ("table_gap", "fitted_constant")
        yield Claim("Table", f"g_min, k = {k}", f"{row['g_min']:g}", judgement, TABLE, fitted)

    first, last = published[0], published[-1]
    slope = (last["g_min"] - first["g_min"]) / (last["k"] - first["k"])
    judgement = judge_value(slope, measured["table_slope"])
    yield Claim(
        "Table", "The slope of g_min against k", f"{slope:.3g}", judgement, MEASURED, reading
    )
    constant = first["g_min"] + 4 * first["k"]
    judgement = judge_value(constant, measured["table_constant"])
    statement = "The constant g_min + 4k, from data that obeys Eq. 16"
    yield Claim("Table", statement, f"{constant:g}", judgement, MEASURED, reading)
    gaps = table["k"].map({row["k"]: row["g_min"] for row in published})
    yield identity(
        "Table, Eq. 4",
        "The table's g_min is E₁ - E₀",
        np.sign(table["true_gap"]) == np.sign(gaps),
        f"E₁ - E₀ is at least {number(table['true_gap'].min())}, and the table is negative",
        TABLE,
        "normal_data",
    )


def _figures(measured: pd.DataFrame, text: dict[str, float]) -> Iterator[Claim]:
    rebuilt = (MEASURED, "normal_data", "rebuilt_figures")
    apart = measured["least_gap_over_alpha"] > 0
    yield finding("Figure 1", "E₀ and E₁ stay apart for all α", apart, *rebuilt)
    falls = measured["survival_fall"] > 0
    yield finding(
        "Figure 2", "Eq. 25 is higher at k = 5 than at 30", falls, *rebuilt, "mean_survival"
    )
    level = measured["survival_late_change"].abs() <= VALUE_TOLERANCE
    yield finding(
        "Figure 2", "Eq. 25 is almost constant at large k", level, *rebuilt, "mean_survival"
    )
    solved = measured["ground_probability"] > 0.5
    yield finding("Figure 3", "The final state most often gives the ground state", solved, *rebuilt)

    bound = (*rebuilt, "table_gap")
    statement = "1/g² at 7 qubits over that at 3, k = 30: more qubits leave it unchanged"
    yield count("Figure 4", statement, 1, measured["bound_ratio_7_to_3_qubits"], *bound)
    judgement = judge_value(text["bound_exponent"], measured["bound_exponent"])
    statement = "The power of m in 1/g², from k = 20 to 30"
    yield Claim("Figure 5", statement, f"{text['bound_exponent']}", judgement, MEASURED, bound[1:])
    # nm² is at least 1, whatever the sample size.
    yield finding("Figure 5", "1/g² lies below nm²", measured["largest_bound"] < 1, *bound)


def _speed(
    measured: pd.DataFrame, scaling: pd.DataFrame, published: dict[str, Any]
) -> Iterator[Claim]:
    reading = (MEASURED, "normal_data", "table_gap")
    yield finding("Section IV", "1/g² falls as k grows", measured["speed_up"] > 1, *reading)
    first, last = published["table"][0], published["table"][-1]
    gain = (last["g_min"] / first["g_min"]) ** 2
    for scale, column, assumptions in (
        ("as printed", "speed_up", ()),
        ("at a fixed energy scale", "speed_up_at_fixed_scale", ("fixed_scale",)),
    ):
        statement = f"The table's fall in 1/g² from k = {first['k']} to {last['k']}, {scale}"
        yield count("Section IV", statement, gain, measured[column], *reading, *assumptions)
    bound, delay = published["text"]["time_bound"], measured["delay_factor"]
    statement = "The run time's upper bound (Eq. 8's γ, at k = 5)"
    yield count("Sections IV to VI", statement, bound, delay, MEASURED, "normal_data")

    sizes = scaling[scaling["sweep"] == "n"].sort_values("n").groupby(["data", "seed"])
    growth = sizes[["n", "T_global"]].last() / sizes[["n", "T_global"]].first()
    corrected = (SCALING, "corrected_model", "fixed_scale")
    statement = "The run time grows more slowly with the features than the classical nm²"
    yield finding(
        "Abstract, Section V", statement, growth["T_global"] < growth["n"] ** 2, *corrected
    )
    statement = f"More qubits leave the run time the same, within a factor of {COUNT_FACTOR}"
    yield finding("Section VI", statement, growth["T_global"] <= COUNT_FACTOR, *corrected)
    ratio = scaling["T_local"] / scaling["T_global"]
    statement = "The local schedule's bound is no worse than the global one"
    found = f"T_local / T_global is at most {number(ratio.max())}"
    yield identity("Eqs. 9 and 12", statement, ratio <= 1, found, *corrected)


def _background(values: pd.Series, text: dict[str, float]) -> Iterator[Claim]:
    subsets, stated = values["subsets_10_of_100"], text["subsets_10_of_100"]
    judgement = judge_identity(stated <= subsets < 10 * stated, f"{subsets:.3g}")
    statement = "The order of magnitude of the number of sets of 10 among 100 features"
    yield Claim("Section I", statement, f"{stated:g}", judgement, FIXED)
    information = values["parabola_information"]
    yield identity(
        "Sections I and III",
        "Uncorrelated variables can be dependent, and MI shows it",
        values["parabola_correlation"] == 0 and information > 0,
        f"x and x²: correlation {values['parabola_correlation']:g}, MI {number(information)}",
        FIXED,
    )
    independent = values[["independent_correlation", "independent_information"]]
    found = f"correlation {independent.iloc[0]:g} and MI {independent.iloc[1]:g}"
    statement = "Independent variables have zero correlation and zero MI"
    yield identity("Section I, Eq. 13", statement, independent == 0, found, FIXED)
    reverse = values["parabola_information_reversed"]
    found = f"{number(information)} one way and {number(reverse)} the other"
    yield identity("Eq. 17", "MI is symmetric", np.isclose(information, reverse), found, FIXED)
    distance = values["pauli_spectra_distance"]
    statement = "Hamiltonians that do not commute have different eigenvalues"
    found = f"those of σˣ and σᶻ differ by {distance:g}"
    yield identity("Eq. 1", statement, distance > 0, found, FIXED)


def _model(measured: pd.DataFrame) -> Iterator[Claim]:
    data = (MEASURED, "normal_data")
    for source, statement, column in (
        ("Eq. 5", "The minimum gap is positive", "least_gap"),
        ("Eq. 15", "No entry of the MI matrix is negative", "least_information"),
        ("Eqs. 1 and 22", "H₀ and H_p do not commute", "commutator_norm"),
    ):
        least = measured[column].min()
        yield identity(source, statement, least > 0, f"at least {number(least)}", *data)
    statement = "‖dH/ds‖ grows as a polynomial in n (at most n², from 3 to 7 qubits)"
    yield finding("Eq. 8", statement, measured["norm_exponent"] <= 2, *data)
    for source, statement, column in (
        ("Eq. 14", "The objective's maximum has k features", "objective_size_error"),
        ("Eq. 21", "The ground state has k features", "ground_state_size_error"),
    ):
        found = f"it has {measured[column].median():g} more than k"
        yield identity(source, statement, measured[column] == 0, found, *data, "feasible_k")
    ratio = measured["objective_redundancy_ratio"]
    found = f"its best set of k has {number(ratio.median())} times the average set's redundancy"
    statement = "The objective favours low redundancy"
    yield identity("Eq. 14", statement, ratio.median() < 1, found, *data, "feasible_k")
    excess = measured["start_excitation"]
    statement = "The equal superposition is the ground state of H₀"
    found = f"it lies {number(excess.median())} above the ground state"
    yield identity("Eqs. 22 and 23", statement, np.isclose(excess, 0), found, MEASURED)


def _evolution(values: pd.Series, text: dict[str, float]) -> Iterator[Claim]:
    for source, schedule in (("Abstract, Eqs. 7 to 9", "global"), ("Eqs. 10 to 12", "local")):
        success = values[f"success_at_5_{schedule}_times"]
        statement = f"A run much longer than the {schedule} bound stays in the ground state"
        found = f"probability {success:.4f} on the reference instance"
        holds = success >= _NEAR_CERTAIN
        yield identity(source, statement, holds, found, FIXED, "corrected_model", "near_certain")

    example = (FIXED, "example_instance")
    overlap = values["slow_overlap_at_most"]
    statement = "After a slow run, the state's overlap with the start is near 1"
    yield identity(
        "Eq. 6", statement, overlap >= _NEAR_CERTAIN, f"at most {number(overlap)}", *example
    )
    ground, highest = values["slow_ground_probability"], values["slow_highest_probability"]
    found = (
        f"probability {number(ground)} for the ground state and {number(highest)} for the highest"
    )
    statement = "A slow run ends in the ground state"
    yield identity("Section V", statement, ground >= _NEAR_CERTAIN, found, *example)
    error = values["ordering_error"]
    found = f"its final distribution is off by {number(error)} in total variation"
    statement = "The exponential of ∫H ds solves Schrödinger's equation"
    yield identity("Eq. 24", statement, error <= VALUE_TOLERANCE, found, *example)
    survival, success = values["eq_25_at_start"], values["ground_probability_at_start"]
    found = f"at s′ = 0 it is {number(survival)}, and success has probability {number(success)}"
    statement = "The overlap with the start is the probability of success"
    yield identity("Eq. 25", statement, np.isclose(survival, success), found, *example)
    most, asked = values["most_features_on_3_qubits"], text["features_on_3_qubits"]
    statement = f"Three qubits can select k = {asked} features (n/k < 1)"
    yield identity("Section IV", statement, most >= asked, f"at most {most:g}", FIXED)
