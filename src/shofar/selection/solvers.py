"""Every way to solve a selection problem, behind one function."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shofar.selection.evolution import evolve
from shofar.selection.exact import branch_and_bound
from shofar.selection.hamiltonian import EVOLUTION_QUBITS, check_qubits, unit_scale
from shofar.selection.problem import (
    TIE,
    IsingProblem,
    all_energies,
    binary_model,
    sufficient_penalty,
)
from shofar.selection.tabu import descend, greedy, resize, tabu_search

__all__ = ["SOLVERS", "branch_and_bound", "descend", "greedy", "solve"]

# Operations for the proof that follows every solver, and for solver="exact".
QUICK_PROOF = 4e6
EXACT_SEARCH = 1e9
_MORE_TEAMS = 4
_READS = 100


@dataclass(frozen=True)
class Selection:
    """Indices of exactly k features, and whether no other set has a lower energy, by proof."""

    chosen: np.ndarray
    optimal: bool


def solve(
    problem: IsingProblem,
    solver: Any,
    rng: np.random.Generator,
    options: Mapping[str, Any] | None = None,
) -> Selection:
    """Solve with one of `SOLVERS`, or with a dimod sampler. `options` go to that solver."""
    if problem.k in (0, problem.size):
        return Selection(np.arange(problem.k), True)
    if isinstance(solver, str):
        return SOLVERS[solver](problem, rng, **(options or {}))
    return _sample(problem, rng, solver, options or {})


def _auto(
    problem: IsingProblem, rng: np.random.Generator, budget: float = QUICK_PROOF
) -> Selection:
    search = branch_and_bound(problem, tabu_search(problem, rng), budget)
    if search.finished:
        return Selection(search.chosen, True)
    longer = tabu_search(problem, rng, _MORE_TEAMS)
    return Selection(min(search.chosen, longer, key=problem.energy), False)


def _exact(
    problem: IsingProblem, rng: np.random.Generator, budget: float = EXACT_SEARCH
) -> Selection:
    selection = _auto(problem, rng, budget)
    if not selection.optimal:
        warnings.warn(
            f"Exact search for {problem.k} of {problem.size} features stopped at its limit of "
            f"{budget:.0e} operations. The best set found is not proved optimal. "
            "Raise the limit with solver_options={'budget': ...}.",
            stacklevel=4,
        )
    return selection


def _neal(problem: IsingProblem, rng: np.random.Generator, **options: Any) -> Selection:
    from neal import SimulatedAnnealingSampler

    # Any move changes the count first, so a read freezes once the penalty is a few times the
    # temperature. neal's own range spends most of its sweeps below that.
    strength = sufficient_penalty(problem).strength
    tuned = {"beta_range": (2 / strength, 10 / strength), "num_sweeps": 100, "num_reads": 2000}
    return _sample(problem, rng, SimulatedAnnealingSampler(), tuned | options)


def _adiabatic(
    problem: IsingProblem, rng: np.random.Generator, time: float = 30.0, num_reads: int = 1000
) -> Selection:
    check_qubits(problem.size, EVOLUTION_QUBITS, "Adiabatic evolution")
    energies = unit_scale(all_energies(problem, sufficient_penalty(problem)))
    # The reads are random anyway, so long steps do no harm.
    probabilities = evolve(energies, time, step=3.0)
    reads = rng.choice(len(energies), size=num_reads, p=probabilities / probabilities.sum())
    return _best_read(problem, reads[:, None] >> np.arange(problem.size) & 1)


def _sample(
    problem: IsingProblem, rng: np.random.Generator, sampler: Any, options: Mapping[str, Any]
) -> Selection:
    offered = {"num_reads": _READS, "seed": int(rng.integers(2**31))}
    accepted = {key: offered[key] for key in offered if key in getattr(sampler, "parameters", ())}
    model = binary_model(problem, sufficient_penalty(problem))
    samples = sampler.sample(model, **{**accepted, **options})
    if not len(samples):
        raise RuntimeError(f"{type(sampler).__name__} returned no samples.")
    columns = [samples.variables.index(feature) for feature in range(problem.size)]
    return _best_read(problem, samples.record.sample[:, columns])


def _best_read(problem: IsingProblem, reads: np.ndarray) -> Selection:
    """The best read with k features, as it came: the proof grades it, and never replaces it."""
    inside = reads > 0
    misses = np.abs(inside.sum(axis=1) - problem.k)
    if misses.min():
        warnings.warn(
            f"No read had exactly {problem.k} features, so the nearest were resized greedily.",
            stacklevel=2,
        )
    nearest = np.unique(inside[misses == misses.min()], axis=0)
    chosen = min((resize(problem, np.flatnonzero(read)) for read in nearest), key=problem.energy)
    search = branch_and_bound(problem, chosen, QUICK_PROOF)
    unbeaten = problem.energy(chosen) <= problem.energy(search.chosen) + TIE
    return Selection(chosen, search.finished and unbeaten)


SOLVERS: dict[str, Callable[..., Selection]] = {
    "auto": _auto,
    "exact": _exact,
    "neal": _neal,
    "adiabatic": _adiabatic,
}
