"""Devices that behave as hardware does, and do their own billing."""

import numpy as np
import pennylane as qml

from shofar.devices.circuits import Histograms
from shofar.devices.executor import CircuitSize, Job, Limits
from shofar.simulator.states import prepare
from shofar.simulator.tracing import Step, Trace


class Outage(Exception):
    pass


class Hardware(qml.devices.DefaultQubit):
    """A PennyLane device that logs the shots of each circuit that it bills, job by job.

    It takes `limit` circuits a job and `shots` (least, most) a circuit, and returns `short` fewer.
    Job `outage` fails before it runs, and job `lost_reply` after.
    """

    def __init__(
        self,
        *,
        limit=300,
        shots=(1, 10**9),
        short=0,
        outage=None,
        lost_reply=None,
        seed=0,
        wires=None,
    ):
        super().__init__(seed=seed, wires=wires)
        self.limit, self.shot_range, self.short = limit, shots, short
        self.outage, self.lost_reply, self.jobs = outage, lost_reply, []

    def execute(self, circuits, execution_config=None):
        asked = [circuit.shots.total_shots for circuit in circuits]
        assert len(asked) <= self.limit
        assert self.shot_range[0] <= min(asked) <= max(asked) <= self.shot_range[1]
        if len(self.jobs) == self.outage:
            self.outage = None
            raise Outage
        self.jobs.append(asked)
        if len(self.jobs) - 1 == self.lost_reply:
            raise Outage
        if self.short:
            circuits = [c.copy(shots=max(1, c.shots.total_shots - self.short)) for c in circuits]
        return super().execute(circuits, execution_config)

    @property
    def circuits(self):
        return sum(map(len, self.jobs))

    @property
    def billed(self):
        return sum(map(sum, self.jobs))


class QuickDevice:
    """An executor for tests that need thousands of circuits. It logs jobs as `Hardware` does.

    Each bit is misread with the chance `flips(job)`, or `flips[bit]` given a pair of chances.
    With `restart`, every job starts from the same random numbers.
    """

    name, hardware = "quick", False
    circuits, billed = Hardware.circuits, Hardware.billed

    def __init__(self, *, flips=0.0, restart=False, seed=0, **limits):
        self.limits = Limits(**{"batch": 100_000} | limits)
        self.flips = flips if callable(flips) else lambda job: flips
        self.restart, self.seed, self.rng, self.jobs = (
            restart,
            seed,
            np.random.default_rng(seed),
            [],
        )

    def compile(self, batches):
        return batches

    def submit(self, batches):
        shots = np.concatenate([batch.shots for batch in batches])
        assert self.limits.min_shots <= shots.min() <= shots.max() <= self.limits.circuit_shots
        assert not (self.limits.equal_shots and np.ptp(shots))
        rng = np.random.default_rng(self.seed) if self.restart else self.rng
        flips = np.broadcast_to(self.flips(len(self.jobs)), 2)
        self.jobs.append(shots.tolist())
        bits = np.concatenate([self._sample(batch, flips, rng) for batch in batches])
        return Job(None, lambda: Histograms.of_shots(bits, shots))

    def find(self, job_id):
        return None

    def size(self, shape):
        return CircuitSize(len(shape.gates), sum(len(gate.wires) > 1 for gate in shape.gates))

    def _sample(self, batch, flips, rng):
        (gates, width, read), angles, shots = batch
        steps = [Step(g.operation, g.wires, tuple(angles[:, list(g.angles)].T)) for g in gates]
        states = prepare(
            [Trace(np.arange(len(shots)), steps)], list(range(width)), range(len(shots))
        )
        totals = (np.abs(states) ** 2).cumsum(axis=1) + np.arange(len(shots))[:, None]
        circuit = np.repeat(np.arange(len(shots)), shots)
        draws = rng.random((len(circuit), 1 + read))
        outcomes = totals.ravel().searchsorted(circuit + draws[:, 0]) - (circuit << width)
        bits = outcomes.clip(0, 2**width - 1)[:, None] >> np.arange(width)[::-1][:read] & 1
        return bits ^ (draws[:, 1:] < flips[bits])
