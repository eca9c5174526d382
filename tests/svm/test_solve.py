"""What every solver's answer has in common, and what is refused."""

import subprocess
import sys

import numpy as np
import pytest

from shofar.kernels.noise import NoiseModel
from shofar.svm import reference
from shofar.svm import solve as solving
from shofar.svm.instance import Answer
from shofar.svm.program import Program, implied_delta, nominal_program, robust_program
from shofar.svm.solve import SolverError, solve
from shofar.svm.sparse import solve_sparse, solve_sparse_sweep

both_solvers = pytest.mark.parametrize("solver", ["auto", "cvxpy"])
PROGRAMS = [
    nominal_program(10),
    Program(10, "l2", radius=0.01, shift=0.01),
    Program(10, "l1", radius=0.01, shift=0.01),
    Program(10, "l1", linear=True),
]
every_program = pytest.mark.parametrize("program", PROGRAMS)


@both_solvers
@pytest.mark.parametrize("norm", ["l2", "l1"])
@pytest.mark.parametrize(("share", "intercept"), [(0.5, 0), (0.3, -1), (0.7, 1)])
def test_too_few_shots_give_a_constant_classifier(make_data, solver, norm, share, intercept):
    kernel, labels = make_data(40, positive_share=share)
    program = robust_program(NoiseModel(), 40, C=1000, shots=1, norm=norm)
    solution = solve(program, kernel, labels, solver=solver)
    assert not solution.model.beta.any()
    assert solution.model.intercept == intercept
    assert solution.objective == pytest.approx(2 * 1000 * 40 * min(share, 1 - share))


@every_program
@pytest.mark.parametrize("rows", [3, 301])
@pytest.mark.parametrize("entry", [0.0, 1.0])
def test_a_kernel_that_tells_nothing_gives_the_larger_class(program, rows, entry):
    model = solve(program, np.full((rows, rows), entry), (-1) ** np.arange(rows)).model
    assert (len(model.support), model.intercept) == (0, 1)


@both_solvers
def test_an_intercept_that_is_not_unique_is_the_middle_one(solver):
    # Both α are at C, so the scores are 0.1 and -0.3, and any b in [-0.7, 0.9] is optimal.
    model = solve(nominal_program(0.1), np.diag([1.0, 3.0]), [1, -1], solver=solver).model
    assert model.beta == pytest.approx([0.1, -0.1])
    assert model.intercept == pytest.approx(0.1)


@every_program
def test_the_pruned_model_attains_the_objective(make_data, program):
    kernel, labels = make_data(60, 3)
    solution = solve(program, kernel, labels)
    beta = solution.model.beta
    size = np.linalg.norm(beta, int(program.norm[1]))
    slack = 1 + program.radius * size - labels * solution.model.decision(kernel)
    penalty = size if program.linear else (beta @ kernel @ beta + program.shift * beta @ beta) / 2
    assert 10 * np.maximum(slack, 0).sum() + penalty == pytest.approx(solution.objective, rel=1e-6)


@both_solvers
@pytest.mark.parametrize(("entry", "support"), [(1e5, 3), (1e7, 2)])
def test_coefficients_below_a_millionth_of_the_largest_are_pruned(solver, entry, support):
    # Each βⱼ is about 1/Kⱼⱼ.
    model = solve(nominal_program(10), np.diag([1, 1, entry]), [1, -1, 1], solver=solver).model
    assert len(model.support) == support


@pytest.mark.parametrize("norm", ["l2", "l1"])
def test_the_shift_is_raised_just_enough(make_data, norm):
    kernel, labels = make_data(40, train_shots=415)
    shots = {"shots": 2**16, "train_shots": 415}
    program = robust_program(NoiseModel(), 40, C=1000, norm=norm, **shots)
    shift = solve(program, kernel, labels).shift
    assert shift > program.shift
    assert 0 < np.linalg.eigvalsh(kernel)[0] + shift < 2e-6 * shift
    assert implied_delta(NoiseModel(), shift, **shots) < 0.01


def test_the_nominal_program_shifts_an_indefinite_spectrum(make_data):
    kernel, labels = make_data(40, train_shots=100)
    deficit = -np.linalg.eigvalsh(kernel)[0]
    solution = solve(nominal_program(10), kernel, labels)
    repaired = solve(nominal_program(10), kernel + deficit * np.eye(40), labels)
    assert (solution.shift, repaired.shift) == (pytest.approx(deficit), 0)
    assert solution.model.beta == pytest.approx(repaired.model.beta, abs=1e-6)


def test_a_weight_counts_as_copies_of_the_row(make_data):
    kernel, labels = make_data(30, label_noise=1)
    weights = np.arange(30) % 3
    copies = np.repeat(np.arange(30), weights)
    weighted = solve(nominal_program(1), kernel, labels, weights).model
    repeated = solve(nominal_program(1), kernel[np.ix_(copies, copies)], labels[copies]).model
    assert weighted.beta == pytest.approx(np.bincount(copies, repeated.beta), abs=1e-6)
    assert weighted.intercept == pytest.approx(repeated.intercept)


@every_program
def test_a_row_of_no_weight_is_never_measured(make_data, program):
    kernel, labels = make_data(30)
    model = solve(program, kernel, labels, np.arange(30) >= 10).model
    assert model.support.min() >= 10


def test_large_costs_give_one_hard_margin(make_data):
    kernel, labels = make_data(40, 3)
    high, higher = solve_sparse_sweep(kernel, labels, [1e4, 1e6])
    assert high.model.beta == pytest.approx(higher.model.beta, abs=1e-6)
    assert (labels * higher.model.decision(kernel)).min() == pytest.approx(1)


def wrong_answers(problem, *_):
    yield Answer(problem.labels, problem.costs / 2)


@every_program
def test_cvxpy_takes_over_from_an_inaccurate_solve(make_data, monkeypatch, program):
    kernel, labels = make_data(30)
    expected = solve(program, kernel, labels).objective
    monkeypatch.setattr(solving, "answers", wrong_answers)
    assert solve(program, kernel, labels).objective == pytest.approx(expected, rel=1e-6)


@both_solvers
@every_program
def test_an_inaccurate_solve_is_never_returned(make_data, monkeypatch, solver, program):
    monkeypatch.setattr(solving, "answers", wrong_answers)
    monkeypatch.setattr(reference, "ATTEMPTS", [{"solver": "CLARABEL", "max_iter": 3}])
    with pytest.raises(SolverError, match="duality gap"):
        solve(program, *make_data(30), solver=solver)


def test_the_fast_solver_does_not_import_cvxpy():
    script = (
        "import sys; from shofar.svm.sparse import solve_sparse;"
        "solve_sparse([[1, 0], [0, 1]], [1, -1], 10); assert 'cvxpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kernel": np.eye(3)}, "2×2 kernel matrix"),
        ({"kernel": [[1, np.nan], [np.nan, 1]]}, "NaN"),
        ({"kernel": [[1, 0.5], [0.4, 1]]}, "not symmetric"),
        ({"labels": [0, 1]}, r"\+1 or -1"),
        ({"labels": [1, 1]}, "each class"),
        ({"labels": np.ones(20_001)}, "at most 20,000 rows"),
        ({"weights": [1, 0]}, "each class"),
        ({"weights": [1, -1]}, "not negative"),
        ({"cost": 0}, "positive and finite"),
        ({"cost": np.inf}, "positive and finite"),
        ({"solver": "mosek"}, "'mosek'"),
    ],
)
def test_bad_data_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        solve_sparse(**{"kernel": np.eye(2), "labels": [1, -1], "cost": 1} | change)


@pytest.mark.parametrize(
    "change", [{"shots": 0}, {"train_shots": -1}, {"delta": 1}, {"norm": "l3"}]
)
def test_bad_settings_are_refused_by_name(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        robust_program(NoiseModel(), 40, **{"C": 1, "shots": 100} | change)
