"""The executor for Qiskit's samplers and back ends. It needs the extra `shofar[qiskit]`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.primitives import BackendSamplerV2, BaseSamplerV2
from qiskit.providers import BackendV2
from qiskit.transpiler import generate_preset_pass_manager

from shofar.devices.circuits import QISKIT_NAMES, Batch, Histograms, Shape
from shofar.devices.executor import CircuitSize, Job, JobFailed, Limits

# IBM's limit for a Sampler job, which also bounds the memory that a job's shots take.
_JOB_SHOTS = 10_000_000
_JOB_CIRCUITS = 100_000
_REGISTER = "bits"
_TWIRLED_SHOTS = 64


class QiskitExecutor:
    """Transpiles each shape once, and binds its circuits as parameters of one PUB."""

    def __init__(self, device: Any) -> None:
        if isinstance(device, BackendV2):
            self.backend, self.sampler = device, _sampler_for(device)
        elif isinstance(device, BaseSamplerV2):
            # IBM's sampler has a method, Qiskit's a property, and a simulator's may have neither.
            backend = getattr(device, "backend", None)
            self.backend, self.sampler = backend() if callable(backend) else backend, device
        else:
            raise ValueError(f"a Qiskit device must be a SamplerV2 or a BackendV2, not {device!r}")
        self.name = self.backend.name if self.backend else type(device).__name__
        self._service = getattr(self.backend, "service", None)
        self.hardware = self._service is not None
        stated = getattr(self.backend, "configuration", lambda: None)()
        self.limits = Limits(
            circuit_shots=min(getattr(stated, "max_shots", None) or 100_000, _JOB_SHOTS),
            batch=getattr(self.backend, "max_circuits", None) or _JOB_CIRCUITS,
            job_shots=_JOB_SHOTS,
            # IBM refuses other jobs, and Qiskit's own samplers would split them into several.
            equal_shots=True,
        )
        self._twirled = self._twirling()
        self.limits = replace(self.limits, **self._twirled)
        self._circuits: dict[Shape, tuple[QuantumCircuit, list[int]]] = {}
        self._running: dict[str, Any] = {}

    def compile(self, batches: Sequence[Batch]) -> list[tuple]:
        if self._twirling() != self._twirled:
            raise ValueError("the sampler's twirling has changed; pass it to a new Backend")
        pubs = []
        for shape, angles, shots in batches:
            circuit, used = self._transpiled(shape)
            # Aer's sampler runs a circuit without parameters once, however many rows it is bound
            # to, and then hands every later circuit the result of another.
            for rows in [angles] if used else angles[:, None]:
                pubs.append((circuit, {tuple(circuit.parameters): rows[:, used]}, int(shots[0])))
        return pubs

    def submit(self, program: list[tuple]) -> Job:
        job = self.sampler.run(program)
        self._running[job.job_id()] = job
        return self._awaited(job)

    def find(self, job_id: str) -> Job | None:
        if job_id in self._running:
            return self._awaited(self._running[job_id])
        if self._service is not None:
            from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound

            with suppress(RuntimeJobNotFound):
                return self._awaited(self._service.job(job_id))
        return None

    def size(self, shape: Shape) -> CircuitSize:
        circuit, _ = self._transpiled(shape)
        return CircuitSize(circuit.depth(), circuit.num_nonlocal_gates())

    def _twirling(self) -> dict[str, Any]:
        """The limits within which IBM's twirling runs no more shots than it is asked for."""
        options = getattr(getattr(self.sampler, "options", None), "twirling", None)
        if options is None or not (options.enable_gates or options.enable_measure):
            return {}
        settings = options.num_randomizations, options.shots_per_randomization
        fixed = [number for number in settings if isinstance(number, int)]
        if len(fixed) == 2:
            return dict.fromkeys(["step", "circuit_shots"], fixed[0] * fixed[1])
        return {"step": fixed[0] if fixed else _TWIRLED_SHOTS}

    def _awaited(self, job: Any) -> Job:
        def result() -> Histograms:
            try:
                arrays = [pub.data[_REGISTER] for pub in job.result()]
            except Exception as error:
                if getattr(status := job.status(), "name", status) in ("ERROR", "CANCELLED"):
                    self._running.pop(job.job_id(), None)
                    raise JobFailed(f"the job {job.job_id()} failed: {error}") from error
                raise
            self._running.pop(job.job_id(), None)
            # Qiskit's bytes are big-endian, with wire 0 as the last bit.
            packed = np.vstack([one.array.reshape(-1, one.array.shape[-1]) for one in arrays])
            bits = np.unpackbits(packed[:, ::-1].ravel(), bitorder="little")
            read = bits.reshape(len(packed), -1)[:, : arrays[0].num_bits]
            shots = [np.full(array.size, array.num_shots) for array in arrays]
            return Histograms.of_shots(read, np.concatenate(shots))

        return Job(job.job_id(), result)

    def _transpiled(self, shape: Shape) -> tuple[QuantumCircuit, list[int]]:
        """The circuit in the device's own gates, and the angles that it still takes."""
        if shape not in self._circuits:
            circuit = _circuit(shape)
            if self.backend is not None:
                circuit = self._native(circuit)
            self._circuits[shape] = circuit, [angle.index for angle in circuit.parameters]
        return self._circuits[shape]

    def _native(self, circuit: QuantumCircuit) -> QuantumCircuit:
        if (width := circuit.num_qubits) > (self.backend.num_qubits or width):
            raise ValueError(
                f"the circuit needs {width} wires, and the device has {self.backend.num_qubits}"
            )
        if self.hardware:
            # IBM's own RZZ takes angles up to π/2 only.
            circuit = circuit.decompose(["rzz"])
        # With a seed, a later process finds the same qubits, whose bias a model has learnt.
        options = {"optimization_level": 3, "backend": self.backend, "seed_transpiler": 0}
        return generate_preset_pass_manager(**options).run(circuit)


def _sampler_for(backend: BackendV2) -> BaseSamplerV2:
    if getattr(backend, "service", None) is None:
        return BackendSamplerV2(backend=backend)
    from qiskit_ibm_runtime import SamplerV2

    return SamplerV2(mode=backend)


def _circuit(shape: Shape) -> QuantumCircuit:
    angles = ParameterVector("angle", sum(len(gate.angles) for gate in shape.gates))
    circuit = QuantumCircuit(QuantumRegister(shape.width), ClassicalRegister(shape.read, _REGISTER))
    standard = get_standard_gate_name_mapping()
    for operation, wires, places in shape.gates:
        if operation not in QISKIT_NAMES:
            raise ValueError(f"a Qiskit device cannot run {operation.__name__}")
        gate = standard[QISKIT_NAMES[operation]].base_class
        circuit.append(gate(*(angles[place] for place in places)), wires)
    circuit.measure(range(shape.read), range(shape.read))
    return circuit
