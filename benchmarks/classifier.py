"""The probe estimators beside the peers' `QSVC` and `QSVR`, each on its exact simulator."""

from functools import partial

import numpy as np
import squlearn
from qiskit_machine_learning.algorithms import QSVC, QSVR
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from squlearn.encoding_circuit import QiskitEncodingCircuit

from benchmarks.gram import in_qiskit
from benchmarks.inputs import points
from benchmarks.timing import fastest, timed, versioned
from shofar import FidelityKernel, ProbeClassifier, ProbeRegressor

C = 10
# The estimator, qubits, rows and target.
CASES = [
    (ProbeClassifier, 8, 600, 3),
    (ProbeClassifier, 3, 100, 2),
    (ProbeRegressor, 8, 600, 2),
    (ProbeRegressor, 3, 100, 2),
]


def with_qiskit(qubits, regress):
    kernel = FidelityStatevectorKernel(
        feature_map=in_qiskit("IQP", qubits), auto_clear_cache=False, enforce_psd=False
    )
    return (QSVR if regress else QSVC)(quantum_kernel=kernel, C=C)


def with_squlearn(qubits, regress):
    circuit = QiskitEncodingCircuit(in_qiskit("IQP", qubits))
    kernel = squlearn.kernel.FidelityKernel(circuit, squlearn.Executor("qulacs"))
    return (squlearn.kernel.QSVR if regress else squlearn.kernel.QSVC)(kernel, C=C)


PEERS = {
    versioned("qiskit-machine-learning"): with_qiskit,
    f"{versioned('squlearn')}, Qulacs": with_squlearn,
}


def score(make, X, y):
    """Accuracy or R² on the second half of the rows, after a fit on the first."""
    (X, new), (y, truth) = np.split(X, 2), np.split(y, 2)
    return make().fit(X, y).score(new, truth)


def measure():
    for estimator, qubits, rows, target in CASES:
        X, y = points(2 * rows, qubits)
        regress = estimator is ProbeRegressor
        data = 0.3 * X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 if regress else y
        seconds, ours = timed(partial(score, partial(estimator, FidelityKernel("iqp")), *data))
        results = []
        for peer, make in PEERS.items():
            peer_seconds, theirs = timed(partial(score, partial(make, qubits, regress), *data))
            results.append((peer_seconds, peer, np.array(max(theirs - ours, 0))))
        case = f"`{estimator.__name__}`, {qubits} qubits × {rows} rows"
        yield fastest(case, seconds, results, 0.05, target)
