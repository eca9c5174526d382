"""The executor for PennyLane's devices and plugins, Amazon Braket among them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pennylane as qml

from shofar.devices.circuits import Batch, Histograms, Shape
from shofar.devices.executor import CircuitSize, Job, Limits

_OWN_SIMULATORS = ("default.qubit", "default.mixed", "lightning.qubit")
# These plugins make a job of each circuit.
_ONE_CIRCUIT_A_JOB = ("braket.", "qiskit.remote")


class PennyLaneExecutor:
    def __init__(self, device: Any) -> None:
        self.device = device
        self.name = device.name
        self.hardware = self.name == "braket.aws.qubit"
        limits = {"batch": 1} if self.name.startswith(_ONE_CIRCUIT_A_JOB) else {}
        # The order of the shots shows replayed random numbers, but Braket's plugin withholds it.
        self._measurement: Any = qml.counts if self.name.startswith("braket.") else qml.sample
        if self.hardware:
            # The plugin shows its AwsDevice nowhere else.
            remote = device._device
            self.name = remote.arn
            least, most = remote.properties.service.shotsRange
            limits |= {"min_shots": max(1, least), "circuit_shots": most}
        self.limits = Limits(**limits)  # type: ignore[arg-type]

    def compile(self, batches: Sequence[Batch]) -> list[qml.tape.QuantumScript]:
        return [tape for batch in batches for tape in self._tapes(batch)]

    def submit(self, program: list[qml.tape.QuantumScript]) -> Job:
        results = qml.execute(program, self.device, diff_method=None, cache=False)
        wires = len(program[0].measurements[0].wires)
        parts = [
            (np.array([place]), _histogram(result, wires)) for place, result in enumerate(results)
        ]
        counts = Histograms.gather(len(program), parts)
        return Job(None, lambda: counts)

    def find(self, job_id: str) -> None:
        """PennyLane waits for each job, and names none."""

    def size(self, shape: Shape) -> CircuitSize:
        angles = np.ones((1, sum(len(gate.angles) for gate in shape.gates)))
        [tape] = self._tapes(Batch(shape, angles, np.ones(1, dtype=int)))
        return CircuitSize(tape.graph.get_depth(), sum(len(op.wires) > 1 for op in tape.operations))

    def recipe(self) -> tuple[str, Any] | None:
        """The name and wires that open this device anew, if those are all there is to it."""
        plain = self.name in _OWN_SIMULATORS and not getattr(self.device, "readout_err", None)
        if plain and type(self.device) is type(open_device(self.name)):
            return self.name, self.device.wires
        return None

    def _tapes(self, batch: Batch) -> Iterator[qml.tape.QuantumScript]:
        gates, width, read = batch.shape
        labels = self.device.wires or range(width)
        if len(labels) < width:
            raise ValueError(f"the circuit needs {width} wires, and the device has {len(labels)}")
        placed = [gate._replace(wires=tuple(labels[wire] for wire in gate.wires)) for gate in gates]
        for angles, shots in zip(batch.angles.tolist(), batch.shots.tolist(), strict=True):
            with qml.QueuingManager.stop_recording():
                operations = [gate.bound(angles) for gate in placed]
                measurement = self._measurement(wires=labels[:read])
            yield qml.tape.QuantumScript(operations, [measurement], shots=shots)


def _histogram(result: Any, wires: int) -> Histograms:
    if isinstance(result, dict):
        bits = np.array([list(outcome) for outcome in result], dtype=np.uint8)
        return Histograms(1, np.zeros(len(bits), dtype=int), bits, np.array([*result.values()]))
    bits = np.asarray(result).reshape(-1, wires)
    return Histograms.of_shots(bits, np.array([len(bits)]))


def open_device(name: str, wires: Any = None) -> Any:
    # PennyLane's own simulators would otherwise draw a seed from NumPy's global state.
    options: dict[str, Any] = {"seed": None} if name.startswith(("default.", "lightning.")) else {}
    try:
        return qml.device(name, **options, **({"wires": wires} if wires else {}))
    except (qml.exceptions.DeviceError, TypeError) as error:
        raise ValueError(f"cannot open the device {name!r}: {error}") from error
