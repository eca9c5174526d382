"""The fast solver against cvxpy, on seeded random problems of every kind."""

import numpy as np
import pytest

from shofar.kernels.noise import NoiseModel
from shofar.svm import rounds
from shofar.svm import solve as solving
from shofar.svm.convexity import TrainingSet
from shofar.svm.instance import Answer
from shofar.svm.program import Program, nominal_program, robust_program
from shofar.svm.solve import solve, solve_sweep

KINDS = ["nominal", "l2", "l1", "linear"]


@pytest.fixture(autouse=True)
def no_fallback(monkeypatch):
    monkeypatch.setattr(solving, "MAX_FALLBACK_ROWS", 0)


def make_program(kind, rows, C, shots, train_shots=None):
    if kind == "nominal":
        return nominal_program(C)
    if kind == "linear":
        return Program(C, "l1", linear=True)
    return robust_program(NoiseModel(), rows, C=C, shots=shots, norm=kind, train_shots=train_shots)


def random_case(make_data, kind, rows, seed):
    rng = np.random.default_rng(seed)
    train_shots = rng.choice([None, None, 400, 40_000])
    kernel, labels = make_data(
        rows,
        rng.choice([1, 2, 4, 7]),
        seed,
        positive_share=rng.choice([0.5, 0.3, 0.1]),
        label_noise=rng.choice([0, 0.5, 3]),
        train_shots=train_shots,
    )
    if seed % 3 == 0:
        # The last four rows repeat the first four, two of them with the other label.
        repeated = np.r_[: rows - 4, :4]
        kernel, labels = kernel[np.ix_(repeated, repeated)], labels[repeated]
        labels[-2:] *= -1
    weights = 10 ** rng.uniform(-1, 1, rows) if seed % 2 else np.ones(rows)
    C, shots = 10 ** rng.uniform(-1, 3), 2 ** rng.integers(4, 22)
    return make_program(kind, rows, C, shots, train_shots), kernel, labels, weights


def assert_agrees_with_cvxpy(*case):
    fast, reference = solve(*case), solve(*case, solver="cvxpy")
    assert fast.gap <= 1e-6
    assert fast.objective == pytest.approx(reference.objective, rel=1e-6)
    assert fast.shift == reference.shift
    assert (len(fast.model.support) == 0) == (len(reference.model.support) == 0)
    return fast, reference


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(30))
def test_small_problems(make_data, kind, seed):
    case = random_case(make_data, kind, 20 + seed, seed)
    fast, reference = assert_agrees_with_cvxpy(*case)
    if kind != "linear":
        expected = reference.model.decision(case[1])
        assert fast.model.decision(case[1]) == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_problems_solved_in_rounds(make_data, kind, seed):
    assert_agrees_with_cvxpy(*random_case(make_data, kind, rounds.SMALL + 10, seed))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(100, 104))
def test_rounds_reach_the_whole_programs_optimum(make_data, monkeypatch, kind, seed):
    case = random_case(make_data, kind, 500, seed)
    in_rounds = solve(*case)
    monkeypatch.setattr(rounds, "SMALL", 500)
    assert in_rounds.objective == pytest.approx(solve(*case).objective, rel=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_kernel_near_the_identity(make_data, kind):
    kernel, labels = make_data(rounds.SMALL + 10, 30)
    assert_agrees_with_cvxpy(make_program(kind, len(labels), 1000, 2**18), kernel, labels)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("C", [1e-8, 1e-3, 1e6, 1e9])
def test_extreme_costs_are_certified(make_data, kind, C):
    assert solve(make_program(kind, 40, C, 2**14), *make_data(40, 4)).gap <= 1e-6


@pytest.mark.parametrize("kind", KINDS)
def test_both_solvers_keep_the_same_support(make_data, kind):
    kernel, labels = make_data(50, 3)
    fast, reference = assert_agrees_with_cvxpy(make_program(kind, 50, 1000, 2**15), kernel, labels)
    assert list(fast.model.support) == list(reference.model.support) != []


@pytest.mark.parametrize("rows", [40, 250])
def test_a_sweep_matches_single_solves(make_data, rows):
    kernel, labels = make_data(rows, 3, train_shots=40_000)
    programs = [
        make_program(kind, rows, C, shots, 40_000)
        for kind in KINDS
        for C, shots in [(1000, 1), (1, 2**12), (10, 2**15), (1000, 2**18)]
    ]
    swept = [solution.objective for solution in solve_sweep(programs, kernel, labels)]
    assert swept == pytest.approx([solve(p, kernel, labels).objective for p in programs], rel=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(10))
def test_the_lower_bound_holds_for_wrong_answers(make_data, kind, seed):
    program, *data = random_case(make_data, kind, 20, seed)
    problem, _ = TrainingSet(*data).pose(program)
    optimum = solve(program, *data, solver="cvxpy").objective
    beta, alpha = next(rounds.answers(problem, np.array([], dtype=int)))
    rng = np.random.default_rng(seed)
    for error in np.repeat([1e-6, 1e-3, 0.1, 3], 10):
        beta_factor, alpha_factor = 1 + error * rng.normal(size=(2, 20))
        wrong = Answer(beta * beta_factor, alpha * alpha_factor * (1 + error))
        assert problem.lower_bound(wrong) <= optimum * (1 + 1e-12)
