"""All that the library asks of a device, and the limits within which it asks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from shofar.devices.circuits import Batch, Histograms, Shape

# Enough shots in a repeated circuit that its overhead stays small.
_LEAST_UNIT = 16
_MOST_REPEATS = 64


@dataclass(frozen=True)
class Limits:
    """What a device takes.

    Attributes
    ----------
    min_shots, circuit_shots : the fewest and the most shots in a circuit.
    batch, job_shots : the most circuits and the most shots in a job.
    equal_shots : whether a job's circuits all get the same shots, so that more means repeats.
    step : those equal shots are a multiple of this.
    """

    min_shots: int = 1
    circuit_shots: int = 100_000
    batch: int = 300
    job_shots: int = 10**15
    equal_shots: bool = False
    step: int = 1

    @property
    def least(self) -> int:
        """The fewest shots that are worth asking of a circuit."""
        worthwhile = min(_LEAST_UNIT, self.circuit_shots, self.job_shots) * self.equal_shots
        return self._whole_steps(max(self.min_shots, worthwhile))

    def unit(self, shots: np.ndarray, largest: int | None = None) -> int:
        """A number whose multiples, near these positive `shots`, run without padding."""
        if not self.equal_shots:
            # In so narrow a range, other numbers cannot be split into circuits that fit.
            return self.min_shots if self.circuit_shots < 2 * self.min_shots else 1
        wished = np.clip(largest or np.inf, 2 * shots.mean() / _MOST_REPEATS, shots.mean() / 2)
        return int(np.clip(wished, self.least, self.circuit_shots)) // self.step * self.step

    def most_circuits(self, requests: int, shots: int) -> int:
        """No more circuits than this are cut from so many requests, of so many shots in all."""
        return requests * (_MOST_REPEATS if self.equal_shots else 1) + shots // self.circuit_shots

    def cut(self, shots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Circuits that give each request at least its `shots`: their requests, and their shots."""
        most = self.circuit_shots
        if self.equal_shots and shots.any():
            asked = shots[shots > 0]
            most = int(np.gcd.reduce(asked))
            too_many = most < min(asked.mean() / _MOST_REPEATS, self.circuit_shots)
            if too_many or most < min(self.least, asked.min()):
                most = self.unit(asked)
            repeats = -(-most // (self.circuit_shots // self.step * self.step))
            most = self._whole_steps(max(self.min_shots, -(-most // repeats)))
            shots = -(-shots // most) * most
        pieces = -(-shots // most)
        requests = np.repeat(np.arange(len(shots)), pieces)
        earlier = np.arange(len(requests)) - (pieces.cumsum() - pieces)[requests]
        return requests, np.maximum((shots[requests] + earlier) // pieces[requests], self.min_shots)

    def jobs(self, shots: np.ndarray) -> Iterator[slice]:
        """Circuits of these `shots`, in as few jobs as keep their order."""
        totals, first = np.r_[0, shots.cumsum()], 0
        while first < len(shots):
            fitting = int(totals.searchsorted(totals[first] + self.job_shots, "right")) - 1
            last = min(first + self.batch, fitting)
            yield slice(first, last)
            first = last

    def _whole_steps(self, shots: int) -> int:
        return -(-shots // self.step) * self.step


class Job(NamedTuple):
    """A job that was sent. `result` waits for it."""

    id: str | None
    result: Callable[[], Histograms]


class JobFailed(RuntimeError):
    """The job has ended without a result, so there is no use in waiting for it again."""


class CircuitSize(NamedTuple):
    depth: int
    two_qubit_gates: int


@runtime_checkable
class Executor(Protocol):
    """Runs circuits on one vendor's devices. Budget, batching and the archive are not its concern.

    `hardware` is true of a device that is known to be real, and that its `name` identifies.
    """

    name: str
    limits: Limits
    hardware: bool

    def compile(self, batches: Sequence[Batch]) -> Any:
        """All the work on a job that costs nothing, and so may fail for free."""

    def submit(self, program: Any) -> Job:
        """Send one job. Its histograms follow the batches, and their entries the shots if known."""

    def find(self, job_id: str) -> Job | None:
        """A job that was sent earlier, perhaps by another process, if it can still be had."""

    def size(self, shape: Shape) -> CircuitSize:
        """The size of such a circuit as the device would run it."""
