"""The host's own time for 10,000 circuits, beside qiskit-machine-learning's kernel."""

from functools import partial

import numpy as np
from qiskit.primitives import (
    BaseSamplerV2,
    BitArray,
    DataBin,
    PrimitiveJob,
    PrimitiveResult,
    SamplerPubResult,
    StatevectorSampler,
)
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit_machine_learning.kernels import FidelityQuantumKernel
from qiskit_machine_learning.state_fidelities import ComputeUncompute

from benchmarks.gram import in_qiskit
from benchmarks.inputs import points
from benchmarks.timing import agreement, fastest, timed, versioned
from shofar import Backend, FidelityKernel

SIDE, SHOTS = 100, 1000


class Answered(PrimitiveJob):
    def __init__(self, results):
        super().__init__(None)
        self.results = results

    def result(self):
        return PrimitiveResult(self.results)


class InstantSampler(BaseSamplerV2):
    """Gives its k-th circuit the k-th of `answers`, which has a byte for each shot."""

    def __init__(self, answers):
        self.answers, self.done = answers, 0

    def run(self, pubs, *, shots=None):
        results = []
        for pub in (SamplerPub.coerce(pub, shots or SHOTS) for pub in pubs):
            answers = self.answers[self.done : self.done + pub.size, : pub.shots]
            self.done += pub.size
            [register] = pub.circuit.cregs
            bits = BitArray(answers.reshape(*pub.shape, -1, 1), register.size)
            results.append(SamplerPubResult(DataBin(**{register.name: bits}, shape=pub.shape)))
        return Answered(results)


def with_shofar(sampler, X, Y):
    return FidelityKernel("iqp", device=Backend(sampler()))(X, Y, shots=SHOTS)


def with_qiskit(sampler, X, Y):
    circuit, fidelity = in_qiskit("IQP", X.shape[1]), ComputeUncompute(sampler())
    return FidelityQuantumKernel(feature_map=circuit, fidelity=fidelity).evaluate(X, Y)


def measure():
    rng = np.random.default_rng(0)
    for qubits in 4, 8:
        case = f"IQP, {qubits} qubits, {SIDE**2:,} circuits of {SHOTS:,} shots"
        X, Y = np.split(0.3 * points(2 * SIDE, qubits)[0], 2)
        real = partial(StatevectorSampler, default_shots=SHOTS, seed=rng)
        errors = with_shofar(real, X[:3], Y[:3]) - with_qiskit(real, X[:3], Y[:3])
        agreement(f"{case}, really sampled", np.abs(errors).max(), 0.1)

        answers = rng.integers(2**qubits, size=(SIDE**2, SHOTS), dtype=np.uint8)
        answers *= rng.random(answers.shape) > FidelityKernel("iqp")(X, Y).reshape(-1, 1)
        instant = partial(InstantSampler, answers)
        seconds, ours = timed(partial(with_shofar, instant, X, Y))
        peer_seconds, theirs = timed(partial(with_qiskit, instant, X, Y))
        result = peer_seconds, versioned("qiskit-machine-learning"), ours - theirs
        yield fastest(case, seconds, [result], 1e-12, 10)
