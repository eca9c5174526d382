"""Meters: histograms for (point, probe) pairs, from the simulator or from a device."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from shofar.devices.archive import Call
from shofar.devices.circuits import Circuits, Histograms
from shofar.devices.executor import CircuitSize, Limits
from shofar.kernels.backend import Backend
from shofar.kernels.cost import Cost, Prices, request_cost
from shofar.kernels.noise import NoiseModel
from shofar.simulator.draws import binomials, keys

# Takes rows, probes, shots and the key of each one's random stream.
Sampler = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Histograms]


class ControlPairs(NamedTuple):
    """The (row, probe) of each control circuit."""

    echo: tuple[int, int]
    inverted_echo: tuple[int, int]
    coin: tuple[int, int]

    def echoes(self, shots: int) -> np.ndarray:
        """(rows, probes, shots) for both echoes."""
        return np.transpose([(*self.echo, shots), (*self.inverted_echo, shots)])

    def tosses(self, runs: int, shots: int) -> np.ndarray:
        """(rows, probes, shots) for so many `runs` of the coin."""
        return np.tile((*self.coin, shots), (runs, 1)).T


class Meter:
    """Plan within `limits`, weigh `prices`, and find in `spent` what this meter has paid."""

    key = 0

    def __init__(self, backend: Backend | None) -> None:
        self.spent = Cost()
        self.adopt(backend)

    def adopt(self, backend: Backend | None) -> None:
        """Take a device's terms. A simulated meter then spends as that device's would."""
        self.limited, self.hardware = backend is not None, bool(backend and backend.hardware)
        self.limits = backend.limits if backend else Limits()
        self.prices = backend.prices if backend else Prices()

    def histograms(self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray) -> Histograms:
        """A histogram for each i: `shots[i]` shots of the probe `probes[i]` at the point `rows[i]`.

        Name a pair once in a call. Divide by the result's own `shots`: a device may return fewer,
        a request outside the `limits` is padded, and training gets all that it has paid for.
        """
        raise NotImplementedError

    def means(
        self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray, value: Callable
    ) -> np.ndarray:
        """The mean of `value(bits)` in each of those histograms, which are never all held."""
        totals, taken = np.zeros((2, len(rows)))
        for places, counts in self._parts(rows, probes, shots):
            np.add.at(totals, places, counts.total(value(counts.bits)))
            np.add.at(taken, places, counts.shots)
        if not taken.all():
            raise RuntimeError("the device returned no shots for one of the circuits")
        return totals / taken

    def controls(self, row: int, probe: int) -> ControlPairs:
        """The controls, given the last row and its overlap with itself, which is the last probe.

        The simulator only rehearses their cost, so there the plain echo stands for all.
        """
        return ControlPairs(*[(row, probe)] * 3)

    def require(self, shots: int) -> None:
        """Refuse now if the budget could not pay for `shots` more."""

    def size(self) -> CircuitSize | None:
        """The size of a device's circuits."""
        return None

    def _parts(
        self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Histograms]]:
        yield np.arange(len(rows)), self.histograms(rows, probes, shots)


class SimulatedMeter(Meter):
    """Free shots."""

    def __init__(self, sampler: Sampler, rng: np.random.Generator) -> None:
        super().__init__(None)
        self.key = int(rng.integers(2**63))
        self._sampler, self._calls = sampler, 0

    def histograms(self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray) -> Histograms:
        rows, probes, shots = (np.asarray(part, dtype=np.int64) for part in (rows, probes, shots))
        self.spent += request_cost(shots, self.limits)
        self._calls += 1
        return self._sampler(rows, probes, shots, keys(self.key, self._calls, rows, probes))


def overlap_sampler(overlaps: np.ndarray, noise: NoiseModel) -> Sampler:
    """Draws around known overlaps, in which every shot is all zeros or else worth nothing."""
    return partial(_sample_overlaps, noise.probability(overlaps), noise.extremes)


def _sample_overlaps(
    chances: np.ndarray,
    extremes: np.ndarray,
    rows: np.ndarray,
    probes: np.ndarray,
    shots: np.ndarray,
    streams: np.ndarray,
) -> Histograms:
    zeros = binomials(streams, shots, chances[rows, probes])
    entries = np.arange(2 * len(rows))
    bits = np.tile(extremes, (len(rows), 1))
    return Histograms(
        len(rows), entries >> 1, bits, np.column_stack([zeros, shots - zeros]).ravel()
    )


class DeviceMeter(Meter):
    """Real circuits. For `training`, counts that an earlier fit paid for are used again."""

    def __init__(
        self,
        backend: Backend,
        call: Call,
        circuits: Circuits,
        training: bool = False,
        first_digests: Callable[[np.ndarray], list[bytes]] | None = None,
    ) -> None:
        super().__init__(backend)
        self.backend, self.circuits, self._call = backend, circuits, call
        self._measure = partial(
            backend.measure, call, circuits, training=training, first_digests=first_digests
        )
        self._training = training

    def histograms(self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray) -> Histograms:
        return Histograms.gather(len(rows), list(self._parts(rows, probes, shots)))

    def _parts(
        self, rows: np.ndarray, probes: np.ndarray, shots: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Histograms]]:
        for places, counts, paid in self._measure(np.column_stack([rows, probes]), shots):
            self.spent += paid
            yield places, counts

    def controls(self, row: int, probe: int) -> ControlPairs:
        return ControlPairs((row, probe), (row, self.circuits.inverted), self.circuits.coin)

    def require(self, shots: int) -> None:
        self.backend.require(self._call, int(shots), self._training)

    def size(self) -> CircuitSize:
        """The largest of the first point's circuits, as the device would run it."""
        _, probes = np.unique(
            self.circuits.seconds.kind[: self.circuits.coin[1]], return_index=True
        )
        batches = self.circuits.batches(np.column_stack([0 * probes, probes]), 1 + 0 * probes)
        return max(self.backend.ask("_size", batch) for _, batch in batches)
