"""Devices that behave as hardware does."""

import pennylane as qml


class Outage(Exception):
    pass


class Hardware(qml.devices.DefaultQubit):
    """Takes at most `limit` circuits a job, fails at job `outage`, and logs what it ran."""

    def __init__(self, *, limit=300, outage=None, seed=0, wires=None):
        super().__init__(seed=seed, wires=wires)
        self.limit, self.outage, self.jobs = limit, outage, []

    def execute(self, circuits, execution_config=None):
        assert len(circuits) <= self.limit
        if len(self.jobs) == self.outage:
            self.outage = None
            raise Outage
        self.jobs.append([circuit.shots.total_shots for circuit in circuits])
        return super().execute(circuits, execution_config)

    @property
    def circuits(self):
        return sum(map(len, self.jobs))
