from itertools import combinations, pairwise

import numpy as np
import pennylane as qml
import pytest
from scipy.stats import chisquare

from shofar import FidelityKernel
from shofar.devices.circuits import all_zeros, every_outcome
from shofar.kernels.embeddings import resolve
from shofar.kernels.outcomes import outcome_features
from shofar.kernels.probes import LocalProbe, OverlapProbe
from shofar.simulator.chain import prepare_chains
from shofar.simulator.draws import keys
from shofar.simulator.states import MemoryLimitError, states
from shofar.simulator.tracing import trace


def points(rows, features, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, features))


def chains(circuit, X, qubits, tolerance=1e-9):
    return prepare_chains(trace(circuit, X, qubits), [*range(qubits)], range(len(X)), tolerance, 1)


def distances(found, vectors):
    """The trace distance of each chain from its state vector."""
    dense = np.ones((len(vectors), 1, 1))
    for site in found.sites:
        dense = np.einsum("pia,pasb->pisb", dense, site).reshape(len(site), -1, site.shape[3])
    dense = dense[..., 0]
    return np.linalg.norm(dense - np.vecdot(vectors, dense)[:, None] * vectors, axis=1)


@pytest.mark.parametrize("seed", range(8))
def test_random_circuits_give_pennylanes_states(seed):
    rng = np.random.default_rng(seed)
    qubits = 3 + seed
    names = "Hadamard T RX RY RZ Rot CNOT CNOT CZ CY SWAP CRX CRot IsingXX IsingXY Toffoli MultiRZ"
    gates = [getattr(qml, name) for name in rng.choice(names.split(), 30)]
    places = [rng.permutation(qubits)[: gate.num_wires or 3].tolist() for gate in gates]

    def circuit(x, wires):
        qml.AmplitudeEmbedding(x, [2, 0], pad_with=0.3, normalize=True)
        for index, (gate, place) in enumerate(zip(gates, places, strict=True)):
            if index % 10 or x[0] > 0:
                gate(*(x[(index + k) % 3] for k in range(gate.num_params)), wires=place)

    X = points(5, 3, seed)
    state = qml.QNode(
        lambda x: (circuit(x, None), qml.state())[1], qml.device("default.qubit", wires=qubits)
    )
    assert distances(chains(circuit, X, qubits), np.array([state(x) for x in X])).max() < 1e-9


@pytest.mark.parametrize("tolerance", [1e-6, 1e-3, 0.1])
def test_truncation_stays_within_the_bound_that_it_reports(tolerance):
    circuit, X = resolve("+".join(["chain"] * 6)), 0.6 * points(6, 10)
    found = chains(circuit, X, 10, tolerance)
    actual = distances(found, states(circuit, X))
    assert found.bond < chains(circuit, X, 10, 1e-13).bond
    assert (actual <= found.errors + 1e-13).all()
    assert tolerance / 100 < actual.max() <= found.errors.max() <= tolerance


def ising_kernel(X):
    """One layer's overlap is the partition function of an Ising chain."""
    spins = np.array([1, -1])
    fields, bonds = X[:, None] - X, (X[:, 1:] * X[:, :-1])[:, None] - X[:, 1:] * X[:, :-1]
    total = np.exp(0.5j * fields[..., :1] * spins) / 2
    for wire in range(1, X.shape[1]):
        step = np.exp(0.5j * bonds[..., wire - 1, None, None] * np.outer(spins, spins))
        total = np.vecdot(step.conj(), total[..., None, :])
        total *= np.exp(0.5j * fields[..., wire, None] * spins) / 2
    return np.abs(total.sum(axis=-1)) ** 2


@pytest.mark.parametrize("qubits", [1, 2, 5, 14, 100])
def test_a_chain_of_any_width_has_its_closed_form(qubits):
    X, kernel = points(60, qubits) / np.sqrt(qubits), FidelityKernel("chain")
    matrix = kernel(X)
    np.testing.assert_allclose(matrix, ising_kernel(X), atol=1e-12)
    np.testing.assert_allclose(kernel(X[:3], X), matrix[:3], atol=1e-12)
    np.testing.assert_array_equal(matrix, matrix.T)


def test_chains_take_over_when_state_vectors_do_not_fit():
    X, embedding = points(5, 14) / 8, "chain+angle+chain+chain"
    roomy, small = FidelityKernel(embedding), FidelityKernel(embedding, memory_gb=0.001)
    assert roomy.simulation(X).bond is None
    assert 0 < np.abs(small(X) - roomy(X)).max() <= small.simulation(X).error <= 1e-9


def test_a_looser_truncation_narrows_the_bonds_and_is_reported():
    X, embedding = points(5, 40) / 4, "+".join(["chain"] * 4)
    tight, loose = FidelityKernel(embedding), FidelityKernel(embedding, truncation=0.01)
    assert loose.simulation(X).bond < tight.simulation(X).bond
    assert 1e-8 < np.abs(loose(X) - tight(X)).max() <= loose.simulation(X).error <= 0.01


def probed(embedding, depolarizing=0.0, qubits=11):
    X = points(5, qubits) / 2
    probes = [OverlapProbe(X[0] + 0.1), LocalProbe(points(qubits, 3))]
    outcomes = FidelityKernel(embedding, depolarizing=depolarizing).outcomes(X, probes)
    assert outcomes.chained
    return outcomes


@pytest.mark.parametrize("pairs", [[*pairwise(range(11))], [*combinations(range(11), 2)], [(7, 2)]])
@pytest.mark.parametrize(("embedding", "depolarizing"), [("angle", 0), ("chain+angle", 0.1)])
def test_moments_match_those_of_every_outcome(pairs, embedding, depolarizing, monkeypatch):
    monkeypatch.setattr("shofar.kernels.outcomes._BLOCK_ENTRIES", 200)
    outcomes, features = probed(embedding, depolarizing), outcome_features(every_outcome(11), pairs)
    for probe in range(2):
        chances = outcomes.distributions(probe)
        means, covariance = outcomes.moments(probe, np.array(pairs))
        expected = np.mean([np.cov(features.T, aweights=row, ddof=0) for row in chances], axis=0)
        np.testing.assert_allclose(means, chances @ features, atol=1e-8)
        np.testing.assert_allclose(covariance, expected, atol=1e-8)


@pytest.mark.parametrize("depolarizing", [0, 0.1])
def test_shots_follow_the_distribution(depolarizing, monkeypatch):
    monkeypatch.setattr("shofar.kernels.outcomes._BLOCK_ENTRIES", 200)
    outcomes, rows, probes = probed("chain+angle", depolarizing), np.array([4, 1]), np.array([1, 0])
    counts = outcomes.sample(rows, probes, np.array([100_000, 50_000]), keys(0, rows))
    for circuit, shots in enumerate([100_000, 50_000]):
        expected = shots * outcomes.distributions(probes[circuit])[rows[circuit]]
        codes = counts.bits[counts.circuit == circuit] @ 2 ** np.arange(11)[::-1]
        bins = np.where(expected > 10, np.arange(2**11), expected.argmin())
        found, expected = np.bincount(bins[codes]), np.bincount(bins, expected)
        assert chisquare(found[expected > 0], expected[expected > 0]).pvalue > 1e-3


def test_an_overlap_probe_reads_the_kernel_on_sixty_qubits():
    X, kernel = points(4, 60) / 8, FidelityKernel("chain")
    with kernel.probe_meter(X, [OverlapProbe(X[0])], random_state=0) as meter:
        found = meter.means(np.arange(4), np.zeros(4, int), np.full(4, 10_000), all_zeros)
    np.testing.assert_allclose(found, ising_kernel(X)[0], atol=0.02)


def test_a_ring_of_cnot_rz_cnot_has_bonds_of_four():
    def ring(x, wires):
        for wire in wires:
            qml.RY(x[wire], wire)
        for first, second in pairwise([*wires, 0]):
            qml.CNOT([first, second])
            qml.RZ(x[first] * x[second], second)
            qml.CNOT([first, second])

    assert chains(ring, points(3, 40), 40).bond == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"embedding": qml.IQPEmbedding}, "too many qubits.*matrix product state"),
        ({"embedding": "chain", "memory_gb": 1e-5}, "10 matrix product states of 30 qubits"),
    ],
)
def test_refuses_what_is_past_reach(options, cause):
    with pytest.raises(MemoryLimitError, match=cause):
        FidelityKernel(**options)(points(10, 30))


@pytest.mark.parametrize(
    "fault", [lambda: qml.RX(np.nan, 3), lambda: qml.QubitUnitary(2 * np.eye(2), 3)]
)
def test_a_gate_that_is_not_unitary_is_named(fault):
    with pytest.raises(ValueError, match="norm is not 1"):
        FidelityKernel(lambda x, wires: (resolve("chain")(x, wires), fault()))(points(2, 40))
