"""Kernels in other libraries' hands, and the projected kernel."""

import pickle

import numpy as np
import pennylane as qml
import pytest
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR, OneClassSVM

from shofar import Backend, FidelityKernel
from shofar.kernels.base import SimulatedKernelWarning
from shofar.kernels.embeddings import resolve
from shofar.kernels.projected import ProjectedKernel

X, NEW = np.split(np.random.default_rng(0).normal(size=(15, 2)), [12])
TARGET = np.sin(X[:, 0])
KINDS = pytest.mark.parametrize("kind", [FidelityKernel, ProjectedKernel])


def device():
    return Backend(qml.device("default.qubit", seed=0))


@KINDS
@pytest.mark.parametrize(
    ("make", "method"),
    [
        (SVR, "predict"),
        (KernelRidge, "predict"),
        (OneClassSVM, "decision_function"),
        (lambda kernel: KernelPCA(2, kernel=kernel), "transform"),
    ],
)
def test_scikit_learn_gets_what_a_precomputed_matrix_gives(kind, make, method):
    kernel = kind("iqp", 0.7)
    ours = getattr(clone(make(kernel=kernel)).fit(X, TARGET), method)(NEW)
    theirs = getattr(make(kernel="precomputed").fit(kernel(X), TARGET), method)(kernel(NEW, X))
    np.testing.assert_allclose(ours, theirs, atol=1e-8)


@KINDS
@pytest.mark.parametrize("embedding", ["iqp", qml.IQPEmbedding])
def test_nystroem_and_pennylane_rebuild_the_matrix(kind, embedding):
    kernel = kind(embedding)
    features = Nystroem(kernel, n_components=5, random_state=0).fit_transform(X[:5])
    np.testing.assert_allclose(features @ features.T, kernel(X[:5]), atol=1e-8)
    np.testing.assert_allclose(qml.kernels.kernel_matrix(NEW, X, kernel), kernel(NEW, X))
    np.testing.assert_allclose(
        qml.kernels.square_kernel_matrix(X[:3, 0], kernel), kernel(X[:3, :1])
    )


def test_single_points_follow_a_change_of_settings():
    kernel = FidelityKernel("angle")
    for changes in (
        {},
        {"scale": [2, 0.5]},
        {"qubits": 3},
        {"depolarizing": 0.2},
        {"embedding": "iqp"},
    ):
        assert kernel.set_params(**changes)(X[0], X[1]) == pytest.approx(kernel(X)[0, 1])


def test_carried_shots_are_seeded_and_independent_from_pair_to_pair():
    kernel = FidelityKernel("angle", shots=100, random_state=0)
    draws = [kernel([0.0], [np.pi / 2]) for _ in range(300)]
    assert np.std(draws) == pytest.approx(0.05, rel=0.15)
    assert clone(kernel)([0.0], [np.pi / 2]) == draws[0]
    assert kernel.exact([[0.0]], [[np.pi / 2]]) == pytest.approx(0.5)


@pytest.mark.parametrize(("kind", "circuits"), [(FidelityKernel, 78), (ProjectedKernel, 36)])
def test_carried_shots_use_the_device_and_pay_once(kind, circuits):
    kernel = kind(device=device(), shots=50)
    model = SVR(kernel=kernel).fit(X, TARGET)
    clone(model).set_params(C=5).fit(X, TARGET)
    assert kernel.backend.spent == kernel.cost(12, shots=50)
    assert kernel.backend.spent.circuits == circuits


@KINDS
def test_a_device_is_never_simulated_silently(kind):
    kernel = kind(device=device())
    with pytest.warns(SimulatedKernelWarning, match="no shots"):
        np.testing.assert_array_equal(kernel(X), kernel.exact(X))
    assert kernel.backend.spent.shots == 0


def test_a_search_reaches_the_kernels_parameters():
    grid = {"kernel__gamma": [1e-4, 0.5]}
    search = GridSearchCV(SVR(kernel=ProjectedKernel("angle")), grid, cv=2).fit(X, TARGET)
    assert search.best_params_ == {"kernel__gamma": 0.5}


@pytest.mark.parametrize(("embedding", "qubits"), [("iqp", 3), ("angle", 6), ("chain+angle", 12)])
def test_the_projected_kernel_matches_pennylanes_reduced_states(embedding, qubits):
    points = np.random.default_rng(1).normal(size=(4, qubits))

    @qml.qnode(qml.device("default.qubit"))
    def reduced(x):
        resolve(embedding)(0.6 * x, range(qubits))
        return qml.state()

    def marginals(state):
        halves = [
            np.moveaxis(state.reshape([2] * qubits), w, 0).reshape(2, -1) for w in range(qubits)
        ]
        return [half @ half.conj().T for half in halves]

    rho = np.array([marginals(reduced(x)) for x in points])
    expected = np.exp(-0.3 * (np.abs(rho[:, None] - rho) ** 2).sum(axis=(2, 3, 4)))
    kernel = ProjectedKernel(embedding, 0.6, gamma=0.3)
    np.testing.assert_allclose(kernel(points), expected, atol=1e-12)
    np.testing.assert_allclose(kernel(points[:1], points), expected[:1], atol=1e-12)


def test_the_peers_own_results_are_reproduced():
    """The numbers are from qiskit-machine-learning 0.9.1 and sQUlearn 0.12.0."""
    library = pytest.importorskip("qiskit.circuit.library")
    matrix = FidelityKernel(library.zz_feature_map(2))([[0.1, 0.7], [0.5, -0.3], [-0.8, 0.2]])
    np.testing.assert_allclose(matrix[np.triu_indices(3, 1)], [0.16277322, 0.44842071, 0.17832243])

    def yz_cx(x, wires, weights):
        for wire in wires:
            qml.RY(weights[2 * wire] + x[wire], wire)
            qml.RZ(weights[2 * wire + 1] + x[wire], wire)
        qml.CNOT([0, 1])

    train, new = np.split(np.random.default_rng(0).uniform(-1, 1, size=(30, 2)), [24])
    kernel = ProjectedKernel(yz_cx, weights=[0.1, 0.2, 0.3, 0.4])
    ridge = KernelRidge(0.01, kernel="precomputed").fit(kernel(train), train[:, 0] ** 2)
    expected = [0.58178185, 0.36367163, 0.56420396, 0.08174081, 0.03356209, 0.33096631]
    np.testing.assert_allclose(ridge.predict(kernel(new, train)), expected, atol=1e-8)


@pytest.mark.parametrize(("qubits", "on_device"), [(3, True), (3, False), (40, False)])
def test_measured_bloch_vectors_scatter_around_the_exact_ones(qubits, on_device):
    kernel = ProjectedKernel("chain+angle", qubits=qubits)
    exact = kernel.bloch_vectors(X)
    kernel.set_params(device=device() if on_device else None)
    errors = (kernel.bloch_vectors(X, 2000, random_state=0) - exact) / np.sqrt(
        (1 - exact**2) / 2000
    )
    assert errors.std() == pytest.approx(1, abs=0.2)


def test_a_point_is_measured_once_even_pair_by_pair():
    kernel = ProjectedKernel(shots=20, random_state=0)
    matrix = qml.kernels.kernel_matrix(X, X, kernel)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(kernel))(X), matrix)
    assert np.linalg.eigvalsh(matrix).min() > 0
    assert not np.allclose(kernel(X, shots=20), matrix)
    assert kernel.estimate(np.tile(X, (2, 1)), X, 20)[1] == kernel.cost(12, shots=20)


@pytest.mark.parametrize(
    ("options", "cause"), [({"gamma": 0}, "gamma must be"), ({"shots": 0.5}, "shots must be")]
)
def test_bad_projected_settings_cost_nothing(options, cause):
    kernel = ProjectedKernel(device=device(), shots=10).set_params(**options)
    with pytest.raises(ValueError, match=cause):
        kernel(X)
    assert kernel.backend.spent.shots == 0
