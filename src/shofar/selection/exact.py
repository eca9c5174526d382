"""Branch and bound, with its effort limited by a count of operations and never by a clock."""

from dataclasses import dataclass

import numpy as np

from shofar.selection.problem import TIE, IsingProblem

# A node's fixed cost in the interpreter, in matrix entries that take as long.
_NODE_COST = 5_000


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
