"""Qiskit's and Braket's own SDKs, on local simulators and fake back ends."""

import json
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import zz_feature_map
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Statevector
from qiskit_aer.primitives import SamplerV2 as AerSampler
from qiskit_ibm_runtime import Batch, SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeManilaV2, FakeSherbrooke
from sklearn.datasets import make_circles

from shofar import Backend, FidelityKernel, FrugalSVC, NominalSVC
from shofar.devices.executor import JobFailed, Limits
from shofar.estimators.saving import export, restore
from shofar.estimators.sequential import CertificateWarning
from shofar.kernels.cost import Cost

X = np.random.default_rng(0).normal(size=(12, 7))
POINTS, CLASSES = make_circles(52, factor=0.3, random_state=0)


class Counting(AerSampler):
    """Bills each job, and refuses mixed shots as IBM does."""

    billed = Cost()

    def run(self, pubs, *, shots=None):
        [shots] = {pub[2] for pub in pubs}
        circuits = sum(len(*pub[1].values()) for pub in pubs)
        self.billed += Cost(shots * circuits, circuits, 1)
        return super().run(pubs)


def odd_circuit():
    x, circuit = ParameterVector("feature", 2), QuantumCircuit(3)
    circuit.h([0, 1])
    circuit.ry((x[0] / 4).arccos() - x[1] ** 2, 2)
    circuit.ccx(0, 1, 2)
    circuit.barrier()
    circuit.u(-x[1], x[0].exp(), 0.3, 0)
    circuit.rzx(x[0] * x[1], 2, 0)
    circuit.sdg(1)
    circuit.cry(x[1].sin(), 1, 2)
    return circuit


def circles_model(device):
    model = FrugalSVC(FidelityKernel("angle", 1.5), max_shots=3000).fit(POINTS[:40], CLASSES[:40])
    return restore(export(model), device=device)


@pytest.mark.parametrize("circuit", [zz_feature_map(2), odd_circuit()], ids=["zz", "odd"])
def test_a_qiskit_circuit_is_an_embedding_exact_measured_and_saved(circuit):
    points = X[:, :2]
    states = np.array([Statevector(circuit.assign_parameters(x)).data for x in points])
    kernel = FidelityKernel(circuit)
    np.testing.assert_allclose(kernel(points), abs(states.conj() @ states.T) ** 2, atol=1e-10)
    for device in (StatevectorSampler(), "default.qubit"):
        measured = FidelityKernel(circuit, device=device)(points[:3], shots=3000)
        np.testing.assert_allclose(measured, kernel(points[:3]), atol=0.05)
    model = NominalSVC(kernel).fit(points, points[:, 0] > 0)
    again = restore(json.loads(json.dumps(export(model))))
    np.testing.assert_allclose(again.decision_function(points), model.decision_function(points))


def test_a_bad_qiskit_embedding_is_named_and_a_saved_one_runs_no_code():
    with pytest.raises(ValueError, match="has 2 parameters, but got 3 features"):
        FidelityKernel(zz_feature_map(2))(X[:, :3])
    with pytest.raises(ValueError, match="'measure' is not a gate"):
        FidelityKernel(zz_feature_map(2).measure_all(inplace=False))(X[:, :2])
    saved = json.dumps(
        export(NominalSVC(FidelityKernel(zz_feature_map(2))).fit(X[:, :2], X[:, 0] > 0))
    )
    with pytest.raises(ValueError, match="cannot compute the angle"):
        restore(json.loads(saved.replace("2*x[0]", "print(1)"))).predict(X[:, :2])


@pytest.mark.parametrize("circuit", ["gates", "swap"])
def test_costs_are_the_samplers_own_and_a_round_is_one_job(circuit):
    sampler = Counting()
    kernel = FidelityKernel("angle", 1.5, circuit, device=sampler)
    model = FrugalSVC(kernel, max_shots=20_000, train_shots=500).fit(POINTS[:16], CLASSES[:16])
    assert model.training_cost_ == sampler.billed == Cost(68_500, 137, 2)  # with an echo
    plan, table = model.dry_run(POINTS[40:]), model.measure(POINTS[40:])
    paid = sampler.billed - model.training_cost_
    assert kernel.backend.spent == sampler.billed
    assert table["shots"].sum() == paid.shots <= plan.worst.shots
    assert paid.circuits <= plan.worst.circuits
    assert paid.submissions <= 4
    assert 1 / 3 < plan.expected.shots / paid.shots < 3
    assert (table["label"] == CLASSES[40:]).mean() > 0.9
    assert set(table["withheld"]) == {""}
    assert kernel.backend.counts()["job_id"].nunique() == sampler.billed.submissions


def test_circuits_without_angles_do_not_shift_the_results_of_others_on_aer():
    def flat_below_zero(x, wires):
        qml.RX(x[0], 0) if x[0] > 0 else qml.X(0)

    points = np.array([[-1.0], [-2.0], [0.5], [1.5], [3.0]])
    kernel = FidelityKernel(flat_below_zero, device=AerSampler())
    np.testing.assert_allclose(kernel(points, shots=4000), kernel.exact(points), atol=0.05)


def test_seven_qubits_run_natively_on_good_ones_of_127_and_are_transpiled_once():
    backend, sent = FakeSherbrooke(), []

    class Watching(BackendSamplerV2):
        def run(self, pubs, *, shots=None):
            sent.extend(pub[0] for pub in pubs)
            return super().run(pubs)

    kernel = FidelityKernel("chain", 0.3, device=Watching(backend=backend))
    for points in (X[:2], X[2:3]):
        assert kernel(points, shots=60).diagonal().min() > 0.5
    assert sent[0] is sent[1]
    gates = [(step.name, tuple(sent[0].find_bit(q).index for q in step.qubits)) for step in sent[0]]
    assert all(backend.target.instruction_supported(*gate) for gate in gates)
    errors = [backend.target[name][qubits].error for name, qubits in gates if name == "ecr"]
    assert len(errors) == 12
    assert np.mean(errors) < np.median([pair.error for pair in backend.target["ecr"].values()])


def test_ibms_sampler_keeps_its_options_and_its_mode():
    with Batch(FakeManilaV2()) as batch:
        sampler = SamplerV2(mode=batch)
        sampler.options.twirling.enable_measure = True
        kernel = FidelityKernel("iqp", 0.5, device=sampler)
        measured = kernel(X[:2, :2], shots=500)
    np.testing.assert_allclose(measured, kernel.exact(X[:2, :2]), atol=0.25)
    # Twirling runs whole groups of 64 shots, which the cost knows beforehand.
    assert kernel.backend.counts()["shots"].sum() == kernel.cost(2, shots=500).shots == 3 * 512
    assert kernel.backend.limits.circuit_shots == FakeManilaV2().configuration().max_shots


def test_a_circuit_too_wide_for_the_back_end_costs_nothing():
    backend = Backend(GenericBackendV2(3))
    with pytest.raises(ValueError, match="needs 7 wires, and the device has 3"):
        FidelityKernel(device=backend)(X, shots=10)
    assert backend.spent == Cost()


@pytest.mark.parametrize("sampler", [StatevectorSampler(seed=1), AerSampler(seed=1)])
def test_a_sampler_with_a_fixed_seed_gets_no_certificate(sampler):
    with pytest.warns(CertificateWarning, match="fixed seed"):
        table = circles_model(sampler).measure(POINTS[40:])
    assert not table["certified"].any()


class Queue(StatevectorSampler):
    """A service whose jobs outlive the sampler that sent them."""

    def __init__(self, jobs, problem=None):
        super().__init__()
        self.jobs, self.problem = jobs, problem
        self.backend = GenericBackendV2(2)
        self.backend.service = SimpleNamespace(job=jobs.__getitem__)

    def run(self, pubs, *, shots=None):
        job = super().run(pubs)
        self.jobs[job.job_id()] = job
        if not self.problem:
            return job

        def wait():
            raise self.problem

        status = "ERROR" if isinstance(self.problem, OSError) else "QUEUED"
        return SimpleNamespace(job_id=job.job_id, result=wait, status=lambda: status)


def test_a_queued_job_is_collected_by_the_next_run_even_with_no_folder_named(tmp_path, monkeypatch):
    monkeypatch.setattr("shofar.kernels.backend.user_data_path", lambda name: tmp_path)
    jobs = {}
    with pytest.raises(KeyboardInterrupt):
        FidelityKernel(device=Queue(jobs, KeyboardInterrupt()))(X[:3, :2], shots=2000)
    kernel = FidelityKernel(device=Backend(Queue(jobs), budget=100))
    np.testing.assert_allclose(kernel(X[:3, :2], shots=2000), kernel.exact(X[:3, :2]), atol=0.06)
    assert list(jobs) == kernel.backend.counts()["job_id"].unique().tolist()
    assert len(jobs) == 1


def test_a_job_that_failed_is_not_waited_for_again(tmp_path):
    sampler = Queue({}, OSError("qubits out of order"))
    kernel = FidelityKernel(device=Backend(sampler, folder=tmp_path))
    with pytest.raises(JobFailed, match="out of order"):
        kernel(X[:1, :2], shots=20)
    sampler.problem = None
    assert kernel(X[:1, :2], shots=20) == 1
    assert kernel.backend.spent == Cost(40, 2, 2)


def test_brakets_tasks_are_counted_as_jobs(monkeypatch):
    from braket.devices import LocalSimulator

    tasks, run = [], LocalSimulator.run

    def counted(self, circuit, *arguments, shots, **options):
        tasks.append(shots)
        return run(self, circuit, *arguments, shots=shots, **options)

    monkeypatch.setattr(LocalSimulator, "run", counted)
    backend = Backend(qml.device("braket.local.qubit", wires=2), min_shots=100, circuit_shots=5000)
    table = circles_model(backend).measure(POINTS[40:43])
    assert table["label"].tolist() == CLASSES[40:43].tolist()
    assert backend.spent == Cost(sum(tasks), len(tasks), len(tasks))
    assert min(tasks) >= 100


def test_a_braket_device_tells_its_limits_and_is_known_by_its_arn(tmp_path, monkeypatch):
    from braket.aws import AwsDeviceType
    from braket.devices import LocalSimulator

    properties = LocalSimulator().properties.copy(deep=True)
    properties.service.shotsRange = (100, 5000)
    remote = MagicMock(arn="arn:forte", type=AwsDeviceType.QPU, properties=properties)
    service = MagicMock(return_value=remote, DEFAULT_SHOTS_QPU=1000)
    monkeypatch.setattr("braket.pennylane_plugin.braket_device.AwsDevice", service)
    backend = Backend(qml.device("braket.aws.qubit", 2, "arn:forte"), folder=tmp_path)
    assert (backend.name, backend.hardware) == ("arn:forte", True)
    assert backend.limits == Limits(min_shots=100, circuit_shots=5000, batch=1)
