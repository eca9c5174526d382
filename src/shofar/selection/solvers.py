"""Every way to solve a selection problem, behind `find_selection`.

The classical searches keep exactly k features, and so need no penalty. Effort is limited by counts
of operations, and never by a clock.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shofar.notes import note
from shofar.selection.evolution import evolve
from shofar.selection.hamiltonian import EVOLUTION_QUBITS, check_qubits, unit_scale
from shofar.selection.problem import (
    TIE,
    IsingProblem,
    all_energies,
    binary_model,
    sufficient_penalty,
)

# Operations for the proof that follows every solver, and for solver="exact".
QUICK_PROOF = 4e6
EXACT_SEARCH = 1e9
_MORE_TEAMS = 4
_READS = 100
_WALKERS = 12
_PATIENCE = 40
# A walker weighs at most so many swaps a step: those that remove its least useful features.
_SWAPS = 50_000
# A node's fixed cost in the interpreter, in matrix entries that take as long.
_NODE_COST = 5_000


@dataclass(frozen=True)
class Selection:
    """Indices of exactly k features, and whether no other set has a lower energy, by proof."""

    chosen: np.ndarray
    optimal: bool


def find_selection(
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
        note(
            f"Exact search for {problem.k} of {problem.size} features stopped at its limit of "
            f"{budget:.0e} operations. The best set found is not proved optimal. "
            "Raise the limit with solver_options={'budget': ...}."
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
        note(f"No read had exactly {problem.k} features, so the nearest were resized greedily.")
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


def resize(problem: IsingProblem, chosen: np.ndarray) -> np.ndarray:
    """Add or drop the best feature, one at a time, until the set has k."""
    inside = np.zeros(problem.size, dtype=bool)
    inside[chosen] = True
    costs = problem.coupling[inside].sum(axis=0) - problem.relevance
    direction = 1 if len(chosen) < problem.k else -1
    for _ in range(abs(problem.k - len(chosen))):
        feature = np.where(inside == (direction < 0), direction * costs, np.inf).argmin()
        inside[feature] = direction > 0
        costs += direction * problem.coupling[feature]
    return np.flatnonzero(inside)


def greedy(problem: IsingProblem) -> np.ndarray:
    return resize(problem, np.array([], dtype=np.intp))


def descend(problem: IsingProblem) -> np.ndarray:
    """The greedy set, after the best swap has been made for as long as one lowers the energy."""
    chosen, coupling = greedy(problem), problem.coupling
    costs = coupling[chosen].sum(axis=0) - problem.relevance
    while 0 < len(chosen) < problem.size:
        changes = costs - coupling[chosen] - costs[chosen, None]
        changes[:, chosen] = np.inf
        place, new = divmod(int(changes.argmin()), problem.size)
        if changes[place, new] > -TIE:
            break
        costs += coupling[new] - coupling[chosen[place]]
        chosen[place] = new
    return np.sort(chosen)


def tabu_search(problem: IsingProblem, rng: np.random.Generator, teams: int = 1) -> np.ndarray:
    """The best set that walkers find by swapping one feature out and one in (0 < k < n).

    Groups of similar features make wide valleys that a walker seldom leaves, so many short walks
    from random sets do better than a few long ones.
    """
    starts = [
        np.array([rng.permutation(problem.size)[: problem.k] for _ in range(_WALKERS)])
        for _ in range(teams)
    ]
    starts[0][0] = greedy(problem)
    found = np.concatenate([_walk(problem, sets, rng) for sets in starts])
    return np.sort(min(found, key=problem.energy))


def _walk(problem: IsingProblem, sets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each walker's best set, once the team has gone some steps without a record.

    A walker makes its best swap, even uphill, and may not undo it for a random number of steps.
    """
    n, k, coupling = problem.size, problem.k, problem.coupling
    # costs[w, j] is what feature j adds to the energy of the rest of walker w's set.
    costs = np.array([coupling[chosen].sum(axis=0) for chosen in sets]) - problem.relevance
    energies = np.array([problem.energy(chosen) for chosen in sets])
    walkers = np.arange(_WALKERS)
    each = walkers[:, None]
    frozen_until = np.zeros((_WALKERS, n), dtype=np.intp)
    longest = [[min(k // 2, 6) + 1], [min((n - k) // 2, 8) + 1]]

    best, records = sets.copy(), energies.copy()
    step, last_step = 0, _PATIENCE + 2 * k
    while step < last_step:
        step += 1
        frozen = frozen_until >= step
        saved = np.where(frozen, -np.inf, costs)[each, sets]
        places = np.argsort(-saved, axis=1, kind="stable")[:, : max(_SWAPS // n, 1)]
        added = np.where(frozen, np.inf, costs)
        added[each, sets] = np.inf
        swaps = coupling[sets[each, places]]
        np.subtract(added[:, None, :], swaps, out=swaps)
        entering = swaps.argmin(axis=2)
        changes = swaps[each, np.arange(places.shape[1]), entering] - saved[each, places]
        move = changes.argmin(axis=1)
        place, new = places[walkers, move], entering[walkers, move]
        old = sets[walkers, place]

        sets[walkers, place] = new
        energies += changes[walkers, move]
        costs += coupling[new] - coupling[old]
        frozen_until[walkers, [new, old]] = step + rng.integers(longest, size=(2, _WALKERS))
        if energies.min() < records.min() - TIE:
            last_step = max(last_step, step + _PATIENCE)
        improved = energies < records - TIE
        best[improved], records[improved] = sets[improved], energies[improved]
    return best


@dataclass(frozen=True)
class Search:
    """The best set seen, whether the search finished, and how many matrix entries it read."""

    chosen: np.ndarray
    finished: bool
    operations: int


def branch_and_bound(problem: IsingProblem, start: np.ndarray, budget: float) -> Search:
    """Prove that the set `start` is optimal, or find the one that is, within `budget` operations.

    With m features still to pick, the energy to come is a sum over their m(m - 1) ordered pairs.
    No feature can add less than its m - 1 cheapest pairs, and no completion less than the m
    lowest of those floors.
    """
    best, record = start, problem.energy(start)
    operations = nodes = 0
    stack: list[tuple[list[int], float, np.ndarray, np.ndarray]] = [
        ([], problem.offset, np.arange(problem.size), -problem.relevance)
    ]
    while stack:
        chosen, energy, candidates, costs = stack.pop()
        missing = problem.k - len(chosen)
        if len(candidates) < missing:
            continue
        if missing == 1:
            if energy + costs.min() < record - TIE:
                best, record = np.array([*chosen, candidates[costs.argmin()]]), energy + costs.min()
            continue
        if operations + len(candidates) ** 2 + nodes * _NODE_COST > budget:
            return Search(np.sort(best), False, operations)
        operations += len(candidates) ** 2
        nodes += 1

        pairs = problem.coupling[candidates][:, candidates] + costs / (missing - 1)
        np.fill_diagonal(pairs, np.inf)
        cheapest = np.partition(pairs, missing - 2, axis=1)[:, : missing - 1]
        floors = (costs + cheapest.sum(axis=1)) / 2
        order = floors.argsort(kind="stable")
        slack = record - TIE - energy - floors[order[:missing]].sum()
        if slack <= 0:
            continue
        viable = order[floors[order] - floors[order[missing - 1]] < slack]
        pick, rest = candidates[viable[0]], viable[1:]
        others = candidates[rest]
        stack.append((chosen, energy, others, costs[rest]))
        with_pick = costs[rest] + problem.coupling[pick, others]
        stack.append(([*chosen, pick], energy + costs[viable[0]], others, with_pick))
    return Search(np.sort(best), True, operations)
