"""The problems that the adiabatic studies solve."""

import numpy as np

from shofar.datasets.real import load_real
from shofar.selection.hamiltonian import unit_scale
from shofar.selection.problem import (
    IsingProblem,
    Penalty,
    all_energies,
    selection_problem,
    sufficient_penalty,
)
from shofar.selection.scores import Scores, score_columns
from shofar.streams import stream


def draw_scores(data: str, features: int, rows: int, seed: int) -> Scores:
    """MI of the paper's "normal" random data, or of random columns of a real dataset."""
    rng = stream(seed, "adiabatic", data, features)
    if data == "normal":
        return score_columns(rng.normal(size=(rows, features)), rng.normal(size=rows))
    points, labels = load_real(data)
    varying = np.flatnonzero(np.ptp(points, axis=0))
    return score_columns(points[:, rng.choice(varying, features, replace=False)], labels)


def corrected(scores: Scores, k: int) -> IsingProblem:
    return selection_problem(scores.relevance, scores.redundancy, k)


def scaled_energies(problem: IsingProblem, penalty: Penalty | None = None) -> np.ndarray:
    """The corrected H_p, by default with the library's penalty, at the fixed energy scale."""
    return unit_scale(all_energies(problem, penalty or sufficient_penalty(problem)))


def _symmetric(size: int, upper: list[float]) -> np.ndarray:
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size, 1)] = upper
    return matrix + matrix.T


# Three features whose MI sums to 1 (Eq. 16), for the figures that show a single instance.
EXAMPLE = Scores(np.array([0.3, 0.2, 0.1]), _symmetric(3, [0.2, 0.1, 0.1]), None, {})
# Its two most relevant features are redundant, so ranking by relevance misses the optimum.
REFERENCE = IsingProblem(
    np.array([0.6, 0.55, 0.4, 0.1]), _symmetric(4, [0.5, 0.1, 0.05, 0.15, 0.05, 0.02]), k=2
)
REFERENCE_ENERGIES = all_energies(REFERENCE, Penalty(1.0))
