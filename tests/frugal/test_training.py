import cvxpy as cp
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_circles, make_classification, make_moons
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from shofar.datasets.synthetic import make_split
from shofar.frugal.rule import training_margin
from shofar.frugal.training import ConstantModelWarning, Refiner, train_frugal
from shofar.kernels.gram import fidelities
from shofar.svm.convexity import TrainingSet
from shofar.svm.sparse import solve_sparse


def matrices(points, classes, rows, embedding="angle"):
    kernel, labels = fidelities(embedding, points), 2 * classes - 1
    return kernel[:rows, :rows], labels[:rows], kernel[rows:, :rows], labels[rows:]


@pytest.mark.parametrize("seed", range(3))
def test_separable_classes_get_a_hard_margin_of_nearly_least_length(seed):
    kernel, labels, *_ = matrices(*make_moons(50, random_state=seed), 50, "iqp+angle")
    beta, intercept = cp.Variable(50), cp.Variable()
    constraints = [cp.multiply(labels, kernel @ beta + intercept) >= 1]
    least = cp.Problem(cp.Minimize(cp.norm1(beta)), constraints).solve(solver="HIGHS")
    model = train_frugal(kernel, labels, guarantee="margin")
    assert (labels * model.decision(kernel)).min() > 1 - 1e-5
    assert least * (1 - 1e-4) <= np.abs(model.beta).sum() <= least * 1.0501


def test_levelling_lowers_the_mean_margin():
    kernel, labels, *_ = matrices(*make_moons(50, random_state=0), 50, "iqp+angle")
    shortest = solve_sparse(kernel, labels, 1e4).model
    level = Refiner(kernel, labels, np.ones(50)).level(shortest)
    assert labels @ level.decision(kernel) < 0.95 * labels @ shortest.decision(kernel)


@pytest.mark.parametrize("seed", range(3))
def test_the_default_guarantee_trades_the_least_margin_for_the_mean_cost(seed):
    split = make_split("checkerboard", seed + 100, train=100, test=2, standardise="all", scale=3.2)
    kernel, labels = fidelities("iqp", split.train_x), split.train_y
    models = [train_frugal(kernel, labels, guarantee=name) for name in ("any", "margin")]
    soft, hard = (labels * m.decision(kernel) / np.abs(m.beta).sum() for m in models)
    assert 0 < soft.min() < hard.min()
    assert np.mean(soft**-2) < np.mean(hard**-2)


def test_overlapping_classes_get_a_short_soft_margin_without_losing_accuracy():
    points, classes = make_circles(900, noise=0.2, factor=0.5, random_state=0)
    kernel, labels, test, truth = matrices(np.tile(points, 2), classes, 150)
    model, strict = train_frugal(kernel, labels), train_frugal(kernel, labels, cost=1e4)
    nominal = SVC(kernel="precomputed", C=3).fit(kernel, labels).score(test, truth)
    assert np.mean(model.labels(test) == truth) > nominal - 0.02
    assert np.abs(model.beta).sum() < np.abs(strict.beta).sum() / 10


def test_a_faint_kernel_is_still_fitted():
    points, classes = make_circles(60, factor=0.5, random_state=0)
    kernel, labels, *_ = matrices(0.2 * points, classes, 60)
    np.testing.assert_array_equal(train_frugal(kernel, labels).labels(kernel), labels)


def test_the_reference_solver_gives_the_same_model():
    kernel, labels, *_ = matrices(*make_moons(40, noise=0.3, random_state=0), 40, "iqp")
    fast, reference = (train_frugal(kernel, labels, solver=name) for name in ("auto", "cvxpy"))
    np.testing.assert_allclose(fast.decision(kernel), reference.decision(kernel), atol=1e-3)


def test_the_margin_is_positive_and_at_most_its_definition():
    rng = np.random.default_rng(0)
    assert training_margin(np.array([0.7, 1.0, 3.0])) == 0.7
    assert training_margin(np.array([0.0, 0.0, 0.0, -0.4, 2.0])) == 0.4
    for rows in range(5, 220):
        margins = np.r_[-0.5, rng.normal(1, 1, rows)]
        assert 0 < training_margin(margins, np.ones(rows + 1)) <= np.quantile(abs(margins), 0.1)


def test_a_kernel_that_can_fit_label_noise_is_not_allowed_to():
    points, classes = make_classification(
        1300, 8, n_informative=7, n_redundant=0, flip_y=0.2, random_state=1
    )
    kernel, labels, rows, truth = matrices(0.7 * scale(points), classes, 300)
    model = train_frugal(kernel, labels)
    memorised = solve_sparse(kernel, labels, 1e4).model
    assert (memorised.labels(kernel) == labels).all()
    assert np.mean(model.labels(rows) == truth) > np.mean(memorised.labels(rows) == truth) + 0.04
    assert np.abs(model.beta).sum() < np.abs(memorised.beta).sum() / 5


def accuracies(points, classes, rows, seed):
    """The test accuracy of the frugal model and of the nominal SVM."""
    order = np.random.default_rng(seed).permutation(len(classes))
    kernel, labels, test, truth = matrices(points[order], classes[order], rows)
    frugal = np.mean(train_frugal(kernel, labels).labels(test) == truth)
    return frugal, SVC(kernel="precomputed", C=100).fit(kernel, labels).score(test, truth)


@pytest.mark.filterwarnings("ignore::shofar.frugal.training.ConstantModelWarning")
@pytest.mark.parametrize("table", ["unscaled", "thirty columns", "faint parity"])
def test_it_is_neither_constant_nor_far_below_the_nominal_svm(table):
    points, classes = load_breast_cancer(return_X_y=True)
    if table == "faint parity":
        points = np.random.default_rng(0).uniform(-0.4, 0.4, (600, 3))
        classes = (points.prod(axis=1) > 0).astype(int)
    else:
        points = points[:, 20:28] if table == "unscaled" else scale(points)
    frugal, nominal = np.mean([accuracies(points, classes, 200, seed) for seed in range(6)], axis=0)
    assert frugal > nominal - 0.02


def test_a_constant_model_is_announced():
    labels = np.r_[np.ones(30), -np.ones(10)]
    with pytest.warns(ConstantModelWarning, match="no model did better"):
        train_frugal(np.ones((40, 40)), labels)
    with pytest.warns(ConstantModelWarning, match="C = 0.001"):
        train_frugal(np.eye(40), labels, cost=0.001)


def test_a_table_of_few_distinct_rows_needs_few_support_vectors():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 2, (900, 4))
    kernel, labels, test, _ = matrices(
        1.5 * points, (points.sum(1) + (rng.random(900) < 0.1)) % 2, 600
    )
    model = train_frugal(kernel, labels)
    assert model.support.size <= 16
    np.testing.assert_array_equal(model.labels(test), 2 * (points[600:].sum(1) % 2) - 1)


def test_the_support_never_exceeds_the_kernels_rank():
    kernel, labels, *_ = matrices(*make_circles(80, factor=0.5, noise=0.03, random_state=0), 80)
    assert train_frugal(kernel, labels).support.size <= np.linalg.matrix_rank(kernel) == 9


def test_a_large_table_is_solved_whole_only_once(monkeypatch):
    points, classes = make_classification(2500, 5, n_redundant=0, flip_y=0.1, random_state=0)
    kernel, labels, test, truth = matrices(0.5 * scale(points), classes, 1500)
    sizes, pose = [], TrainingSet.pose
    monkeypatch.setattr(TrainingSet, "pose", lambda s, p: sizes.append(len(s.labels)) or pose(s, p))
    model = train_frugal(kernel, labels)
    assert [size for size in sizes if size > 600] == [1500]
    nominal = SVC(kernel="precomputed", C=100).fit(kernel, labels).score(test, truth)
    assert np.mean(model.labels(test) == truth) > nominal - 0.02
