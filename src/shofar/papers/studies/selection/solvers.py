"""How often each solver reaches the best energy."""

import warnings
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from shofar.papers.studies.selection.data import TABLES
from shofar.selection.problem import IsingProblem, selection_problem
from shofar.selection.scores import score_columns
from shofar.selection.solvers import branch_and_bound, find_selection, greedy
from shofar.streams import stream

# Energies pass between jobs with seven digits.
_SAME_ENERGY = 1e-7
_PROOF_BUDGET = 2e8
_CHAINS = 64


def fixed_problems(dataset: str, k: Sequence[int]) -> list[IsingProblem]:
    """One problem for each k. Seeds vary the solvers, and the table stays that of seed 0."""
    scores = score_columns(*TABLES[dataset](0))
    usable = [index for index in range(len(scores.relevance)) if index not in scores.flaws]
    wholes = (selection_problem(scores.relevance, scores.redundancy, count) for count in k)
    return [whole.restricted([], usable) for whole in wholes]


def long_anneal(problem: IsingProblem, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Metropolis chains of random swaps, slowly cooled. It shares no code with the tabu search."""
    n, k, coupling = problem.size, problem.k, problem.coupling
    orders = rng.permuted(np.tile(np.arange(n), (_CHAINS, 1)), axis=1)
    chains = np.arange(_CHAINS)
    costs = coupling[orders[:, :k]].sum(axis=1) - problem.relevance
    for temperature in costs.std() * np.geomspace(0.3, 0.001, steps):
        inner, outer = rng.integers(k, size=_CHAINS), rng.integers(k, n, size=_CHAINS)
        old, new = orders[chains, inner], orders[chains, outer]
        change = costs[chains, new] - costs[chains, old] - coupling[old, new]
        moved = np.flatnonzero(change < temperature * rng.exponential(size=_CHAINS))
        orders[moved, inner[moved]], orders[moved, outer[moved]] = new[moved], old[moved]
        costs[moved] += coupling[new[moved]] - coupling[old[moved]]
    return min(orders[:, :k], key=problem.energy)


def best_energies(dataset: str, k: Sequence[int], anneal_steps: int) -> pd.DataFrame:
    """The yardstick: exact search from the greedy set or, where that stops, long annealing."""
    records = []
    for problem in fixed_problems(dataset, k):
        search = branch_and_bound(problem, greedy(problem), _PROOF_BUDGET)
        best = problem.energy(search.chosen)
        if not search.finished:
            rng = stream(0, "selection", "anneal", dataset, problem.k)
            best = min(best, problem.energy(long_anneal(problem, anneal_steps, rng)))
        records.append(
            {
                "dataset": dataset,
                "features": problem.size,
                "k": problem.k,
                "best energy": best,
                "from": "exact search" if search.finished else "long annealing",
                "greedy's excess": round(problem.energy(greedy(problem)) - best, 9),
            }
        )
    return pd.DataFrame(records)


def solver_runs(
    seeds: Sequence[int], dataset: str, k: Sequence[int], repeats: int, neal_reads: int
) -> pd.DataFrame:
    """`repeats` runs of the default solver and one of neal, for each seed and k."""
    runs = [("auto", None)] * repeats + [("neal", {"num_reads": neal_reads})]
    records = []
    for problem in fixed_problems(dataset, k):
        for seed in seeds:
            rng = stream(seed, "selection", "solvers", dataset, problem.k)
            for solver, options in runs:
                with warnings.catch_warnings(action="ignore"):
                    found = find_selection(problem, solver, rng, options)
                energy = problem.energy(found.chosen)
                records.append((dataset, problem.k, solver, seed, energy, found.optimal))
    return pd.DataFrame(records, columns=["dataset", "k", "solver", "seed", "energy", "proved"])


def solver_table(best: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    keys = ["dataset", "k"]
    runs = runs.merge(best, on=keys)
    runs["reached"] = runs["energy"] <= runs["best energy"] + _SAME_ENERGY * runs["energy"].abs()
    default, neal = (runs[runs["solver"] == name].groupby(keys) for name in ("auto", "neal"))
    shares = {
        "default's runs": default.size(),
        "default reaches it": default["reached"].mean(),
        "default proves it": default["proved"].mean(),
        "neal reaches it": neal["reached"].mean(),
    }
    return best.join(pd.DataFrame(shares), on=keys)


def enumerated_optimum(problem: IsingProblem) -> np.ndarray:
    sets = np.array(list(combinations(range(problem.size), problem.k)))
    energies = -problem.relevance[sets].sum(axis=1)
    for first, second in combinations(sets.T, 2):
        energies += problem.coupling[first, second]
    return sets[energies.argmin()]


def neal_against_enumeration(seeds: Sequence[int], k: Sequence[int]) -> pd.DataFrame:
    """The dimod model of the breast cancer data, annealed with neal, beside every set of k."""
    names = load_breast_cancer().feature_names
    records = []
    for problem in fixed_problems("breast_cancer", k):
        best = enumerated_optimum(problem)
        optimum = problem.k, "; ".join(names[best]), problem.energy(best)
        for seed in seeds:
            found = find_selection(
                problem, "neal", stream(seed, "selection", "neal", problem.k)
            ).chosen
            records.append((*optimum, seed, problem.energy(found), np.array_equal(found, best)))
    return pd.DataFrame(records, columns=["k", "features", "best", "seed", "energy", "same"])


def enumeration_table(seeds: pd.DataFrame) -> pd.DataFrame:
    groups = seeds.groupby("k")
    columns = {
        "optimal features, by enumeration": groups["features"].first(),
        "their energy": groups["best"].first(),
        "neal's energy, median": groups["energy"].median(),
        "neal's energy, worst seed": groups["energy"].max(),
        "share of seeds where neal finds them": groups["same"].mean(),
    }
    return pd.DataFrame(columns).reset_index()
