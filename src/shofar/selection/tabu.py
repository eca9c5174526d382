"""Searches that keep exactly k features, and so need no penalty."""

import numpy as np

from shofar.selection.problem import TIE, IsingProblem

_WALKERS = 12
_PATIENCE = 40
# A walker weighs at most so many swaps a step: those that remove its least useful features.
_SWAPS = 50_000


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
