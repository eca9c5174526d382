import numpy as np
import pennylane as qml
import pytest
from qiskit.primitives import StatevectorSampler
from scipy.stats import binom, chisquare, unitary_group

from shofar import FidelityKernel
from shofar.kernels.probes import BasisProbe, LocalProbe, OverlapProbe
from shofar.simulator.draws import binomials, keys, multinomials

rng = np.random.default_rng(0)
X = rng.normal(size=(2, 2))
AXES, UNITARY = rng.normal(size=(2, 3)), unitary_group.rvs(4, random_state=0)
PROBES = [OverlapProbe(np.array([0.3, -1.0])), LocalProbe(AXES), BasisProbe(UNITARY)]


def every_gate(x, wires):
    qml.IQPEmbedding(x, wires)
    for gate in (qml.S, qml.SX, qml.T, qml.Y):
        gate(0)
    qml.U3(x[0], 0.4, x[1], 1)
    qml.U2(x[1], 0.2, 0)
    qml.CRot(x[0], x[1], 0.7, [1, 0])
    for gate in (qml.IsingXY, qml.CRX, qml.CRY, qml.CRZ, qml.IsingYY, qml.ControlledPhaseShift):
        gate(x[0] + 1, [0, 1])
    qml.ISWAP([0, 1])


def pennylane_chances(x, probe):
    every_gate(0.7 * x, [0, 1])
    if isinstance(probe, OverlapProbe):
        qml.adjoint(every_gate)(0.7 * probe.landmark, [0, 1])
    elif isinstance(probe, BasisProbe):
        qml.QubitUnitary(probe.unitary, [0, 1])
    else:
        for wire, axis in enumerate(probe.directions):
            spin = sum(
                a * p.compute_matrix() for a, p in zip(axis, (qml.X, qml.Y, qml.Z), strict=True)
            )
            qml.QubitUnitary(np.linalg.eigh(-spin)[1].conj().T, wire)
    return qml.probs([0, 1])


@pytest.mark.parametrize("device", [None, "default.qubit", "qiskit"])
def test_histograms_follow_pennylanes_distribution(device):
    devices = {
        "default.qubit": qml.device("default.qubit", seed=0),
        "qiskit": StatevectorSampler(seed=np.random.default_rng(0)),
    }
    kernel = FidelityKernel(every_gate, 0.7, device=devices.get(device))
    rows, probes = np.indices((2, 3)).reshape(2, -1)
    with kernel.probe_meter(X, PROBES, 0) as meter:
        counts = meter.histograms(rows, probes, np.full(6, 3000))
    seen = np.zeros((6, 4))
    np.add.at(seen, (counts.circuit, counts.bits @ [2, 1]), counts.counts)
    oracle = qml.QNode(pennylane_chances, qml.device("default.qubit"))
    for row, probe, found in zip(rows, probes, seen, strict=True):
        chances = oracle(X[row], PROBES[probe])
        exact = kernel.outcomes(X, PROBES).distributions(probe)[row]
        np.testing.assert_allclose(exact, chances, atol=1e-9)
        assert chisquare(found, 3000 * chances).pvalue > 1e-4
    assert meter.spent.shots == 18_000


@pytest.mark.parametrize(
    ("shots", "chance"),
    [(1, 0.3), (9, 0.995), (16, 0.98), (40, 0.02), (5000, 0.6), (2**25 + 3, 1e-6)],
)
def test_keyed_binomials_have_the_binomial_law(shots, chance):
    size = 40_000
    drawn = binomials(keys(5, np.arange(size)), np.full(size, shots), np.full(size, chance))
    values = np.arange(drawn.max() + 1)
    gap = np.bincount(drawn).cumsum() / size - binom.cdf(values, shots, chance)
    assert np.abs(gap).max() < 1.7 / np.sqrt(size)


@pytest.mark.parametrize("shots", [5, 300])
def test_keyed_multinomials_have_the_right_moments_and_do_not_depend_on_neighbours(shots):
    chances, size = np.array([0.5, 0, 0.2, 0.3]), 40_000
    streams, table = keys(1, np.arange(size)), np.tile(chances, (size, 1))
    drawn = multinomials(streams, np.full(size, shots), table)
    covariance = np.diag(chances) - np.outer(chances, chances)
    np.testing.assert_allclose(drawn.mean(axis=0) / shots, chances, atol=0.005)
    np.testing.assert_allclose(np.cov(drawn.T) / shots, covariance, atol=0.007)
    np.testing.assert_array_equal(
        multinomials(streams[7:9], np.full(2, shots), table[:2]), drawn[7:9]
    )


@pytest.mark.parametrize("shots", [100, 100_000])
def test_registers_that_no_gate_joins_are_drawn_apart_from_the_same_law(shots):
    def islands(x, wires):
        qml.AngleEmbedding(x, wires)
        for pair in ([0, 5], [5, 2], [1, 4]):
            qml.CNOT(pair)

    point, size = rng.normal(1.5, 0.4, (1, 6)), 200_000 // shots
    outcomes = FidelityKernel(islands).outcomes(point, [LocalProbe(rng.normal(size=(6, 3)))])
    first = np.zeros(size, dtype=int)
    counts = outcomes.sample(first, first, first + shots, keys(np.arange(size)))
    seen = np.bincount(counts.bits @ 2 ** np.arange(6)[::-1], counts.counts, 64)
    assert (counts.shots == shots).all()
    assert chisquare(seen, 200_000 * outcomes.distributions(0)[0]).pvalue > 1e-3
