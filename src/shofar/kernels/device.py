"""The meter that runs real circuits."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pennylane as qml
from tqdm.auto import tqdm

from shofar.devices.journal import Call
from shofar.kernels.backend import Backend
from shofar.kernels.circuits import Operations, compare, successes, width
from shofar.kernels.cost import Cost
from shofar.kernels.noise import NoiseModel
from shofar.simulator.tracing import Circuit, record

_LOOKUP_BATCH = 10_000
_CACHED_POINTS = 4096


class DeviceMeter:
    """Measures pairs (X[row], Y[column]) in batches, and keeps each batch as it returns."""

    def __init__(
        self,
        backend: Backend,
        call: Call,
        circuit: Circuit,
        noise: NoiseModel,
        X: np.ndarray,
        Y: np.ndarray,
    ) -> None:
        self._backend, self._call, self._circuit, self._noise = backend, call, circuit, noise
        self._points, self._first_column = np.concatenate([X, Y]), len(X)
        self._prepare = lru_cache(_CACHED_POINTS)(self._record)
        self._setting = repr((backend.name, noise.circuit, noise.depolarizing, noise.qubits))
        labels = backend.wires or range(width(noise))
        if len(labels) < width(noise):
            raise ValueError(
                f"the {noise.circuit.upper()} circuit on {noise.qubits} qubits needs "
                f"{width(noise)} wires, and the device has {len(labels)}"
            )
        self._wire_map = {wire: labels[wire] for wire in range(width(noise))}

    def require(self, shots: int) -> None:
        self._call.require(int(shots), self._backend.budget)

    def counts(self, rows: np.ndarray, columns: np.ndarray, shots: np.ndarray) -> np.ndarray:
        entries, pieces = _split(np.asarray(shots, dtype=np.int64), self._backend.circuit_shots)
        firsts, seconds = np.asarray(rows), np.asarray(columns) + self._first_column
        jobs = np.column_stack([firsts[entries], seconds[entries], pieces])
        found = np.full(len(jobs), -1)
        if self._call.has_leftovers():
            for batch in _batches(np.arange(len(jobs)), _LOOKUP_BATCH):
                found[batch] = self._call.take(self._request(*job) for job in jobs[batch].tolist())
        missing = np.flatnonzero(found < 0)
        self._call.reserve(int(pieces[missing].sum()), self._backend.budget)
        with tqdm(total=len(missing), unit="circuit", delay=5, leave=False, disable=None) as bar:
            for batch in _batches(missing, self._backend.batch):
                found[batch] = self._submit(jobs[batch].tolist())
                bar.update(len(batch))
        return np.bincount(entries, found, len(shots)).astype(np.int64)

    def _submit(self, jobs: list[list[int]]) -> list[int]:
        results = self._backend.execute([self._tape(*job) for job in jobs])
        taken = [int(sum(counts.values())) for counts in results]
        found = [successes(counts) for counts in results]
        kept = [
            (self._request(*job)[0], shots, count)
            for job, shots, count in zip(jobs, taken, found, strict=True)
        ]
        self._call.keep(kept, Cost(sum(taken), len(jobs), 1))
        for (*_, asked), shots in zip(jobs, taken, strict=True):
            if shots != asked:
                raise RuntimeError(
                    f"the device ran {shots:,} shots of a circuit that asked for {asked:,}; if it "
                    "limits shots, set the Backend's circuit_shots, and if it takes one shot "
                    "count for each submission, set batch=1"
                )
        return found

    def _tape(self, first: int, second: int, shots: int) -> qml.tape.QuantumScript:
        tape = compare(self._prepare(first)[0], self._prepare(second)[0], self._noise, shots)
        if any(wire != label for wire, label in self._wire_map.items()):
            [tape], _ = qml.map_wires(tape, self._wire_map)
        return tape

    def _request(self, first: int, second: int, shots: int) -> tuple[bytes, int]:
        contents = self._setting.encode() + self._prepare(first)[1] + self._prepare(second)[1]
        return hashlib.sha256(contents).digest()[:16], shots

    def _record(self, point: int) -> tuple[Operations, bytes]:
        """A point's operations, and their digest, which changes with the embedding or scale."""
        operations = record(self._circuit, self._points[point].copy(), self._noise.qubits)
        digest = hashlib.sha256()
        for op in operations:
            leaves, structure = qml.pytrees.flatten(op)
            digest.update(repr(structure).encode())
            for leaf in leaves:
                digest.update(np.asarray(leaf).tobytes())
        return operations, digest.digest()


def _split(shots: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The entry and the shots of each circuit, where no circuit takes more than `most`."""
    circuits = -(-shots // most)
    entries = np.repeat(np.arange(len(shots)), circuits)
    earlier = np.arange(len(entries)) - (circuits.cumsum() - circuits)[entries]
    return entries, np.minimum(shots[entries] - earlier * most, most)


def _batches(indices: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (indices[first : first + size] for first in range(0, len(indices), size))
