"""Exact Gram matrices beside qiskit-machine-learning, sQUlearn and broadcast PennyLane."""

from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pennylane as qml
import squlearn
from qiskit.circuit import ParameterVector, QuantumCircuit
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from squlearn.encoding_circuit import QiskitEncodingCircuit

from benchmarks.inputs import points
from benchmarks.timing import fastest, timed, versioned
from shofar import FidelityKernel


def own_circuit(x, wires):
    """A user's circuit: two layers of rotations and a chain of CNOTs."""
    for _ in range(2):
        for wire in wires:
            qml.RY(x[wire], wire)
            qml.RZ(x[wire] * x[wire - 1], wire)
        for pair in pairwise(wires):
            qml.CNOT(pair)


def in_qiskit(name, qubits):
    circuit, x, wires = QuantumCircuit(qubits), ParameterVector("x", qubits), range(qubits)
    if name == "IQP":
        for wire in wires:
            circuit.h(wire)
            circuit.rz(x[wire], wire)
        for first, second in combinations(wires, 2):
            circuit.rzz(x[first] * x[second], first, second)
        return circuit
    for _ in range(2):
        for wire in wires:
            circuit.ry(x[wire], wire)
            circuit.rz(x[wire] * x[wire - 1], wire)
        for pair in pairwise(wires):
            circuit.cx(*pair)
    return circuit


def with_qiskit(name, X):
    circuit = in_qiskit(name, X.shape[1])
    return FidelityStatevectorKernel(feature_map=circuit, enforce_psd=False).evaluate(X)


def with_squlearn(name, X):
    circuit = QiskitEncodingCircuit(in_qiskit(name, X.shape[1]))
    return squlearn.kernel.FidelityKernel(circuit, squlearn.Executor("qulacs")).evaluate(X)


def with_pennylane(device, name, X):
    wires = range(X.shape[1])

    @qml.qnode(qml.device(device, wires=wires), diff_method=None)
    def prepare():
        if name == "IQP":
            qml.IQPEmbedding(X, wires)
        else:
            own_circuit(X.T, wires)
        return qml.state()

    states = prepare()
    return np.abs(states @ states.conj().T) ** 2


def with_shofar(name, X):
    return FidelityKernel("iqp" if name == "IQP" else own_circuit)(X)


PEERS = {
    versioned("qiskit-machine-learning"): with_qiskit,
    f"{versioned('squlearn')}, Qulacs": with_squlearn,
    f"{versioned('pennylane')}, default.qubit": partial(with_pennylane, "default.qubit"),
    f"{versioned('pennylane')}, lightning.qubit": partial(with_pennylane, "lightning.qubit"),
}
CASES = [
    ("IQP", 2, 400, 2),
    ("IQP", 10, 500, 4),
    ("IQP", 16, 200, 4),
    ("Own circuit", 2, 400, 2),
    ("Own circuit", 10, 500, 2),
    ("Own circuit", 16, 200, 2),
]


def measure():
    for name, qubits, rows, target in CASES:
        case, X = f"{name}, {qubits} qubits × {rows} points", 0.3 * points(rows, qubits)[0]
        seconds, ours = timed(partial(with_shofar, name, X))
        results = []
        for peer, job in PEERS.items():
            peer_seconds, theirs = timed(partial(job, name, X))
            results.append((peer_seconds, peer, ours - theirs))
        yield fastest(case, seconds, results, 1e-10, target)
