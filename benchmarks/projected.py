"""`ProjectedKernel` beside sQUlearn's, on its quickest exact simulator."""

from functools import partial

import squlearn
from squlearn.encoding_circuit import QiskitEncodingCircuit

from benchmarks.gram import in_qiskit, own_circuit
from benchmarks.inputs import points
from benchmarks.timing import fastest, timed, versioned
from shofar import ProjectedKernel

QUBITS, ROWS = 10, 500


def with_squlearn(name, X):
    circuit = QiskitEncodingCircuit(in_qiskit(name, X.shape[1]))
    kernel = squlearn.kernel.ProjectedQuantumKernel(circuit, squlearn.Executor("qulacs"), gamma=0.5)
    return kernel.evaluate(X)


def measure():
    X = 0.3 * points(ROWS, QUBITS)[0]
    for name, embedding in ("IQP", "iqp"), ("Own circuit", own_circuit):
        seconds, ours = timed(partial(ProjectedKernel(embedding), X))
        peer_seconds, theirs = timed(partial(with_squlearn, name, X))
        result = peer_seconds, f"{versioned('squlearn')}, Qulacs", ours - theirs
        yield fastest(f"{name}, {QUBITS} qubits × {ROWS} points", seconds, [result], 1e-10, 10)
