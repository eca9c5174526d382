import json

import numpy as np
import pennylane as qml
import pytest
from sklearn.kernel_ridge import KernelRidge

from shofar import FidelityKernel, NominalSVC
from shofar.estimators.embedding_training import AccuracyWarning, train_for_shots
from shofar.estimators.probe import ProbeClassifier
from shofar.estimators.saving import export, restore
from shofar.kernels.alignment import align, alignment
from shofar.kernels.assessment import assess_kernel
from shofar.kernels.embeddings import resolve
from shofar.simulator.gradients import Differentiated
from shofar.simulator.measuring import bloch_cotangents, bloch_vectors
from shofar.simulator.states import states


def points(rows, features, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, features))


def every_gate(x, wires):
    qml.AmplitudeEmbedding(x, [2, 0], pad_with=0.5, normalize=True)
    names = "RX RZ Rot IsingZZ U2 CRX PhaseShift CRZ CNOT U3 CRot IsingXY ControlledPhaseShift RY"
    for index, gate in enumerate(getattr(qml, name) for name in names.split()):
        angles = (np.sin(x[(index + k) % 3]) * x[0] for k in range(gate.num_params))
        gate(*angles, wires=[(index - k) % 3 for k in range(gate.num_wires)])
    qml.QubitUnitary(qml.RX.compute_matrix(x[1]), 1)


def branches(x, wires):
    qml.Hadamard(0)
    (qml.RZ if x[0] > 0 else qml.RY)(x[1], 0)
    qml.CRX(x[2], [0, 1])
    qml.RZ(0.3, 1)


def phase_first(x, wires):
    qml.Hadamard(0)
    qml.RZ(x[0], 0)
    qml.RX(x[1], 1)
    qml.CRY(x[2], [0, 2])
    qml.SWAP([1, 2])
    qml.Rot(x[0], 0.2, x[1], 2)
    qml.IsingYY(0.4, [2, 0])


@pytest.mark.parametrize(
    "circuit", [resolve("iqp"), resolve("iqp+angle+chain+angle"), every_gate, branches, phase_first]
)
@pytest.mark.parametrize("rows", [1, 7])
def test_gradients_match_differences_of_the_states(circuit, rows):
    X, observable = points(rows, 3), points(8, 8) + 1j * points(8, 8, seed=1)
    observable += observable.conj().T

    def expectations(X):
        return np.vecdot(vectors := states(circuit, X), vectors @ observable.T).real

    found = Differentiated(circuit, X, 3, memory_gb=1)
    assert found.registers == [[0, 1, 2]]
    expected = [(expectations(X + h) - expectations(X - h)) / 2e-5 for h in 1e-5 * np.eye(3)]
    gradient = found.gradient([found.states[0] @ observable.T])
    np.testing.assert_allclose(gradient, np.transpose(expected), atol=1e-6)


def layered(x, wires, weights):
    qml.AngleEmbedding(x, wires)
    qml.StronglyEntanglingLayers(weights, wires)
    qml.AngleEmbedding(x, wires)


def test_a_template_that_needs_plain_weights_still_runs_on_all_points_at_once():
    calls = []

    def template(x, wires, weights):
        calls.append(x)
        qml.AngleEmbedding(x, wires)
        qml.BasicEntanglerLayers(weights, wires, rotation=qml.RY)
        qml.AngleEmbedding(x, wires)

    def written_out(x, wires, weights):
        qml.AngleEmbedding(x, wires)
        qml.AngleEmbedding(weights[0], wires, rotation="Y")
        qml.CNOT(wires)
        qml.AngleEmbedding(x, wires)

    X = points(100, 2)
    first, second = (
        align(FidelityKernel(circuit, weights=[[0.3, 0.6]]), X, X[:, 0] > 0, steps=2).weights
        for circuit in (template, written_out)
    )
    np.testing.assert_allclose(first, second, atol=1e-6)
    assert np.abs(first - [0.3, 0.6]).max() > 0.01
    assert len(calls) < 100


def test_alignment_is_pennylanes():
    X, kernel = points(8, 2), FidelityKernel()
    y = np.sign(X[:, 0])
    expected = qml.kernels.target_alignment(X, y, kernel, rescale_class_labels=False)
    assert alignment(kernel(X), y, centered=False) == pytest.approx(expected)


def test_training_ends_where_pennylanes_gradient_vanishes():
    X = points(24, 3)
    y = np.sign(X[:, 0] * X[:, 1] + 0.3)
    centre = np.eye(24) - 1 / 24
    ideal = centre @ np.outer(y, y) @ centre

    @qml.qnode(qml.device("default.qubit"))
    def prepare(scale, weights):
        layered(X * scale, range(3), weights)
        return qml.state()

    def theirs(scale, weights):
        vectors = prepare(scale, weights)
        matrix = centre @ qml.numpy.abs(vectors @ qml.numpy.conj(vectors).T) ** 2 @ centre
        return (matrix * ideal).sum() / ((matrix**2).sum() * (ideal**2).sum()) ** 0.5

    start = FidelityKernel(layered, 0.5, weights=points(3, 3)[None])
    trained = align(start, X, y)
    by_scale, by_weight = qml.grad(theirs, argnums=[0, 1])(trained.scale, trained.weights)
    assert max(np.abs(by_weight).max(), np.abs(by_scale * trained.scale).max()) < 5e-3
    assert alignment(trained(X), y) == pytest.approx(theirs(trained.scale, trained.weights))
    assert alignment(trained(X), y) > 2 * alignment(start(X), y)
    assert start.scale == 0.5
    assert align(start, X, y, train="weights", steps=2).scale == 0.5


@pytest.mark.parametrize(
    "target", [lambda x: x > 0, lambda x: np.digitize(x, [-0.5, 0.5]).astype(str), np.tanh]
)
def test_training_finds_the_one_feature_that_matters_among_many_registers(target):
    X = points(300, 9)
    scale = align(FidelityKernel("angle", 0.3), X, target(X[:, 6]), rows=150).scale
    assert scale[6] > 3 * np.delete(scale, 6).max()


def test_training_stays_within_the_circuits_domain():
    X = np.linspace(-1, 1, 30)[:, None]
    kernel = FidelityKernel(lambda x, wires: qml.RY(np.arccos(x[0]), 0), scale=0.5)
    assert 0.9 < align(kernel, X, X[:, 0] > 0, centered=False).scale[0] <= 1
    assert list(assess_kernel(kernel, X, X[:, 0] > 0).concentration.scale) == [1 / 8, 1 / 4, 0.5, 1]
    with pytest.raises(ValueError, match="NaN"):
        align(kernel, 3 * X, X[:, 0] > 0)


def test_bloch_cotangents_give_the_slope_of_a_function_of_bloch_vectors():
    X, slopes, circuit = points(4, 3), points(12, 3).reshape(4, 3, 3), resolve("iqp+angle")

    def function(X):
        return (slopes * bloch_vectors(states(circuit, X))).sum(axis=(1, 2))

    found = Differentiated(circuit, X, 3, memory_gb=1)
    expected = [(function(X + h) - function(X - h)) / 2e-5 for h in 1e-5 * np.eye(3)]
    gradient = found.gradient([bloch_cotangents(found.states[0], slopes)])
    np.testing.assert_allclose(gradient, np.transpose(expected), atol=1e-6)


def test_training_for_shots_saves_them_on_new_rows_without_using_the_device():
    X, new = points(120, 4), points(300, 4, seed=1)
    kernel = FidelityKernel("iqp", 0.3, device=qml.device("default.qubit"))
    trained = train_for_shots(kernel, X, X[:, 2] > 0)
    assert trained.backend is kernel.backend
    assert kernel.backend.spent.shots == 0
    before, after = (
        ProbeClassifier(k.set_params(device=None), random_state=0).fit(X, X[:, 2] > 0).measure(new)
        for k in (kernel, trained)
    )
    assert after["shots"].mean() < before["shots"].mean() / 2
    assert np.mean(after["label"] == (new[:, 2] > 0)) > 0.95


def test_an_accuracy_out_of_reach_is_named():
    X, y = points(30, 2), np.arange(30) % 3
    with pytest.warns(AccuracyWarning, match="accuracy of 99.0%"):
        train_for_shots(FidelityKernel("angle"), X, y, 0.99)
    with pytest.raises(ValueError, match="accuracy must be a share"):
        train_for_shots(FidelityKernel("angle"), X, y, 95)


def test_a_trained_kernel_is_saved_and_restored():
    X = points(30, 3)
    y = X[:, 0] > 0
    trained = align(FidelityKernel("pennylane:QAOAEmbedding", weights=points(1, 6)), X, y, steps=5)
    model = NominalSVC(trained).fit(X, y)
    restored = restore(json.loads(json.dumps(export(model))), allow_import=True)
    np.testing.assert_allclose(restored.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize(
    ("kernel", "options", "cause"),
    [
        (FidelityKernel(), {"train": "gamma"}, "train must hold"),
        (FidelityKernel(), {"train": "weights"}, "no weights"),
        (FidelityKernel(weights=[1.0]), {}, "'iqp' has no weights"),
        (FidelityKernel(scale=[1.0, 2.0]), {}, "2 scales.*3 features"),
        (FidelityKernel(scale=[1.0, -2.0, 1.0]), {}, "scale must be"),
        (FidelityKernel("chain", qubits=40), {}, "too many qubits"),
        ("rbf", {}, "must be a FidelityKernel"),
    ],
)
def test_bad_training_names_the_cause(kernel, options, cause):
    with pytest.raises(ValueError, match=cause):
        align(kernel, points(6, 3), [0, 1] * 3, **options)


def test_the_assessments_figures_match_their_definitions():
    X, kernel = points(40, 3), FidelityKernel("iqp", 0.7, circuit="swap")
    y = np.where(X[:, 0] + 0.5 * points(40, 1, seed=1)[:, 0] > 0, 1, -1)
    report, matrix = assess_kernel(kernel, X, y), kernel(X)

    def left_out(row, ridge):
        rest = np.arange(40) != row
        model = KernelRidge(ridge, kernel="precomputed").fit(matrix[rest][:, rest] + 1e6, y[rest])
        return np.sign(model.predict(matrix[[row]][:, rest] + 1e6)[0]) == y[row]

    accuracies = [np.mean([left_out(row, r) for row in range(40)]) for r in (0.01, 0.1, 1, 10)]
    assert report.accuracy == max(accuracies)

    centred = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum())
    ratios = np.linalg.eigvals(np.linalg.solve(centred @ centred.T + 0.01 * np.eye(40), matrix))
    linear = report.classical.set_index("kernel").geometric_difference["linear"]
    assert linear == pytest.approx(np.sqrt(ratios.real.max()))

    errors = (kernel(X, shots=report.entry_shots, random_state=0) - matrix)[np.triu_indices(40, 1)]
    assert errors.std() == pytest.approx(report.spread / 10, rel=0.1)
    assert report.matrix_shots == kernel.cost(40, shots=report.entry_shots).shots

    narrow = report.concentration.query("qubits == 2 and scale == 1.4").iloc[0]
    entries = FidelityKernel("iqp", 1.4)(X[:, :2])[np.triu_indices(40, 1)]
    assert (narrow["mean"], narrow.spread) == pytest.approx((entries.mean(), entries.std()))


def test_each_verdict():
    X = np.random.default_rng(0).uniform(0, 2 * np.pi, (200, 2))
    periodic, coins = np.sin(12 * X[:, 0]) > 0, points(200, 1)[:, 0] > 0
    for scale, y, verdict in [
        (12, periodic, "promising"),
        (0.5, X[:, 0] > 3, "classical"),
        (0.5, coins, "uninformative"),
        (0.001, X[:, 0] > 3, "concentrated"),
    ]:
        assert assess_kernel(FidelityKernel("angle", scale), X, y).verdict == verdict


def test_an_assessment_of_equal_rows_is_finite_and_spends_nothing():
    kernel = FidelityKernel(device=qml.device("default.qubit"), shots=10)
    report = assess_kernel(kernel, np.ones((10, 2)), [0, 1] * 5)
    assert report.verdict == "concentrated"
    assert np.isfinite(report.concentration).all(axis=None)
    assert np.isfinite(report.classical.iloc[:, 1:]).all(axis=None)
    assert kernel.backend.spent.shots == 0
