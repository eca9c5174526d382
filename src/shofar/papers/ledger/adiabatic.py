"""The claims of "Quantum Adiabatic Feature Selection", judged from a run's outputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.ledger.rules import (
    SHARE_TOLERANCE,
    SHOT_FACTOR,
    Claim,
    judge_amount,
    judge_finding,
    judge_identity,
    judge_share,
    number,
    spread,
)

TABLE = "seeds/adiabatic_table.csv"
MEASURED = "seeds/adiabatic_measurements.csv"
FIXED = "seeds/adiabatic_identities.csv"
SCALING = "seeds/adiabatic_scaling.csv"
_NEAR_CERTAIN = 1 - SHARE_TOLERANCE
_FITTED = "It rests on a fitted reading of the table's gap."


def claims(outputs: Path, published: dict[str, Any]) -> list[Claim]:
    """`outputs` is a run's folder of outputs, and `published` the paper's values."""
    table, measured, fixed, scaling = (
        pd.read_csv(outputs / name) for name in (TABLE, MEASURED, FIXED, SCALING)
    )
    values = fixed.set_index("quantity")["value"]
    return [
        *_model(measured, values, published["text"]),
        *_evolution(measured, values),
        *_speed(measured, scaling, published),
        *_table(table, measured, published["table"]),
        *_background(values, published["text"]),
    ]


def _model(measured: pd.DataFrame, values: pd.Series, text: dict[str, float]) -> Iterator[Claim]:
    excess = measured["ground_state_size_error"]
    judgement = judge_identity(excess == 0, f"It selects {spread(excess)} features too many")
    statement = "The ground state selects k features"
    yield Claim("ground_size", "Eq. 21", statement, judgement, MEASURED, central=True)
    ratio = measured["objective_redundancy_ratio"]
    found = f"Its best set of k has {spread(ratio)} times the average set's redundancy"
    judgement = judge_identity(ratio.median() < 1, found)
    statement = "The objective favours low redundancy"
    yield Claim("redundancy", "Eq. 14", statement, judgement, MEASURED, central=True)
    excess = measured["objective_size_error"]
    judgement = judge_identity(excess == 0, f"It has {spread(excess)} too many")
    statement = "The objective's maximum has k features"
    yield Claim("objective_size", "Eq. 14", statement, judgement, MEASURED)
    most, asked = values["most_features_on_3_qubits"], text["features_on_3_qubits"]
    statement = f"Three qubits can select k = {asked} features"
    judgement = judge_identity(most >= asked, f"They select at most {most:g}")
    yield Claim("capacity", "Section IV", statement, judgement, FIXED)


def _evolution(measured: pd.DataFrame, values: pd.Series) -> Iterator[Claim]:
    ground, highest = values["slow_ground_probability"], values["slow_highest_probability"]
    found = f"It has chance {number(ground)}, and the highest state {number(highest)}"
    judgement = judge_identity(ground >= _NEAR_CERTAIN, found)
    statement = "A slow run ends in the ground state"
    yield Claim("slow_run", "Section V", statement, judgement, FIXED, central=True)
    excess = measured["start_excitation"]
    judgement = judge_identity(np.isclose(excess, 0), f"It lies {spread(excess)} above it")
    statement = "The equal superposition is the ground state of H₀"
    why = "It is the reason that a slow run fails."
    yield Claim("start", "Eqs. 22 and 23", statement, judgement, MEASURED, uncounted=why)
    error = values["ordering_error"]
    found = f"Its final distribution is off by {number(error)} in total variation"
    statement = "The exponential of ∫H ds solves Schrödinger's equation"
    judgement = judge_identity(error <= SHARE_TOLERANCE, found)
    yield Claim("ordering", "Eq. 24", statement, judgement, FIXED)
    survival, success = values["eq_25_at_start"], values["ground_probability_at_start"]
    found = f"At s′ = 0 it is {number(survival)}, and success has chance {number(success)}"
    statement = "The overlap with the start is the probability of success"
    judgement = judge_identity(np.isclose(survival, success), found)
    yield Claim("success", "Eq. 25", statement, judgement, FIXED)
    overlap = values["slow_overlap_at_most"]
    judgement = judge_identity(overlap >= _NEAR_CERTAIN, f"It is at most {number(overlap)}")
    statement = "After a slow run, the overlap with the start is near 1"
    why = "It is the same mistake as Eq. 25."
    yield Claim("overlap", "Eq. 6", statement, judgement, FIXED, uncounted=why)
    fall, late = measured["survival_fall"], measured["survival_late_change"].abs()
    level = (fall > SHARE_TOLERANCE) & (late <= SHARE_TOLERANCE)
    statement = "Eq. 25 falls as k grows, and then levels off"
    yield Claim("survival", "Figure 2", statement, judge_finding(level), MEASURED)

    for source, schedule in (("Eqs. 7 to 9", "global"), ("Eqs. 10 to 12", "local")):
        success = values[f"success_at_5_{schedule}_times"]
        statement = f"Once corrected, a run of 5 times the {schedule} bound finds the ground state"
        judgement = judge_identity(success >= _NEAR_CERTAIN, f"It has chance {success:.4f}")
        why = "It is the adiabatic theorem."
        yield Claim(f"{schedule}_bound", source, statement, judgement, FIXED, uncounted=why)


def _speed(
    measured: pd.DataFrame, scaling: pd.DataFrame, published: dict[str, Any]
) -> Iterator[Claim]:
    bound = published["text"]["time_bound"]
    is_s = judge_share(bound, [row["s"] for row in published["table"]]).holds
    yield Claim(
        "time_bound",
        "Sections IV to VI",
        "The run time (Eq. 8, at k = 5) is bounded by a constant",
        judge_amount(bound, measured["delay_factor"]),
        MEASURED,
        central=True,
        mistake=is_s * "The constant is the table's s, a place in the schedule and not a time.",
    )

    sizes = scaling[scaling["sweep"] == "n"].sort_values("n").groupby(["data", "seed"])
    growth = sizes[["n", "T_global"]].last() / sizes[["n", "T_global"]].first()
    exponent = judge_amount(published["text"]["bound_exponent"], measured["bound_exponent"])
    yield Claim(
        "faster",
        "Abstract, Section V",
        "The run time grows more slowly than the classical nm², once the model is corrected",
        judge_finding(growth["T_global"] < growth["n"] ** 2),
        SCALING,
        central=True,
        mistake=exponent.holds
        * f"Its curve is the uniform field's, which falls as k to the power {exponent.ours}.",
    )
    ratio = judge_amount(1, measured["bound_ratio_7_to_3_qubits"])
    yield Claim(
        "qubits",
        "Section VI",
        f"More qubits leave the run time within a factor of {SHOT_FACTOR}, once corrected",
        judge_finding(growth["T_global"] <= SHOT_FACTOR),
        SCALING,
        mistake=ratio.holds
        * f"A uniform field ignores n: 7 qubits give {ratio.ours} times the 1/g² of 3.",
    )
    rescaled = judge_amount(1, measured["speed_up_at_fixed_scale"])
    yield Claim(
        "falls",
        "Section IV",
        "The run time (Eq. 8) falls from k = 5 to 30",
        judge_finding(measured["delay_factor_at_30"] < measured["delay_factor"]),
        MEASURED,
        mistake=rescaled.holds
        * (
            f"k only scales the energy: 1/g² falls {number(measured['speed_up'].median())} times, "
            f"but {number(measured['speed_up_at_fixed_scale'].median())} times at a fixed scale."
        ),
    )


def _table(
    table: pd.DataFrame, measured: pd.DataFrame, published: list[dict[str, float]]
) -> Iterator[Claim]:
    paper = pd.DataFrame(published).set_index("k")
    gaps = table["k"].map(paper["g_min"])
    found = f"E₁ − E₀ is at least {number(table['true_gap'].min())}, and the table is negative"
    judgement = judge_identity(np.sign(table["true_gap"]) == np.sign(gaps), found)
    yield Claim("table_gap", "Table, Eq. 4", "The table's g_min is E₁ − E₀", judgement, TABLE)

    slope, constant = np.polyfit(paper.index, paper["g_min"], 1)
    judgement = judge_amount(slope, measured["table_slope"])
    yield Claim("slope", "Table", "The slope against k", judgement, MEASURED, uncounted=_FITTED)
    yield Claim(
        "constant",
        "Table",
        "The constant, from data that obeys Eq. 16",
        judge_amount(constant, measured["table_constant"]),
        MEASURED,
        uncounted=_FITTED,
        mistake=bool(constant > 2) * "Eq. 16 caps it at 2.",
    )
    for column, name in (("s", "s"), ("alpha", "α")):
        judgement = judge_share(paper[column].median(), table[column])
        statement = f"{name} at the least gap, for every k"
        yield Claim(column, "Table", statement, judgement, TABLE, uncounted=_FITTED)


def _background(values: pd.Series, text: dict[str, float]) -> Iterator[Claim]:
    subsets, stated = values["subsets_10_of_100"], text["subsets_10_of_100"]
    judgement = judge_identity(stated <= subsets < 10 * stated, f"There are {subsets:.3g}")
    statement = f"The sets of 10 among 100 features are of the order of {stated:g}"
    yield Claim("subsets", "Section I", statement, judgement, FIXED)
    distance = values["pauli_spectra_distance"]
    judgement = judge_identity(distance > 0, f"Those of σˣ and σᶻ differ by {distance:g}")
    statement = "Hamiltonians that do not commute have different eigenvalues"
    yield Claim("spectra", "Eq. 1", statement, judgement, FIXED)
