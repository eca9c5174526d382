"""Searches that keep exactly k features, and so need no penalty."""

import numpy as np

from shofar.selection.problem import TIE, Problem

_WALKERS = 12
_PATIENCE = 60
# Only so many of a set's least useful features are tried for removal, which bounds a step's cost.
_REMOVALS = 12


def resize(problem: Problem, chosen: np.ndarray) -> np.ndarray:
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


def tabu_search(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """The best set that a few walkers find by swapping one feature out and one in (0 < k < n).

    Each makes its best swap, even uphill, and may not undo it for a random number of steps. One
    starts from the greedy set. The search ends after a fixed number of steps without a record.
    """
    n, k, coupling = problem.size, problem.k, problem.coupling
    sets = np.array([rng.permutation(n)[:k] for _ in range(_WALKERS)])
    sets[0] = resize(problem, np.array([], dtype=np.intp))
    # costs[w, j] is what feature j adds to the energy of the rest of walker w's set.
    costs = np.array([coupling[chosen].sum(axis=0) for chosen in sets]) - problem.relevance
    energies = np.array([problem.energy(chosen) for chosen in sets])
    walkers = np.arange(_WALKERS)
    each = walkers[:, None]
    frozen_until = np.zeros((_WALKERS, n), dtype=np.intp)
    longest = [[min(k // 2, 7) + 1], [min((n - k) // 2, 20) + 1]]

    best, record = sets[energies.argmin()].copy(), energies.min()
    step, last_step = 0, _PATIENCE + 2 * k
    while step < last_step:
        step += 1
        frozen = frozen_until >= step
        saved = np.where(frozen, -np.inf, costs)[each, sets]
        places = np.argsort(-saved, axis=1, kind="stable")[:, :_REMOVALS]
        added = np.where(frozen, np.inf, costs)
        added[each, sets] = np.inf
        swaps = added[:, None, :] - coupling[sets[each, places]]
        entering = swaps.argmin(axis=2)
        changes = swaps[each, np.arange(places.shape[1]), entering] - saved[each, places]
        move = changes.argmin(axis=1)
        place, new = places[walkers, move], entering[walkers, move]
        old = sets[walkers, place]

        sets[walkers, place] = new
        energies += changes[walkers, move]
        costs += coupling[new] - coupling[old]
        frozen_until[walkers, [new, old]] = step + rng.integers(longest, size=(2, _WALKERS))
        if energies.min() < record - TIE:
            best, record = sets[energies.argmin()].copy(), energies.min()
            last_step = max(last_step, step + _PATIENCE)
    return np.sort(best)
