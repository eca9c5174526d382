"""Each program against its equations in the paper, written out with none of the library."""

from math import log, sqrt

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import SVC

from shofar.kernels.noise import NoiseModel
from shofar.svm.program import implied_delta, nominal_program, robust_program
from shofar.svm.solve import solve
from shofar.svm.sparse import solve_sparse

both_solvers = pytest.mark.parametrize("solver", ["auto", "cvxpy"])
DELTA = 0.01


def kappa(delta):
    return sqrt(2 * log(1 / delta))


def confidence_interval(delta, T, c):
    """Eq. 54."""
    return c / (2 * sqrt(T)) * kappa(delta)


def optimal_value(K, y, C, margin_term, matrix):
    """Eqs. 48, 58, 63 and 69, with the two constraints whose terms each program gives."""
    m = len(y)
    beta, b, xi, t = cp.Variable(m), cp.Variable(), cp.Variable(m), cp.Variable()
    constraints = [
        xi >= 0,
        xi >= 1 + margin_term(beta) - cp.multiply(y, K @ beta + b),
        t >= cp.quad_form(beta, matrix, assume_PSD=True) / 2,
    ]
    return cp.Problem(cp.Minimize(C * cp.sum(xi) + t), constraints).solve("CLARABEL")


def program_8(K, y, C):
    return optimal_value(K, y, C, lambda beta: 0, K)


def program_47_or_62(K, y, C, N, c, p):
    """Eqs. 49 and 50 for p = 2; Eqs. 64 and 66 for p = 1."""
    m = len(y)
    return optimal_value(
        K,
        y,
        C,
        lambda beta: c / (2 * sqrt(N)) * kappa(DELTA / m) * cp.norm(beta, p),
        K + c / (2 * sqrt(N)) * kappa(DELTA) * np.eye(m),
    )


def program_57_or_68(K, y, C, N, T, c, p, delta_2_prime):
    """Eqs. 59 and 60 for p = 2; Eqs. 70 and 71 for p = 1."""
    m = len(y)
    return optimal_value(
        K,
        y,
        C,
        lambda beta: (
            c / (2 * sqrt(N)) * kappa(DELTA / m) * cp.norm(beta, p)
            + confidence_interval(DELTA / m, T, c) * cp.norm(beta, p)
        ),
        K
        + c / (2 * sqrt(N)) * kappa(DELTA) * np.eye(m)
        + confidence_interval(delta_2_prime, T, c) * np.eye(m),
    )


@both_solvers
@pytest.mark.parametrize("C", [1, 1000])
def test_program_8(make_data, solver, C):
    kernel, labels = make_data(40, 3)
    solution = solve(nominal_program(C), kernel, labels, solver=solver)
    assert solution.objective == pytest.approx(program_8(kernel, labels, C), rel=1e-5)


@both_solvers
@pytest.mark.parametrize(("circuit", "c"), [("gates", 1), ("swap", 2)])
@pytest.mark.parametrize(("p", "N"), [(2, 2**10), (1, 2**15)])
def test_programs_47_and_62(make_data, solver, circuit, c, p, N):
    kernel, labels = make_data(40)
    program = robust_program(NoiseModel(circuit), 40, C=1000, shots=N, norm=f"l{p}")
    solution = solve(program, kernel, labels, solver=solver)
    assert len(solution.model.support) > 0
    expected = program_47_or_62(kernel, labels, 1000, N, c, p)
    assert solution.objective == pytest.approx(expected, rel=1e-5)


@both_solvers
@pytest.mark.parametrize(("p", "N", "T"), [(2, 2**7, 415), (2, 2**16, 415), (1, 2**15, 41_470)])
def test_programs_57_and_68(make_data, solver, p, N, T):
    kernel, labels = make_data(40, train_shots=T)
    program = robust_program(NoiseModel(), 40, C=1000, shots=N, norm=f"l{p}", train_shots=T)
    solution = solve(program, kernel, labels, solver=solver)
    assert len(solution.model.support) > 0
    delta_2_prime = implied_delta(NoiseModel(), solution.shift, shots=N, train_shots=T)
    if solution.shift == program.shift:
        assert delta_2_prime == pytest.approx(DELTA)
    expected = program_57_or_68(kernel, labels, 1000, N, T, 1, p, delta_2_prime)
    assert solution.objective == pytest.approx(expected, rel=1e-5)


@both_solvers
@pytest.mark.parametrize("cost", [0.3, 10, 1e4])
def test_linear_program(make_data, solver, cost):
    kernel, labels = make_data(40, 3, label_noise=0.5)
    weights = np.linspace(0.5, 2, 40)
    signed = labels[:, None] * kernel
    # The unknowns are β's positive and negative parts, b and ξ.
    expected = linprog(
        np.r_[np.ones(80), 0, cost * weights],
        A_ub=-np.column_stack([signed, -signed, labels, np.eye(40)]),
        b_ub=-np.ones(40),
        bounds=[(0, None)] * 80 + [(None, None)] + [(0, None)] * 40,
    )
    solution = solve_sparse(kernel, labels, cost, weights, solver)
    assert solution.objective == pytest.approx(expected.fun, rel=1e-5)
    assert solution.model.beta == pytest.approx(expected.x[:40] - expected.x[40:80], abs=1e-4)


@both_solvers
def test_nominal_coefficients_are_the_dual_ones_on_a_singular_kernel(make_data, solver):
    kernel, labels = make_data(60)
    assert np.linalg.matrix_rank(kernel) == 9
    model = solve(nominal_program(10), kernel, labels, solver=solver).model
    libsvm = SVC(C=10, kernel="precomputed", tol=1e-10).fit(kernel, labels)
    assert set(model.support) == set(libsvm.support_)
    assert model.beta[libsvm.support_] == pytest.approx(libsvm.dual_coef_[0], abs=2e-3)
    assert model.intercept == pytest.approx(libsvm.intercept_[0], abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_hard_margin_support_vectors_sit_on_the_margin(make_data, seed):
    kernel, labels = make_data(40, 3, seed)
    model = solve(nominal_program(1e5), kernel, labels).model
    margins = labels * model.decision(kernel)
    assert margins[model.support] == pytest.approx(1, abs=1e-8)
    assert margins.min() > 1 - 1e-8
