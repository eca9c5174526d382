"""A device with its budget, its limits and its archive of counts."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from os import PathLike, getpid
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

import numpy as np
import pennylane as qml
from filelock import FileLock
from platformdirs import user_data_path
from tqdm.auto import tqdm

from shofar.checks import check_count, is_qiskit
from shofar.devices import relay
from shofar.devices.archive import Archive, Call
from shofar.devices.circuits import Batch, Circuits, Histograms
from shofar.devices.executor import Executor, Job, JobFailed, Limits
from shofar.devices.pennylane import PennyLaneExecutor, open_device
from shofar.kernels.cost import BudgetError, Cost, Prices

if TYPE_CHECKING:
    import pandas as pd

# A job whose reply is lost then leaves enough of the budget to finish most work.
_LEAST_JOBS_IN_A_BUDGET = 3
_LOOKUP_BATCH = 10_000
_open_calls: ContextVar[dict[Path, Call]] = ContextVar("open_calls")

# Histograms, the request that each belongs to, and what was newly paid for them.
Delivery = tuple[np.ndarray, Histograms, Cost]


class Backend:
    """A device on a budget, to pass as a kernel's `device`.

    Clones, copies and worker processes all share one device, one budget and one archive.

    Parameters
    ----------
    device : a PennyLane device or its name, a Qiskit SamplerV2, or a Qiskit BackendV2
    budget : int, optional
        The most shots to spend in all, over every call and process that uses `folder`.
        A call that would exceed it raises `BudgetError` before its first job.
    folder : path, optional
        Holds the archive and the running total; use one for each device. By default, IBM's and
        Braket's devices each have one in the user's data folder, and others get a temporary one.
    batch, job_shots : int, optional
        The most circuits, and the most shots, in one job.
    min_shots, circuit_shots : int, optional
        The fewest and the most shots in one circuit. Limits that are not given are the device's.
    prices : Prices or dict, optional
        The price of a "shot", a "circuit" and a "job", which plans then minimise.

    Examples
    --------
    >>> from shofar import FidelityKernel
    >>> backend = Backend("default.qubit", budget=1000)
    >>> matrix = FidelityKernel(device=backend)([[0.1, 0.2], [0.3, 0.4]], shots=100)
    >>> backend.spent, backend.remaining
    (Cost(shots=300, circuits=3, submissions=1), 700)
    >>> backend.counts()["shots"].tolist()
    [100, 100, 100]
    """

    def __init__(
        self,
        device: Any,
        *,
        budget: int | None = None,
        folder: str | PathLike | None = None,
        batch: int | None = None,
        circuit_shots: int | None = None,
        min_shots: int | None = None,
        job_shots: int | None = None,
        prices: Prices | Mapping[str, Any] | None = None,
    ) -> None:
        self.device = open_device(device) if isinstance(device, str) else device
        executor = _executor_for(self.device)
        self._executor: Executor | None = executor
        self.name, self.hardware = executor.name, executor.hardware
        self.budget = None if budget is None else check_count("budget", budget, least=0)
        given = {"batch": batch, "circuit_shots": circuit_shots}
        given |= {"min_shots": min_shots, "job_shots": job_shots}
        self._limits = _checked_limits(executor.limits, given)
        self.prices = prices if isinstance(prices, Prices) else Prices(**(prices or {}))
        account = None
        if folder is None and executor.hardware:
            # The counts outlive the process, and the budget is this object's alone.
            name, account = hashlib.sha256(self.name.encode()).hexdigest()[:16], uuid4().hex
            folder = user_data_path("shofar") / "counts" / name
        elif folder is None:
            folder = tempfile.mkdtemp(prefix="shofar-counts-")
        self.folder = Path(folder).expanduser().resolve()
        self._archive = Archive(self.folder, account)
        self._owner: relay.Address | None = None
        self._serving_process: int | None = None
        self._busy = Lock()

    @property
    def limits(self) -> Limits:
        """The limits in force. No job takes more than a third of the budget."""
        limits = self._limits
        share = limits.job_shots if self.budget is None else self.budget // _LEAST_JOBS_IN_A_BUDGET
        most = min(limits.job_shots, max(share, limits.least))
        return replace(limits, job_shots=most, circuit_shots=min(limits.circuit_shots, most))

    @property
    def spent(self) -> Cost:
        """Every job that was sent through this folder, whether or not its reply came."""
        return Cost(*self._archive.spent())

    @property
    def remaining(self) -> int | None:
        """The shots left in the budget, if there is one."""
        return None if self.budget is None else max(0, self.budget - self.spent.shots)

    def counts(self) -> pd.DataFrame:
        """The archive, with a row for each circuit that was sent; see `read_counts`."""
        return self._archive.table()

    @contextmanager
    def transaction(self) -> Iterator[Call]:
        """Hold the counts measured inside the block as unused until all of it has succeeded.

        If it fails, running it again pays only for what is missing.
        """
        calls = _open_calls.get({})
        try:
            with self._archive.call(calls.get(self.folder)) as call:
                token = _open_calls.set(calls | {self.folder: call})
                try:
                    yield call
                finally:
                    _open_calls.reset(token)
        except BaseException as error:
            if self.folder not in calls and (kept := self._archive.spare_shots()):
                error.add_note(
                    f"{kept:,} paid-for shots are kept in {self.folder}. Repeat the call to "
                    "resume; in a new process, give Backend that folder."
                )
            raise

    def require(self, call: Call, shots: int, training: bool) -> None:
        """Set aside what a plan of `shots` may need beyond the spare counts, or refuse it."""
        self._collect_queued(call)
        self._reserve(call, max(0, shots - self._archive.spare_shots(training)))

    def measure(
        self,
        call: Call,
        circuits: Circuits,
        pairs: np.ndarray,
        shots: np.ndarray,
        *,
        training: bool = False,
        first_digests: Callable[[np.ndarray], list[bytes]] | None = None,
    ) -> Iterator[Delivery]:
        """Histograms of `shots` for each (first, second) of `pairs`, from the archive or new jobs.

        `first_digests` gives what format 1 knew those circuits by, if one bit of a shot will do.
        """
        with ExitStack() as stack:
            if training:
                # Fits that run side by side would each pay for the circuits that they share.
                self.folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self.folder / "training.lock"))
            self._collect_queued(call)
            missing = np.array(shots, dtype=np.int64)
            spare: list[tuple[np.ndarray, np.ndarray]] = []
            finders = (lambda some: circuits.digests(self.name, some)), first_digests
            for any_spare, digests in zip(call.has_spare(training), finders, strict=True):
                if any_spare and digests:
                    spare += _take(call, digests, pairs, missing, training)
            limits = self.limits
            requests, pieces = limits.cut(missing.clip(min=0))
            self._reserve(call, int(pieces.sum()))
            for places, rows in spare:
                yield places, self._archive.load(rows.tolist()).widened(circuits.read), Cost()
            bar = tqdm(total=len(pieces), unit="circuit", delay=5, leave=False, disable=None)
            stack.enter_context(bar)
            for job in limits.jobs(pieces):
                places, batches = zip(
                    *circuits.batches(pairs[requests[job]], pieces[job]), strict=True
                )
                sent = requests[job][np.concatenate(places)]
                digests_sent = circuits.digests(self.name, pairs[sent])
                ordered = pairs[sent, 0] == circuits.coin[0]
                counts = self.ask("_run", call, batches, digests_sent, ordered, training)
                bar.update(len(sent))
                billed = int(max(pieces[job].sum(), counts.shots.sum()))
                yield sent, counts, Cost(billed, len(sent), 1)

    def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method that needs the device, in the process that holds it."""
        if self._owner and self._serving_process != getpid():
            if connection := relay.connect(self._owner):
                return relay.ask(connection, (method, *arguments))
            self._owner = None
        if self._executor is None:
            raise RuntimeError(
                f"the device {self.name!r} stayed in the process that pickled this kernel, which "
                "has ended; set the kernel's device again (`model.kernel_.device` once fitted)"
            )
        with self._busy:
            return getattr(self, method)(self._executor, *arguments)

    def _run(
        self,
        executor: Executor,
        call: Call,
        batches: Sequence[Batch],
        digests: list[bytes],
        ordered: np.ndarray,
        training: bool,
    ) -> Histograms:
        program = executor.compile(batches)
        number = call.send(self.name, batches, digests, ordered, training)
        job = executor.submit(program)
        if job.id is not None:
            self._archive.name_job(number, job.id)
        return self._await(number, job)

    def _collect(self, executor: Executor, number: int, job_id: str) -> None:
        if (job := executor.find(job_id)) is None:
            self._archive.close_job(number)
            return
        with suppress(JobFailed):
            self._await(number, job)

    def _size(self, executor: Executor, batch: Batch) -> tuple[int, int]:
        return executor.size(batch.shape)

    def _await(self, number: int, job: Job) -> Histograms:
        try:
            return self._archive.receive(number, job.result())
        except JobFailed:
            self._archive.close_job(number)
            raise

    def _collect_queued(self, call: Call) -> None:
        for number, job_id in call.adopt_jobs(self.name):
            self.ask("_collect", number, job_id)

    def _reserve(self, call: Call, shots: int) -> None:
        if self.budget is not None and (left := call.reserve(shots, self.budget)) < shots:
            raise BudgetError(
                f"this measurement needs {shots:,} shots, and the budget of {self.budget:,} has "
                f"{left:,} left"
            )

    def __repr__(self) -> str:
        return f"Backend({self.name!r}, budget={self.budget})"

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        if self._owner is None:
            with self._busy:
                self._owner = self._owner or relay.serve(lambda request: self.ask(*request))
                self._serving_process = getpid()
        # No device is stored: it may hold credentials, and a simulator would repeat its shots.
        executor = self._executor
        recipe = executor.recipe() if isinstance(executor, PennyLaneExecutor) else None
        return (
            vars(self)
            | dict.fromkeys(["_executor", "_busy", "_serving_process"])
            | {"device": recipe}
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _busy=Lock())
        if self.device is not None:
            self.device = open_device(*self.device)
            self._executor = PennyLaneExecutor(self.device)


def read_counts(folder: str | PathLike) -> pd.DataFrame:
    """The archive in a `Backend`'s folder, with a row for each circuit that was sent.

    Returns
    -------
    DataFrame
        `time` (UTC), `device`, `job` (its number here) and `job_id` (the vendor's); whether the
        circuit was for `training`, and has been `used`; its digest `circuit`, its `gates` and the
        `angles` that they index; the shots `asked` for, the `shots` returned, and their `counts`
        as JSON, with wire 0 first.

    Examples
    --------
    >>> from shofar import FidelityKernel
    >>> backend = Backend("default.qubit")
    >>> _ = FidelityKernel("angle", device=backend)([[0.5]], shots=10)
    >>> read_counts(backend.folder)[["gates", "angles", "counts"]].iloc[0].tolist()
    ['RX[0] [0]; measure [0]', '[0.0]', '{"0": 10}']
    """
    if not (path := Path(folder).expanduser().resolve() / "counts.sqlite").is_file():
        raise ValueError(f"{folder} holds no counts: it has no {path.name}")
    return Archive(path.parent).table()


def as_backend(device: Any) -> Backend:
    """`device` itself, or the one default Backend that all users of that device or name share."""
    if isinstance(device, Backend):
        return device
    if isinstance(device, str):
        return _named_backend(device)
    # Kept on the device so that it lives as long. A copy, which may have been given other noise,
    # needs its own.
    backend = getattr(device, "_shofar_backend", None)
    if backend is None or backend.device is not device:
        device._shofar_backend = Backend(device)
    return device._shofar_backend


_named_backend = cache(Backend)


def _executor_for(device: Any) -> Executor:
    if isinstance(device, qml.devices.Device):
        return PennyLaneExecutor(device)
    if isinstance(device, Executor):
        return device
    if is_qiskit(device):
        from shofar.devices.qiskit import QiskitExecutor

        return QiskitExecutor(device)
    raise ValueError(
        "device must be a PennyLane device or the name of one, or a Qiskit SamplerV2 or "
        f"BackendV2, not {device!r}"
    )


def _checked_limits(own: Limits, given: dict[str, int | None]) -> Limits:
    chosen: dict[str, Any] = {k: check_count(k, v) for k, v in given.items() if v is not None}
    limits = replace(own, **chosen)
    if limits.least > (most := min(limits.circuit_shots, limits.job_shots)):
        raise ValueError(
            f"min_shots is {limits.least:,}, but a circuit may take at most {most:,} shots"
        )
    return limits


def _take(
    call: Call,
    digests: Callable[[np.ndarray], list[bytes]],
    pairs: np.ndarray,
    missing: np.ndarray,
    training: bool,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Claim spare histograms, as (requests, archive rows), and deduct them from `missing`."""
    taken: set[int] = set()
    for first in range(0, len(pairs), _LOOKUP_BATCH):
        part = slice(first, first + _LOOKUP_BATCH)
        if found := call.take(digests(pairs[part]), missing[part], training, taken):
            places, rows, shots = np.array(found).T
            np.subtract.at(missing[part], places, shots)
            yield first + places, rows
