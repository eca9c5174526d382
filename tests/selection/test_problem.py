from itertools import combinations, product

import dimod
import numpy as np
import pytest

from shofar.selection.problem import (
    Penalty,
    all_energies,
    binary_model,
    selection_problem,
    size_change_bounds,
    sufficient_penalty,
)
from shofar.selection.solvers import branch_and_bound, find_selection, resize, tabu_search


def random_problem(seed, size, k, signed=False):
    """Relevance and overlap of very different sizes, sometimes sparse and sometimes tied."""
    rng = np.random.default_rng(seed)
    relevance = rng.random(size) * 10 ** rng.uniform(-2, 1)
    overlap = np.triu(rng.random((size, size)) ** rng.choice([1, 6]) - signed / 2, 1)
    if seed % 4 == 0:
        relevance, overlap = relevance.round(), overlap.round()
    return selection_problem(relevance, overlap + overlap.T, k)


def lowest_energy(problem):
    return min(map(problem.energy, combinations(range(problem.size), problem.k)))


@pytest.mark.parametrize("tilted", [False, True])
def test_every_ground_state_has_k_features(tilted):
    for seed, size in product(range(40), range(1, 9)):
        for k in range(1, size + 1):
            whole = random_problem(seed, size, k, signed=seed % 3 == 0)
            # Forcing a feature makes relevance negative, and reaches k = 0.
            for problem in (whole, whole.restricted([0], range(1, size))):
                energies = all_energies(problem, sufficient_penalty(problem, tilted=tilted))
                ground = np.flatnonzero(energies < energies.min() + 1e-9)
                assert set(np.bitwise_count(ground)) == {problem.k}


def test_the_bound_on_the_penalty_can_be_tight():
    problem = selection_problem(np.array([0.9, 0.5, 0.4]), np.zeros((3, 3)), k=2)
    bound = max(size_change_bounds(problem))
    assert bound == pytest.approx(0.4)
    sizes = [
        int(all_energies(problem, Penalty(f * bound)).argmin()).bit_count() for f in (0.99, 1.01)
    ]
    assert sizes == [3, 2]


def test_dimod_and_the_diagonal_hold_the_written_energy():
    problem, penalty = random_problem(1, 5, 3), Penalty(0.7, -0.2)
    model, diagonal = binary_model(problem, penalty), all_energies(problem, penalty)
    for index in range(32):
        x = index >> np.arange(5) & 1
        excess = x.sum() - 3
        written = x @ problem.coupling @ x / 2 - problem.relevance @ x
        written += 0.7 * excess**2 - 0.2 * excess
        assert [model.energy(dict(enumerate(x))), diagonal[index]] == pytest.approx([written] * 2)


def test_negative_overlap_keeps_its_energy():
    overlap = np.array([[0, -0.4, 0.2], [-0.4, 0, 0], [0.2, 0, 0]])
    problem = selection_problem(np.array([0.1, 0.2, 0.3]), overlap, k=3)
    assert problem.coupling.min() == 0
    assert problem.energy([0, 1, 2]) == pytest.approx(-0.6 - 0.2 / 2)


@pytest.mark.parametrize("seed", range(12))
def test_searches_agree_with_enumeration(seed):
    for k in range(1, 11):
        problem = random_problem(seed, 11, k, signed=seed % 2)
        best = pytest.approx(lowest_energy(problem), abs=1e-10)
        search = branch_and_bound(problem, np.arange(k), np.inf)
        walked = tabu_search(problem, np.random.default_rng(seed))
        assert search.finished
        assert len(set(search.chosen)) == len(set(walked)) == k
        assert problem.energy(search.chosen) == best
        assert problem.energy(walked) == best


def test_exact_search_stops_at_its_limit_and_says_so():
    overlap = np.triu(np.random.default_rng(0).random((80, 80)), 1)
    problem = selection_problem(np.zeros(80), overlap + overlap.T, 20)
    with pytest.warns(UserWarning, match=r"20 of 80 features stopped at its limit of 1e\+06"):
        selection = find_selection(problem, "exact", np.random.default_rng(0), {"budget": 1e6})
    assert len(selection.chosen) == 20
    assert not selection.optimal


@pytest.mark.parametrize("start", [[], [4], [0, 1, 2, 3, 4]])
def test_resizing_reaches_k(start):
    problem = selection_problem(np.arange(5.0), np.zeros((5, 5)), k=2)
    assert resize(problem, np.array(start, dtype=int)).tolist() == [3, 4]


class FixedSampler:
    def __init__(self, read):
        self.read = read

    def sample(self, model):
        # Samplers may return their variables in any order.
        read = dict(reversed(list(enumerate(self.read))))
        return dimod.SampleSet.from_samples_bqm(read, model, sort_labels=False)


def test_a_poor_read_is_kept_and_is_not_called_optimal():
    problem = selection_problem(np.arange(4.0), np.zeros((4, 4)), k=2)
    selection = find_selection(problem, FixedSampler([1, 1, 0, 0]), np.random.default_rng(0))
    assert (selection.chosen.tolist(), selection.optimal) == ([0, 1], False)


def test_reads_of_the_wrong_size_are_resized_with_a_warning():
    problem = selection_problem(np.arange(4.0), np.zeros((4, 4)), k=2)
    with pytest.warns(UserWarning, match="No read had exactly 2"):
        selection = find_selection(problem, FixedSampler([1, 1, 1, 0]), np.random.default_rng(0))
    assert selection.chosen.tolist() == [1, 2]
