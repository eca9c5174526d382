"""How the corrected gap and run times grow with n, k and the penalty, beside classical cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import comb
from time import process_time

import numpy as np
import pandas as pd

from shofar.papers.studies.adiabatic.instances import corrected, draw_scores, scaled_energies
from shofar.papers.studies.summary import over_seeds
from shofar.selection.problem import sufficient_penalty
from shofar.selection.solvers import branch_and_bound, greedy
from shofar.selection.spectrum import gap_profile

QUANTITIES = ["g_min", "T_global", "T_local", "subsets", "operations"]
_SECONDS = ["exact search, seconds", "gap simulation, seconds"]
# Enough for three digits of the gap and of both times.
_TOLERANCE = 1e-2


def _points(
    qubits: Sequence[int], sweep_qubits: int, penalty_factors: Sequence[float]
) -> Iterator[tuple[str, float, int, int, float]]:
    """The sweep, its variable's value, n, k, and the multiple of the sufficient penalty."""
    yield from (("n", n, n, n // 2, 1) for n in qubits)
    yield from (("k", k, sweep_qubits, k, 1) for k in range(1, sweep_qubits))
    yield from (("penalty", f, sweep_qubits, sweep_qubits // 2, f) for f in penalty_factors)


def sweeps(
    seed: int,
    data: str,
    rows: int,
    qubits: Sequence[int],
    sweep_qubits: int,
    penalty_factors: Sequence[float],
) -> pd.DataFrame:
    scores = {n: draw_scores(data, n, rows, seed) for n in {*qubits, sweep_qubits}}
    records = []
    for sweep, x, n, k, factor in _points(qubits, sweep_qubits, penalty_factors):
        problem = corrected(scores[n], k)
        penalty = sufficient_penalty(problem)
        energies = scaled_energies(problem, replace(penalty, strength=factor * penalty.strength))
        start = process_time()
        search = branch_and_bound(problem, greedy(problem), np.inf)
        searched = process_time()
        profile = gap_profile(energies, _TOLERANCE)
        seconds = searched - start, process_time() - searched
        # The greedy start reads a row of the matrix for each feature that it picks.
        operations = n * k + search.operations
        values = profile.minimum, profile.global_time, profile.local_time, comb(n, k), operations
        records.append((data, sweep, x, n, k, *values, *seconds))
    return pd.DataFrame(records, columns=["data", "sweep", "x", "n", "k", *QUANTITIES, *_SECONDS])


def scaling_tables(seeds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """All seeds without wall-clock times, the figure's data, the table by n, and the timings."""
    keys = ["data", "sweep", "x"]
    sizes = seeds[seeds["sweep"] == "n"].groupby(["data", "n", "k"], sort=False)
    table = sizes[QUANTITIES].median()
    table.insert(1, "highest seed", sizes["g_min"].max())
    table.insert(1, "lowest seed", sizes["g_min"].min())
    return {
        "scaling": seeds.drop(columns=_SECONDS),
        "adiabatic_scaling": over_seeds(
            seeds.melt(keys, QUANTITIES, "quantity"), [*keys, "quantity"]
        ),
        "adiabatic_run_times": table.reset_index(),
        "timings": sizes[_SECONDS].median().reset_index(),
    }
