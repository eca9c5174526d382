import math

import numpy as np
import pennylane as qml
import pytest

from shofar import FidelityKernel
from shofar.kernels.embeddings import resolve
from shofar.kernels.gram import fidelities
from shofar.simulator.states import MemoryLimitError, states


def pennylane_states(circuit, X, qubits):
    @qml.qnode(qml.device("default.qubit", wires=qubits))
    def state(x):
        circuit(x, list(range(qubits)))
        return qml.state()

    return np.array([state(x.copy()) for x in X])


def points(rows, features, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, features))


def indexes_one_point(x, wires):
    for wire in wires:
        qml.RY(x[wire] * x[0], wire)
    qml.CNOT([2, 0])
    qml.Rot(x[-1], 0.3, np.sin(x[1]), 0)


def mixes_features(x, wires):
    unit = x / np.linalg.norm(x) - x.mean() + np.sum(x) + x[::-1] @ np.eye(len(x))
    qml.IQPEmbedding(np.where(unit > 0, unit, np.outer(x, x)[[0, 1, 2], [1, 2, 0]]), wires, 2)


def array_algebra(x, wires):
    weights = points(3, 3)
    angles = np.clip(weights @ x + x @ weights + x @ x, -1, x.max()).round(3)
    padded = np.reshape(np.concatenate([angles, [0.5], x[1:]]), (2, 3))
    qml.AngleEmbedding(padded.T[:, 0] + padded.sum(axis=0) * np.linalg.norm(x, axis=-1), wires)


def branches(x, wires):
    for wire in wires:
        (qml.RX if x[wire] > 0 else qml.RY)(x[wire], wire)
    if x[0] > x[1]:
        qml.CZ([0, 1])


def branches_rarely(x, wires):
    qml.AngleEmbedding(x, wires)
    if not np.all(x < x.size - 1.5):
        qml.CNOT([1, 2])


def branches_deeply(x, wires):
    for rank, value in enumerate(sorted([*x, *(x**2)])):
        qml.RY(value, wires[rank % 3])
        qml.CZ([0, 1 + rank % 2])


def needs_floats(x, wires):
    for wire in wires:
        qml.RX(math.atan(x[wire]), wire)
    qml.CRY(float(x[0]), [int(abs(x[1]) * 5) % 2, 2])


def swallows_errors(x, wires):
    try:
        angle = max(float(x[0]), 0.0)
    except Exception:
        angle = 0.0
    qml.RX(angle, 0)


def asks_for_type(x, wires):
    qml.RX(x[0] if isinstance(x, np.ndarray) else 1.0, 0)


def edits_its_input(x, wires):
    view = x[:2]
    x *= 2
    qml.AngleEmbedding(view, wires)


def sums_in_place(x, wires):
    angle = x[0]
    angle += x[1]
    qml.RY(angle, 0)
    qml.RY(x[0], 1)


def amplitudes(x, wires):
    qml.AmplitudeEmbedding(x, [2, 0], pad_with=0.5)
    qml.CRX(x[0], [0, 1])


def basis(x, wires):
    qml.BasisEmbedding((x > 0).astype(int), wires)
    qml.AngleEmbedding(x, wires, rotation="Y")


def templates(x, wires):
    qml.QAOAEmbedding(x, points(2, 6), wires)
    qml.StronglyEntanglingLayers(points(6, 3).reshape(2, 3, 3), wires)
    qml.adjoint(qml.IQPEmbedding)(x, wires)


def own_matrices(x, wires):
    unitary = np.linalg.qr(points(8, 8) + 1j * points(8, 8, seed=1))[0]
    qml.AngleEmbedding(x, wires)
    qml.QubitUnitary(unitary.T, [2, 0, 1])
    qml.QubitUnitary(qml.RY.compute_matrix(x[0]).real.T, 1)
    qml.RX(2, 0)
    qml.RY(x[1] > 0, 2)


def symbolic(x, wires):
    qml.Hadamard(1)
    qml.ctrl(qml.RY, control=[1, 2], control_values=[1, 0])(x[0], 0)
    qml.pow(qml.RX(x[1], 2), 3)
    qml.Barrier(wires)
    qml.PauliRot(x[2], "XYZ", wires)
    qml.ctrl(qml.GlobalPhase(x[0]), 1)
    qml.exp(qml.X(0) @ qml.Y(2), 1j * x[1])


CIRCUITS = [
    *("angle", "iqp", "iqp+angle", "angle+iqp"),
    *(indexes_one_point, mixes_features, array_algebra, branches, branches_rarely, branches_deeply),
    *(needs_floats, swallows_errors, asks_for_type, edits_its_input, sums_in_place),
    *(amplitudes, basis, templates, own_matrices, symbolic),
]


@pytest.mark.parametrize("embedding", CIRCUITS)
@pytest.mark.parametrize("rows", [2, 3, 14])
def test_matches_pennylane_point_by_point(embedding, rows):
    X = points(rows, 3, seed=4)
    vectors = pennylane_states(resolve(embedding), X, 3)
    expected = np.abs(vectors @ vectors.conj().T) ** 2
    kernel = FidelityKernel(embedding)
    np.testing.assert_allclose(kernel(X), expected, atol=1e-12)
    np.testing.assert_allclose(kernel(X[:1], X[1:]), expected[:1, 1:], atol=1e-12)
    np.testing.assert_array_equal(kernel(X), kernel(X).T)
    np.testing.assert_array_equal(X, points(rows, 3, seed=4))


@pytest.mark.parametrize("seed", range(24))
def test_random_circuits_give_pennylanes_states(seed):
    rng = np.random.default_rng(seed)
    qubits = 3 + seed % 9
    names = "Hadamard PauliX PauliY S T RX RY RZ Rot U2 U3 PhaseShift CNOT CNOT CZ CY SWAP CRX CRY "
    names += "CRZ CRot ControlledPhaseShift IsingXX IsingYY IsingZZ IsingXY Toffoli CSWAP MultiRZ"
    gates = [getattr(qml, name) for name in rng.choice(names.split(), 40)]
    places = [rng.permutation(qubits)[: gate.num_wires or 3].tolist() for gate in gates]

    def circuit(x, wires):
        for index, (gate, place) in enumerate(zip(gates, places, strict=True)):
            angles = [
                x[(index + k) % 2] if (index + k) % 3 else 0.7 for k in range(gate.num_params)
            ]
            gate(*angles, wires=place)

    X = points(1 if seed % 4 == 0 else 12, 2, seed)
    overlaps = (states(circuit, X, qubits).conj() * pennylane_states(circuit, X, qubits)).sum(1)
    np.testing.assert_allclose(np.abs(overlaps), 1, atol=1e-12)


def test_composed_names_apply_the_left_one_first():
    def circuit(x, wires):
        qml.IQPEmbedding(x, wires)
        qml.AngleEmbedding(x, wires)

    X = points(4, 2)
    np.testing.assert_allclose(
        states(resolve("iqp+angle"), X), pennylane_states(circuit, X, 2), atol=1e-12
    )


def test_rows_across_chunks_and_blocks():
    X = points(300, 10) / 4
    device = qml.device("default.qubit")
    vectors = qml.QNode(lambda: (qml.IQPEmbedding(X, range(10)), qml.state())[1], device)()
    matrix = FidelityKernel()(X)
    np.testing.assert_allclose(matrix, np.abs(vectors @ vectors.conj().T) ** 2, atol=1e-12)
    np.testing.assert_allclose(FidelityKernel()(X, X[:7]), matrix[:, :7], atol=1e-12)
    np.testing.assert_array_equal(matrix, matrix.T)


def test_a_long_side_is_streamed_across_branches(monkeypatch):
    monkeypatch.setattr("shofar.kernels.gram._STREAMED_AMPLITUDES", 64)
    X, kernel = points(40, 5), FidelityKernel(branches)
    np.testing.assert_allclose(kernel(X, X[:3]), kernel(X)[:, :3], atol=1e-12)


def test_angle_kernel_has_its_closed_form_at_any_width():
    X = points(20, 70)
    expected = (np.cos(0.2 * (X[:, None] - X) / 2) ** 2).prod(axis=2)
    np.testing.assert_allclose(FidelityKernel("angle", scale=0.2)(X), expected, atol=1e-12)


@pytest.mark.parametrize(("convert", "most"), [(lambda value: value, 2), (float, 100)])
def test_each_state_is_prepared_once_not_each_pair(convert, most):
    calls = []

    def circuit(x, wires):
        for wire in wires:
            qml.RX(convert(x[wire]), wire)
        calls.append(x)

    FidelityKernel(circuit)(points(100, 5))
    assert len(calls) <= most


def test_spare_qubits_repeat_the_features():
    X = points(5, 2)
    np.testing.assert_allclose(FidelityKernel(qubits=4)(X), FidelityKernel()(np.tile(X, 2)))


def test_embedding_by_import_path():
    X = points(5, 2)
    np.testing.assert_allclose(FidelityKernel("pennylane:IQPEmbedding")(X), FidelityKernel()(X))


@pytest.mark.parametrize(
    ("embedding", "shape", "cause"),
    [
        ("iqp", (300, 20), "too many qubits.*300 states of 20"),
        ("angle+iqp", (10, 5000), "too many qubits"),
        ("angle", (50_000, 2), "50,000 × 50,000"),
    ],
)
def test_refuses_what_does_not_fit_in_memory(embedding, shape, cause):
    with pytest.raises(MemoryLimitError, match=cause):
        FidelityKernel(embedding)(np.ones(shape))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"embedding": "zz"}, "embedding must be.*'zz'"),
        ({"embedding": "shofar:missing"}, "cannot import"),
        ({"embedding": lambda x, wires: qml.RX(x[0], 5)}, r"wires \[5\]"),
        ({"embedding": lambda x, wires: qml.BitFlip(0.1, 0)}, "BitFlip is not a unitary"),
        ({"embedding": lambda x, wires: qml.state()}, "measure nothing"),
        ({"embedding": lambda x, wires: qml.RX(x, 0)}, "one point"),
        ({"embedding": lambda x, wires: qml.RX(x[0] * np.nan, 0)}, "NaN"),
        ({"embedding": lambda x, wires: qml.StatePrep(x, 0)}, "norm"),
        ({"qubits": 1}, "each of 2 features"),
        ({"scale": np.nan}, "scale must be"),
        ({"circuit": "hadamard"}, "circuit must be"),
        ({"depolarizing": 1.5}, "depolarizing must be"),
    ],
)
def test_bad_settings_name_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        FidelityKernel(**options)(points(2, 2))


def test_bad_points_name_the_cause():
    with pytest.raises(ValueError, match="NaN"):
        FidelityKernel()([[0, np.nan]])
    with pytest.raises(ValueError, match="X has 2 features, but Y has 3"):
        FidelityKernel()(points(2, 2), points(2, 3))


def test_a_circuit_that_sorts_its_point_in_place_leaves_the_callers_array_alone():
    def sorting(x, wires):
        x.sort()
        qml.AngleEmbedding(x, wires)

    X = np.random.default_rng(0).normal(size=(9, 3))
    given = X.copy()
    np.testing.assert_allclose(fidelities(sorting, given), fidelities("angle", np.sort(X)))
    np.testing.assert_array_equal(given, X)
