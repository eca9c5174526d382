"""The exact kernel of a 50-qubit chain beside Aer's and PennyLane's matrix product states."""

from functools import partial

import numpy as np
import pennylane as qml
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from benchmarks.inputs import points
from benchmarks.timing import fastest, timed, versioned
from shofar import FidelityKernel
from shofar.kernels.embeddings import chain

QUBITS, ROWS = 50, 200
# Aer drops Schmidt values below 1e-8 by default, which shows in its entries.
TOLERANCE = 1e-7


def in_qiskit(x, layers):
    circuit = QuantumCircuit(QUBITS)
    for _ in range(layers):
        for wire in range(QUBITS):
            circuit.h(wire)
            circuit.rz(x[wire], wire)
        for wire in range(QUBITS - 1):
            circuit.rzz(x[wire] * x[wire + 1], wire, wire + 1)
    return circuit


def run_on_aer(circuits):
    result = AerSimulator(method="matrix_product_state").run(circuits, shots=1).result()
    return [result.data(index) for index in range(len(circuits))]


def aer_by_state(X, layers):
    """Aer has no overlap of two states, so NumPy contracts all pairs at once."""
    circuits = [in_qiskit(x, layers) for x in X]
    for circuit in circuits:
        circuit.save_matrix_product_state()
    states = [data["matrix_product_state"] for data in run_on_aer(circuits)]
    bond = max(len(values) for _, schmidt in states for values in schmidt)
    sites = np.zeros((QUBITS, len(X), 2, bond, bond), complex)
    for row, (gammas, schmidt) in enumerate(states):
        for wire, (gamma, values) in enumerate(zip(gammas, [*schmidt, 1], strict=True)):
            left, right = gamma[0].shape
            sites[wire, row, :, :left, :right] = np.array(gamma) * values
    joint = np.ones((len(X), len(X), bond, bond), complex)
    for site in sites:
        half = np.einsum("xyab,xsac->xysbc", joint, site.conj(), optimize=True)
        joint = np.einsum("xysbc,ysbd->xycd", half, site, optimize=True)
    return np.abs(joint[..., 0, 0]) ** 2


def aer_by_pair(X, y, layers):
    undo = in_qiskit(y, layers).inverse()
    circuits = [in_qiskit(x, layers).compose(undo) for x in X]
    for circuit in circuits:
        circuit.save_amplitudes_squared([0])
    return [data["amplitudes_squared"][0] for data in run_on_aer(circuits)]


def pennylane_by_pair(X, y, layers):
    wires = range(QUBITS)

    @qml.qnode(qml.device("default.tensor", method="mps", wires=wires), diff_method=None)
    def overlap(x):
        for _ in range(layers):
            chain(x, wires)
        for _ in range(layers):
            qml.adjoint(chain)(y, wires)
        return qml.expval(qml.prod(*(qml.Projector([0], wire) for wire in wires)))

    return [overlap(x) for x in X]


BY_PAIR = {
    f"{versioned('qiskit-aer')}, a circuit a pair": (aer_by_pair, 40),
    f"{versioned('pennylane')}, default.tensor": (pennylane_by_pair, 1),
}


def measure():
    X = 0.15 * points(ROWS, QUBITS)[0]
    for layers, target in (1, 10), (2, None):
        embedding = "+".join(["chain"] * layers)
        case = f"`{embedding}`, {QUBITS} qubits × {ROWS} points"
        seconds, ours = timed(partial(FidelityKernel(embedding), X))
        peer_seconds, theirs = timed(partial(aer_by_state, X, layers))
        results = [(peer_seconds, f"{versioned('qiskit-aer')}, a state a point", ours - theirs)]
        for peer, (job, pairs) in BY_PAIR.items():
            some_seconds, theirs = timed(partial(job, X[-pairs:], X[0], layers))
            all_seconds = some_seconds / pairs * ROWS * (ROWS - 1) / 2
            results.append((all_seconds, peer, ours[0, -pairs:] - theirs))
        yield fastest(case, seconds, results, TOLERANCE, target)
