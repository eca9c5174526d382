"""`ProbeClassifier` beside the peers' `QSVC`, each on its exact simulator."""

from functools import partial

import numpy as np
import squlearn
from qiskit_machine_learning.algorithms import QSVC
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from squlearn.encoding_circuit import QiskitEncodingCircuit

from benchmarks.gram import in_qiskit
from benchmarks.inputs import points
from benchmarks.timing import fastest, timed, versioned
from shofar import FidelityKernel, ProbeClassifier

QUBITS, ROWS = 8, 600
C = 10


def with_qiskit():
    kernel = FidelityStatevectorKernel(
        feature_map=in_qiskit("IQP", QUBITS), auto_clear_cache=False, enforce_psd=False
    )
    return QSVC(quantum_kernel=kernel, C=C)


def with_squlearn():
    circuit = QiskitEncodingCircuit(in_qiskit("IQP", QUBITS))
    kernel = squlearn.kernel.FidelityKernel(circuit, squlearn.Executor("qulacs"))
    return squlearn.kernel.QSVC(kernel, C=C)


PEERS = {
    versioned("qiskit-machine-learning"): with_qiskit,
    f"{versioned('squlearn')}, Qulacs": with_squlearn,
}


def measure():
    X, y = points(2 * ROWS, QUBITS)
    (X, new), (y, truth) = np.split(0.3 * X, 2), np.split(y, 2)

    def accuracy(make):
        return np.mean(make().fit(X, y).predict(new) == truth)

    seconds, ours = timed(partial(accuracy, partial(ProbeClassifier, FidelityKernel("iqp"))))
    results = []
    for peer, make in PEERS.items():
        peer_seconds, theirs = timed(partial(accuracy, make))
        results.append((peer_seconds, peer, ours - theirs))
    case = f"IQP, {QUBITS} qubits, fit on {ROWS} rows and predict {ROWS} others"
    yield fastest(case, seconds, results, 0.05, 3)
