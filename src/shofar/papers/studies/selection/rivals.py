"""The Ising selector's choice beside those of the usual ways to choose features."""

import numpy as np
from sklearn.feature_selection import SelectKBest

from shofar.selection.selector import IsingSelector

ISING = "IsingSelector"


def choices(
    points: np.ndarray, labels: np.ndarray, k: int, rng: np.random.Generator
) -> dict[str, tuple[int, ...]]:
    """The k columns that each method picks. All pick from the same usable columns."""
    selector = IsingSelector(k).fit(points, labels)
    usable = np.setdiff1d(np.arange(points.shape[1]), list(selector.set_aside_))
    relevance, redundancy = selector.relevance_, selector.redundancy_
    chosen = {
        ISING: selector.get_support(indices=True),
        "greedy mRMR": usable[greedy_mrmr(relevance[usable], redundancy[usable][:, usable], k)],
        "SelectKBest": usable[SelectKBest(k=k).fit(points[:, usable], labels).get_support()],
        "random": rng.choice(usable, k, replace=False),
    }
    return {method: tuple(np.sort(columns).tolist()) for method, columns in chosen.items()}


def greedy_mrmr(relevance: np.ndarray, redundancy: np.ndarray, k: int) -> list[int]:
    """Peng, Long and Ding's rule: add the most relevance less mean redundancy with those chosen."""
    chosen = [int(relevance.argmax())]
    while len(chosen) < k:
        merit = relevance - redundancy[chosen].mean(axis=0)
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
    return chosen
