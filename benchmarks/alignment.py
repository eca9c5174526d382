"""`align` beside the same L-BFGS on each peer's kernel, until it has the same alignment."""

import math
import time
from contextlib import suppress
from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pennylane as qml
import squlearn
from qiskit.circuit import ParameterVector, QuantumCircuit
from qiskit_machine_learning.kernels import TrainableFidelityStatevectorKernel
from scipy.optimize import approx_fprime, minimize
from squlearn.encoding_circuit import QiskitEncodingCircuit

from benchmarks.inputs import points
from benchmarks.timing import Row, agreement, timed, versioned
from shofar import FidelityKernel
from shofar.kernels.alignment import align, alignment

STEPS = 30
CLOSE = 1e-3
FIRST_STEP = 0.25  # as in `align`


def layered(x, wires, weights):
    """A user's circuit: each layer is the point, trained rotations and a ring of trained ones."""
    for layer in range(2):
        for wire in wires:
            qml.RY(x[wire], wire)
            qml.RZ(weights[layer, 0, wire], wire)
        for first, second in pairwise([*wires, 0]):
            qml.CRX(weights[layer, 1, first], [first, second])


def in_qiskit(qubits, count):
    circuit, wires = QuantumCircuit(qubits), range(qubits)
    x, p = ParameterVector("x", qubits), ParameterVector("p", count)
    if count == qubits:
        for wire in wires:
            circuit.h(wire)
            circuit.rz(p[wire] * x[wire], wire)
        for first, second in combinations(wires, 2):
            circuit.rzz(p[first] * x[first] * p[second] * x[second], first, second)
        return circuit, p
    for weights in np.reshape(list(p), (2, 2, qubits)):
        for wire in wires:
            circuit.ry(x[wire], wire)
            circuit.rz(weights[0, wire], wire)
        for first, second in pairwise([*wires, 0]):
            circuit.crx(weights[1, first], first, second)
    return circuit, p


def negative_alignment(matrix, y):
    matrix = matrix - matrix.mean(axis=0)
    matrix = matrix - matrix.mean(axis=1)[:, None]
    y = y - y.mean()
    return -(matrix * np.outer(y, y)).sum() / (matrix**2).sum() ** 0.5 / (y @ y)


def with_pennylane(X, y, count):
    """All states in one broadcast circuit, with backpropagation."""
    wires = range(X.shape[1])

    @qml.qnode(qml.device("default.qubit", wires=wires), diff_method="backprop")
    def prepare(values):
        if count == len(wires):
            qml.IQPEmbedding(X * values, wires)
        else:
            layered(X.T, wires, values.reshape(2, 2, -1))
        return qml.state()

    def loss(values):
        states = prepare(values)
        return negative_alignment(qml.numpy.abs(states @ qml.numpy.conj(states).T) ** 2, y)

    def with_gradient(values, check):
        gradient = qml.grad(loss)
        slopes = gradient(qml.numpy.array(values, requires_grad=True))
        return check(float(gradient.forward)), np.array(slopes)

    return with_gradient


def by_differences(kernel, X, y):
    """What the trainers of sQUlearn and qiskit-machine-learning hand to a gradient method."""

    def with_gradient(values, check):
        def loss(values):
            kernel.assign(values)
            return check(negative_alignment(kernel.evaluate(X), y))

        return loss(values), approx_fprime(values, loss, 1e-7)

    return with_gradient


def with_squlearn(X, y, count):
    circuit = QiskitEncodingCircuit(in_qiskit(X.shape[1], count)[0])
    kernel = squlearn.kernel.FidelityKernel(circuit, squlearn.Executor("qulacs"))
    kernel.assign = kernel.assign_parameters
    return by_differences(kernel, X, y)


def with_qiskit(X, y, count):
    circuit, parameters = in_qiskit(X.shape[1], count)
    kernel = TrainableFidelityStatevectorKernel(
        feature_map=circuit, training_parameters=parameters, enforce_psd=False
    )
    kernel.assign = kernel.assign_training_parameters
    return by_differences(kernel, X, y)


class Finished(Exception):
    pass


def climb(peer, X, y, start, goal, limit):
    """The alignments that the peer passes through, until it has `goal` or has taken `limit`."""
    began, seen = time.process_time(), []
    objective = peer(X, y, len(start))

    def check(loss):
        seen.append(-loss)
        if -loss >= goal or time.process_time() - began > limit:
            raise Finished
        return loss

    def in_units(position):
        value, gradient = objective(position * FIRST_STEP, check)
        return value, gradient * FIRST_STEP

    bounds = [(0 if len(start) == X.shape[1] else None, None)] * len(start)
    with suppress(Finished):
        minimize(in_units, start / FIRST_STEP, jac=True, bounds=bounds, tol=1e-12)
    return seen


# The likely winner goes first, as it sets the time limit of the others.
PEERS = {
    f"{versioned('pennylane')}, backpropagation": with_pennylane,
    f"{versioned('squlearn')}, Qulacs": with_squlearn,
    versioned("qiskit-machine-learning"): with_qiskit,
}


def measure():
    X, y = points(200, 8)
    X = X / X.std(axis=0)
    weights = np.random.default_rng(0).normal(size=(2, 2, 8))
    cases = {
        "8 scales of IQP": (FidelityKernel("iqp", np.full(8, 0.3)), X, "scale"),
        "32 weights of an own circuit": (
            FidelityKernel(layered, weights=weights),
            X / 2,
            "weights",
        ),
    }
    for name, (kernel, X, train) in cases.items():
        case = f"{name}, 8 qubits × 200 points"
        seconds, trained = timed(partial(align, kernel, X, y, train=train, steps=STEPS))
        first, reached = alignment(kernel(X), y), alignment(trained(X), y)
        start, goal = getattr(kernel, train).ravel(), reached - CLOSE * (reached - first)
        best = math.inf, "", math.inf
        for peer, job in PEERS.items():
            peer_seconds, seen = timed(partial(climb, job, X, y, start, goal, min(best[0], 60)))
            agreement(f"{case}, {peer}", abs(seen[0] - first), 1e-10)
            if seen[-1] >= goal:
                best = min(best, (peer_seconds, peer, abs(seen[-1] - reached)))
        yield Row(case, seconds, best[1], best[0], agreement(case, best[2], 0.01), target=10)
