"""A PennyLane device with its budget, its limits and its kept counts."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from os import PathLike, getpid
from pathlib import Path
from threading import Lock
from typing import Any, Self
from uuid import uuid4

import pennylane as qml

from shofar.checks import check_count
from shofar.devices import relay
from shofar.devices.journal import Call, Journal
from shofar.kernels.cost import BATCH, CIRCUIT_SHOTS, Cost

_open_calls: ContextVar[dict[Path, Call]] = ContextVar("open_calls")


class Backend:
    """A device on a budget, to pass as a `FidelityKernel`'s `device`.

    Clones, copies and worker processes all share one device, one budget and one set of counts.

    Parameters
    ----------
    device : PennyLane device, or the name of one
    budget : int, optional
        The most shots to spend in all, over every call and process that uses `folder`.
        A call that would exceed it raises `BudgetError` before its first submission.
    folder : path, optional
        Where counts and the running total are kept; use one folder for each device. By default
        it is a temporary one, which outlives the process only if it holds unused counts.
    batch : int, default=300
        The most circuits in one submission.
    circuit_shots : int, default=100_000
        The most shots in one circuit. An entry that needs more takes several circuits.

    Examples
    --------
    >>> from shofar import FidelityKernel
    >>> backend = Backend("default.qubit", budget=1000)
    >>> matrix = FidelityKernel(device=backend)([[0.1, 0.2], [0.3, 0.4]], shots=100)
    >>> backend.spent, backend.remaining
    (Cost(shots=300, circuits=3, submissions=1), 700)
    """

    def __init__(
        self,
        device: Any,
        *,
        budget: int | None = None,
        folder: str | PathLike | None = None,
        batch: int = BATCH,
        circuit_shots: int = CIRCUIT_SHOTS,
    ) -> None:
        self.device = _open_device(device)
        self.name, self.wires = self.device.name, self.device.wires
        self.budget = None if budget is None else check_count("budget", budget, least=0)
        self.batch = check_count("batch", batch)
        self.circuit_shots = check_count("circuit_shots", circuit_shots)
        if folder is None:
            folder = Path(tempfile.gettempdir(), f"shofar-counts-{uuid4().hex}")
            atexit.register(_remove_if_used_up, folder)
        self.folder = Path(folder).expanduser().resolve()
        self._journal = Journal(self.folder)
        self._owner: relay.Address | None = None
        self._serving_process: int | None = None
        self._busy = Lock()

    @property
    def spent(self) -> Cost:
        """Everything that was paid for through this folder."""
        return self._journal.spent()

    @property
    def remaining(self) -> int | None:
        """The shots left in the budget, if there is one."""
        return None if self.budget is None else max(0, self.budget - self.spent.shots)

    @contextmanager
    def transaction(self) -> Iterator[Call]:
        """Keep the counts measured inside the block until all of it has succeeded.

        If it fails, running it again pays only for what is missing.
        """
        calls = _open_calls.get({})
        with self._journal.call(calls.get(self.folder)) as call:
            token = _open_calls.set(calls | {self.folder: call})
            try:
                yield call
            except BaseException as error:
                if self.folder not in calls and (kept := self._journal.kept_shots()):
                    error.add_note(
                        f"{kept:,} paid-for shots are kept in {self.folder}. Repeat the call to "
                        "resume; in a new process, give Backend that folder."
                    )
                raise
            finally:
                _open_calls.reset(token)

    def execute(self, tapes: Sequence[qml.tape.QuantumScript]) -> Sequence[Any]:
        """Make one submission."""
        if self._owner and self._serving_process != getpid():
            if connection := relay.connect(self._owner):
                return relay.ask(connection, tapes)
            self._owner = None
        if self.device is None:
            raise RuntimeError(
                f"the device {self.name!r} stayed in the process that pickled this kernel, which "
                "has ended; set the kernel's device again (`model.kernel_.device` once fitted)"
            )
        with self._busy:
            return qml.execute(tapes, self.device, diff_method=None, cache=False)

    def __repr__(self) -> str:
        return f"Backend({self.name!r}, budget={self.budget})"

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        with self._busy:
            if self._owner is None:
                self._owner, self._serving_process = relay.serve(self.execute), getpid()
        # Only PennyLane's simulators are stored: another device may hold its user's credentials.
        device = self.device if self.name.startswith("default.") else None
        return {**vars(self), "device": device, "_busy": None, "_serving_process": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _busy=Lock())
        if self.name == "lightning.qubit":  # which cannot be pickled once it has run
            self.device = qml.device(self.name, wires=self.wires, seed=None)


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


def _open_device(device: Any) -> Any:
    if isinstance(device, str):
        # PennyLane's own simulators would otherwise draw a seed from NumPy's global state.
        options = {"seed": None} if device.startswith(("default.", "lightning.")) else {}
        try:
            return qml.device(device, **options)
        except (qml.exceptions.DeviceError, TypeError) as error:
            raise ValueError(f"cannot open the device {device!r}: {error}") from error
    if not isinstance(device, qml.devices.Device):
        raise ValueError(f"device must be a PennyLane device or the name of one, not {device!r}")
    return device


def _remove_if_used_up(folder: Path) -> None:
    if folder.exists() and not Journal(folder).kept_shots():
        shutil.rmtree(folder)
