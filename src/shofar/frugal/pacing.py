"""How large to make a round when rounds are few, or circuits and jobs have a price.

A dynamic program on the normal approximation. Its errors cost shots, never validity.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

_DEEPEST = 8  # more rounds ahead would hardly change the next one
_LEVELS, _SCORES = 40, 20
# A label that is left open counts as this many caps of shots.
_OPEN_LABEL = 1.5


class Pace(NamedTuple):
    """`levels` are shares of the cap. With k rounds left, a point at a level whose estimate is z
    standard errors from the hypothesis moves to the level `moves[k - 1, level, z's bin]`.

    `costs[k - 1]` is the expected cost of a new point, in caps.
    """

    levels: np.ndarray
    boundary: float
    moves: np.ndarray
    costs: np.ndarray

    def next_share(self, share: np.ndarray, z: np.ndarray, rounds: float) -> np.ndarray:
        """The share of its cap that each point should have spent after the next round."""
        middles = np.sqrt(self.levels[1:-1] * self.levels[:-2])
        level = middles.searchsorted(share)
        score = (z / self.boundary * _SCORES).astype(int).clip(0, _SCORES - 1)
        target = self.levels[self.moves[int(min(rounds, _DEEPEST)) - 1, level, score]]
        grown = target * share / np.maximum(self.levels[level], 1e-300)
        return np.where((level == 0) | (target == 1), target, np.minimum(grown, 1))


def pace(typical: float, least: float, overhead: float, boundary: float) -> Pace:
    """The best round sizes for a test that settles at `boundary` standard errors.

    The others are shares of the cap: the shots at which a `typical` point's g is one standard
    error, the `least` in a round, and the price of a point's round beyond its shots.
    """
    shares = (2 ** (round(2 * math.log2(s)) / 2) if s else 0 for s in (typical, least, overhead))
    return _solve(*shares, round(boundary, 1))


@lru_cache(256)
def _solve(typical: float, least: float, overhead: float, boundary: float) -> Pace:
    levels = np.r_[0, np.geomspace(min(max(least, typical / 2), 0.5), 1, _LEVELS)]
    edges = np.linspace(0, boundary, _SCORES + 1)
    now, later = levels[:, None, None], levels[None, None, :]
    added = np.maximum(later - now, 1e-300)
    # The sum of the shots is a random walk, whose drift g is normal with the typical median size.
    gain = added / (now + 0.455 * typical)
    walk = (edges[1:] + edges[:-1])[None, :, None] / 2 * np.sqrt(now)
    mean, deviation = (walk * (1 + gain))[..., None], np.sqrt(added * (1 + gain))[..., None]
    reach = edges * np.sqrt(later)[..., None]
    chances = np.diff(ndtr((reach - mean) / deviation) - ndtr((-reach - mean) / deviation))
    allowed = (later - now >= 0.99 * least) | (later == 1)
    outlay = np.where(allowed & (later > now), added + overhead, np.inf)
    # Shots that an open label leaves unspent would still have made its guess better.
    value = np.tile(_OPEN_LABEL * (1 + overhead) + 1.05 * (1 - levels), (_SCORES, 1)).T
    moves, costs = [], []
    for _ in range(_DEEPEST):
        options = outlay + np.einsum("nzmy,my->nzm", chances, value)
        moves.append(options.round(12).argmin(axis=2))
        value[:-1] = options.min(axis=2)[:-1]
        costs.append(value[0, 0])
    return Pace(levels, boundary, np.array(moves), np.array(costs))
