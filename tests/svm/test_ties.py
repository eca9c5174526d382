"""Tied optima get one answer, whatever the solver and the arithmetic."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_moons

from shofar.kernels.gram import fidelities
from shofar.kernels.noise import NoiseModel
from shofar.svm.folds import held_out_folds
from shofar.svm.instance import Instance
from shofar.svm.model import KernelModel
from shofar.svm.program import robust_program
from shofar.svm.solve import solve_sweep
from shofar.svm.sparse import solve_sparse, sparse_program
from shofar.svm.ties import chosen_optimum, without_redundant_support

FITS = """
import sys
import numpy as np
from shofar.frugal.training import train_frugal
from shofar.kernels.noise import NoiseModel
from shofar.svm.program import robust_program
from shofar.svm.solve import solve
from shofar.svm.sparse import solve_sparse

kernel, labels = np.load(sys.argv[1]).values()
models = [train_frugal(kernel, labels), solve_sparse(kernel, labels, 3).model]
for train_shots in (None, 10**6):
    settings = {"C": 1000, "shots": 4096, "norm": "l1", "train_shots": train_shots}
    models.append(solve(robust_program(NoiseModel(), 300, **settings), kernel, labels).model)
np.save(sys.argv[2], [[*model.beta, model.intercept] for model in models])
"""


def tied(seed, rows):
    """Repeated points on a symmetric grid."""
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 4, (rows, 3))
    labels = np.where(points @ [1, -1, 1] + rng.normal(0, 1, rows) > 1.5, 1, -1)
    return fidelities("angle", points * np.pi / 4), labels


@pytest.mark.parametrize(("seed", "rows"), [(0, 60), (1, 60), (2, 150), (3, 300)])
def test_both_solvers_choose_the_same_vertex(seed, rows):
    kernel, labels = tied(seed, rows)
    fast, reference = (solve_sparse(kernel, labels, 3, solver=name) for name in ("auto", "cvxpy"))
    np.testing.assert_allclose(fast.model.beta, reference.model.beta, atol=1e-8)
    support = fast.model.support
    assert np.linalg.matrix_rank(kernel[:, support]) == len(support) > 0
    assert fast.gap <= 1e-6


def test_a_row_off_the_margin_can_end_a_tie(monkeypatch):
    monkeypatch.setattr("shofar.svm.ties._FEW_ROWS", 1)
    # Every b from -1 to 1 is as short, with β = (-1 - b, 1 - b). The last row needs b ≥ 1/3, and
    # the first row is the dearer.
    kernel = np.array([[1, 0, -0.05], [0, 1, 0.9], [-0.05, 0.9, 1]])
    instance = Instance(sparse_program(10), kernel, np.array([-1.0, 1, 1]), np.full(3, 10.0))
    beta = chosen_optimum(instance, alpha=np.array([1.0, 1, 0]))
    np.testing.assert_allclose(beta, [-4 / 3, 2 / 3, 0], atol=1e-9)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 kernels")
def test_other_blas_kernels_give_the_same_models(tmp_path):
    np.savez(tmp_path / "tied.npz", *tied(4, 300))
    for core in ("", "Nehalem"):
        command = [sys.executable, "-c", FITS, tmp_path / "tied.npz", tmp_path / f"fits{core}.npy"]
        forced = {"OPENBLAS_CORETYPE": core} if core else {}
        subprocess.run(command, env=os.environ | forced, check=True)
    own, other = np.load(tmp_path / "fits.npy"), np.load(tmp_path / "fitsNehalem.npy")
    np.testing.assert_array_equal(own != 0, other != 0)
    np.testing.assert_allclose(own, other, atol=1e-6)


def test_dropping_redundant_support_keeps_every_decision_and_adds_no_length():
    rng = np.random.default_rng(0)
    points, new = rng.normal(size=(2, 40, 2))
    dense = KernelModel(rng.normal(size=40), 0.3)
    sparse = without_redundant_support(dense, fidelities("angle", points))
    assert sparse.support.size == 9
    assert np.abs(sparse.beta).sum() < np.abs(dense.beta).sum()
    test = fidelities("angle", new, points)
    np.testing.assert_allclose(sparse.decision(test), dense.decision(test), atol=1e-9)


def test_folds_judge_each_copy_once_and_a_class_weight_makes_no_copies():
    classes = np.repeat([0, 1], 9)
    counts = np.r_[np.ones(9), np.arange(3, 12)]
    weights = counts * np.where(classes, 0.37, 5)
    fitted, judged = np.array(held_out_folds(classes, weights)).transpose(1, 0, 2)
    np.testing.assert_allclose(judged.sum(axis=0), weights)
    np.testing.assert_allclose(fitted.sum(axis=1), weights.sum())
    assert not (fitted * judged)[:, :9].any() and (fitted * judged)[:, 9:].all()


@pytest.mark.parametrize("train_shots", [None, 40_000])
def test_a_flat_robust_optimum_does_not_depend_on_the_solver(train_shots):
    points, classes = make_moons(50, noise=0.1, random_state=3)
    kernel, labels = fidelities("iqp+angle", points), 2 * classes - 1
    programs = [
        robust_program(NoiseModel(), 50, C=1000, shots=2**power, norm="l1", train_shots=train_shots)
        for power in (9, 12, 16)
    ]
    sweeps = (solve_sweep(programs, kernel, labels, solver=name) for name in ("auto", "cvxpy"))
    for fast, reference in zip(*sweeps, strict=True):
        np.testing.assert_allclose(fast.model.beta, reference.model.beta, atol=1e-7)
    assert fast.model.support.size


@pytest.mark.parametrize("hint", [[0, 5, 299], range(300)])
def test_a_hint_changes_no_answer(hint):
    kernel, labels = tied(3, 300)
    [hinted] = solve_sweep([sparse_program(3)], kernel, labels, hint=hint)
    plain = solve_sparse(kernel, labels, 3)
    np.testing.assert_allclose(hinted.model.beta, plain.model.beta, atol=1e-8)
