"""The Ising model of choosing k features, and the penalty that makes it keep exactly k."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import dimod

# Energies that differ by less are equal.
TIE = 1e-12
# How far the default penalty exceeds the proved bound, as a share of the largest coefficient.
_HEADROOM = 0.05


@dataclass(frozen=True)
class Penalty:
    """The term `strength`·(Σx - k)² + `tilt`·(Σx - k).

    >>> empty = IsingProblem(np.zeros(1), np.zeros((1, 1)), k=1)
    >>> all_energies(empty, Penalty(strength=2.0, tilt=0.5)).tolist()
    [1.5, 0.0]
    """

    strength: float
    tilt: float = 0.0


@dataclass(frozen=True)
class IsingProblem:
    """Minimise E(x) = offset - Σ rᵢxᵢ + Σ_{i<j} Wᵢⱼxᵢxⱼ over x in {0, 1}ⁿ with Σx = k.

    `relevance` is r. `coupling` is W: symmetric and nonnegative, with a zero diagonal.

    Their shapes are (n,) and (n, n).

    >>> problem = IsingProblem(np.array([3.0, 2.0, 1.0]), 1 - np.eye(3), k=2)
    >>> problem.size, problem.energy([0, 1])
    (3, -4.0)
    >>> problem.restricted(fixed=[0], free=[1, 2]).energy([0])
    -4.0
    """

    relevance: np.ndarray
    coupling: np.ndarray
    k: int
    offset: float = 0.0

    @property
    def size(self) -> int:
        return len(self.relevance)

    def energy(self, chosen: ArrayLike) -> float:
        """E of the set with these indices, without a penalty."""
        chosen = np.asarray(chosen, dtype=np.intp)
        pairs = self.coupling[np.ix_(chosen, chosen)].sum() / 2
        return float(self.offset - self.relevance[chosen].sum() + pairs)

    def restricted(self, fixed: Sequence[int], free: Sequence[int]) -> IsingProblem:
        """The problem of completing `fixed` from `free`. Energies stay those of the whole set."""
        taken, left = np.asarray(fixed, dtype=np.intp), np.asarray(free, dtype=np.intp)
        relevance = self.relevance[left] - self.coupling[np.ix_(left, taken)].sum(axis=1)
        coupling = self.coupling[np.ix_(left, left)]
        return IsingProblem(relevance, coupling, self.k - len(taken), self.energy(taken))


def selection_problem(relevance: np.ndarray, overlap: np.ndarray, k: int) -> IsingProblem:
    """Total relevance against mean overlap: W = overlap / (k - 1), the corrected Eq. 14.

    If some overlap is negative, all pairs are raised alike and the offset takes it back, so that
    no set of k features changes its energy.

    `relevance` has the shape (n,), and `overlap` (n, n).

    >>> selection_problem(np.array([3.0, 2.0, 1.0]), 1 - np.eye(3), k=3).energy([0, 1, 2])
    -4.5
    """
    coupling = overlap / (k - 1) if k > 1 else np.zeros_like(overlap)
    lift = -coupling.min(initial=0.0)
    coupling += lift
    np.fill_diagonal(coupling, 0)
    return IsingProblem(relevance, coupling, k, -lift * k * (k - 1) / 2)


def size_change_bounds(problem: IsingProblem) -> tuple[float, float]:
    """U and D: a set below k can gain a feature for at most U, one above k lose one for D.

    docs/adiabatic.md has the proof. At k = 0 or n one of the two cases cannot arise, and its
    bound is minus the other, which asks nothing more of the penalty.

    >>> problem = IsingProblem(np.array([3.0, 2.0, 1.0]), 1 - np.eye(3), k=2)
    >>> size_change_bounds(problem)
    (-1.0, -1.0)
    """
    n, k, relevance = problem.size, problem.k, problem.relevance
    # Each row's zero diagonal sorts first.
    rows = np.sort(problem.coupling, axis=1)[:, 1:]
    gain = np.sort(rows[:, n - k :].sum(axis=1) - relevance)
    loss = np.sort(relevance - rows[:, :k].sum(axis=1))[::-1]
    up = gain[k - 1] if k > 0 else -loss[0]
    return float(up), float(loss[k] if k < n else -up)


def sufficient_penalty(problem: IsingProblem, *, tilted: bool = True) -> Penalty:
    """A penalty under which every ground state has exactly k features.

    The strength must exceed max(U, D, 0). A tilt of (D - U)/2 lowers that to max((U + D)/2, 0),
    and so lowers the barriers that an annealer must cross.

    >>> problem = IsingProblem(np.array([3.0, 2.0, 1.0]), 1 - np.eye(3), k=2)
    >>> f"{all_energies(problem, sufficient_penalty(problem)).argmin():03b}"
    '011'
    """
    if not problem.size:
        return Penalty(0.0)
    up, down = size_change_bounds(problem)
    scale = max(np.abs(problem.relevance).max(), problem.coupling.max()) or 1.0
    headroom = _HEADROOM * float(scale)
    if tilted:
        return Penalty(max((up + down) / 2, 0) + headroom, (down - up) / 2)
    return Penalty(max(up, down, 0) + headroom)


def _coefficients(problem: IsingProblem, penalty: Penalty) -> tuple[np.ndarray, np.ndarray, float]:
    """Linear terms, upper-triangular quadratic terms and constant of the penalised energy."""
    k = problem.k
    linear = penalty.strength * (1 - 2 * k) + penalty.tilt - problem.relevance
    quadratic = np.triu(problem.coupling + 2 * penalty.strength, 1)
    return linear, quadratic, problem.offset + penalty.strength * k**2 - penalty.tilt * k


def all_energies(problem: IsingProblem, penalty: Penalty) -> np.ndarray:
    """The penalised energy of all 2ⁿ sets. Bit i of a set's index says if it holds feature i.

    >>> problem = IsingProblem(np.array([3.0, 2.0, 1.0]), 1 - np.eye(3), k=2)
    >>> all_energies(problem, Penalty(0.0)).tolist()
    [0.0, -3.0, -2.0, -4.0, -1.0, -3.0, -2.0, -3.0]
    """
    linear, quadratic, constant = _coefficients(problem, penalty)
    energies = np.array([constant])
    for feature in range(problem.size):
        added = linear[feature : feature + 1]
        for weight in quadratic[:feature, feature]:
            added = np.concatenate([added, added + weight])
        energies = np.concatenate([energies, energies + added])
    return energies


def binary_model(
    problem: IsingProblem, penalty: Penalty, names: Sequence[Hashable] | None = None
) -> dimod.BinaryQuadraticModel:
    """The penalised energy as a dimod model over 0/1 variables, by default named 0 to n - 1.

    >>> problem = IsingProblem(np.array([3.0, 2.0, 1.0]), 1 - np.eye(3), k=2)
    >>> float(binary_model(problem, Penalty(1.0), "abc").energy({"a": 1, "b": 1, "c": 0}))
    -4.0
    """
    import dimod

    model = dimod.BinaryQuadraticModel(*_coefficients(problem, penalty), dimod.BINARY)
    if names is not None:
        model.relabel_variables(dict(enumerate(names)))
    return model
