"""Accuracy on one budget of shots, on a noisy fake back end, beside qiskit-machine-learning.

Run it as `.tools/benchmarks/bin/python -m benchmarks.hardware [DATASET ...]`, once
`benchmarks/run` has made that environment. It prints the rows of the table in docs/tutorial.md.
"""

import sys

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.transpiler import generate_preset_pass_manager
from qiskit_aer.primitives import SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeSherbrooke
from qiskit_machine_learning.algorithms import QSVC
from qiskit_machine_learning.kernels import FidelityQuantumKernel
from qiskit_machine_learning.state_fidelities import ComputeUncompute
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shofar import Backend, FidelityKernel, NominalSVC, ProbeClassifier
from shofar.datasets.real import load_public

BUDGET, QUBITS, SCALE = 1_500_000, 6, 0.5
TRAIN, TEST = 200, 100
COSTS = [0.1, 1.0, 10.0, 100.0]


def chain() -> QuantumCircuit:
    x, circuit = ParameterVector("x", QUBITS), QuantumCircuit(QUBITS)
    for qubit in range(QUBITS):
        circuit.h(qubit)
        circuit.rz(x[qubit], qubit)
    for qubit in [*range(0, QUBITS - 1, 2), *range(1, QUBITS - 1, 2)]:
        circuit.rzz(x[qubit] * x[qubit + 1], qubit, qubit + 1)
    return circuit


def split(name: str) -> list[np.ndarray]:
    X, y = load_public(name)
    sizes = {"train_size": TRAIN, "test_size": TEST}
    train, test, *labels = train_test_split(X, np.array(y), stratify=y, random_state=0, **sizes)
    prepare = make_pipeline(StandardScaler(), PCA(QUBITS, whiten=True)).fit(train)
    return [SCALE * prepare.transform(train), SCALE * prepare.transform(test), *labels]


def ours(train: np.ndarray, test: np.ndarray, labels: np.ndarray, truth: np.ndarray) -> str:
    backend = Backend(FakeSherbrooke(), budget=BUDGET)
    model = ProbeClassifier(FidelityKernel(chain(), device=backend)).fit(train, labels)
    model.set_params(max_shots=min(model.max_shots_, backend.remaining // TEST))
    table = model.measure(test)
    accuracy, certified = np.mean(table["label"] == truth), table["certified"].mean()
    return f"{accuracy:.0%}; {backend.spent}; {certified:.0%} certified"


def peer(
    train: np.ndarray, test: np.ndarray, labels: np.ndarray, truth: np.ndarray, rows: int
) -> str:
    """QSVC on the first `rows`, with the budget spread over its circuits and C at its best."""
    circuits = rows * (rows - 1) // 2 + rows * TEST
    backend = FakeSherbrooke()
    fidelity = ComputeUncompute(
        SamplerV2.from_backend(backend, default_shots=BUDGET // circuits),
        pass_manager=generate_preset_pass_manager(3, backend, seed_transpiler=0),
    )
    kernel = FidelityQuantumKernel(
        feature_map=chain(), fidelity=fidelity, max_circuits_per_job=2000
    )
    square, wide = kernel.evaluate(train[:rows]), kernel.evaluate(test, train[:rows])
    fits = (QSVC(quantum_kernel="precomputed", C=C).fit(square, labels[:rows]) for C in COSTS)
    return f"{max(fit.score(wide, truth) for fit in fits):.0%}; {circuits:,} circuits"


if __name__ == "__main__":
    for name in sys.argv[1:] or ["wisconsin", "ionosphere", "pima"]:
        data = train, test, labels, truth = split(name)
        nominal = GridSearchCV(NominalSVC(FidelityKernel(chain()), 1), {"C": COSTS})
        print(name, f"noiseless SVM: {nominal.fit(train, labels).score(test, truth):.0%}")
        print(name, "ProbeClassifier:", ours(*data), flush=True)
        for rows in (50, 100, 200):
            print(name, f"QSVC, {rows} rows:", peer(*data, rows), flush=True)
