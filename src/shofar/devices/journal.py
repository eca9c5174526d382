"""Paid-for counts and the running total, kept on disk and shared between processes.

Each count is held by at most one call. A call that finishes deletes its counts, so none is ever
replayed. One that fails or is killed lets go of them, and later calls that need the same circuits
take them, oldest first, before they pay for more.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from shofar.kernels.cost import BudgetError, Cost

_SCHEMA = """
CREATE TABLE IF NOT EXISTS counts (circuit BLOB, shots INTEGER, successes INTEGER, call TEXT);
CREATE INDEX IF NOT EXISTS by_call ON counts (call, circuit, shots);
CREATE TABLE IF NOT EXISTS calls (call TEXT PRIMARY KEY, reserved INTEGER);
CREATE TABLE IF NOT EXISTS submissions (shots INTEGER, circuits INTEGER);
"""


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def spent(self) -> Cost:
        with self.edit() as db:
            totals = db.execute("SELECT total(shots), total(circuits), count(*) FROM submissions")
            return Cost(*map(int, totals.fetchone()))

    def kept_shots(self) -> int:
        """Shots that were paid for and have entered no finished result."""
        with self.edit() as db:
            return _number(db, "SELECT total(shots) FROM counts")

    @contextmanager
    def call(self, parent: "Call | None" = None) -> Iterator["Call"]:
        """A call inside a `parent` leaves its counts to that, to be held until it too finishes."""
        name = uuid4().hex
        self._release_abandoned()
        with self._alive(name):
            with self.edit() as db:
                db.execute("INSERT INTO calls VALUES (?, 0)", [name])
            try:
                yield Call(self, name)
                with self.edit() as db:
                    if parent:
                        db.execute("UPDATE counts SET call = ? WHERE call = ?", [parent.name, name])
                    else:
                        db.execute("DELETE FROM counts WHERE call = ?", [name])
            finally:
                self._release(name)

    def _release_abandoned(self) -> None:
        with self.edit() as db:
            names = db.execute("SELECT call FROM calls").fetchall()
        for (name,) in names:
            with suppress(Timeout), self._alive(name):
                self._release(name)

    def _release(self, name: str) -> None:
        with self.edit() as db:
            db.execute("UPDATE counts SET call = NULL WHERE call = ?", [name])
            db.execute("DELETE FROM calls WHERE call = ?", [name])

    @contextmanager
    def _alive(self, name: str) -> Iterator[None]:
        """Hold a call's lock. The system drops it if the process dies, which others can tell."""
        path = self.folder / f"{name}.lock"
        with FileLock(path, blocking=False):
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()

    @contextmanager
    def edit(self) -> Iterator[sqlite3.Connection]:
        """A transaction that excludes all others."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.folder / "counts.sqlite", timeout=600)) as db, db:
            db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA}")
            yield db


@dataclass(frozen=True)
class Call:
    """One measurement's view of the journal. A circuit is known by a digest of its contents."""

    journal: Journal
    name: str

    def has_leftovers(self) -> bool:
        return self._leftover_shots() > 0

    def take(self, requests: Iterable[tuple[bytes, int]]) -> list[int]:
        """For each (circuit, shots), the successes that a failed call left, or -1."""
        found = []
        with self.journal.edit() as db:
            for request in requests:
                row, successes = db.execute(
                    "SELECT rowid, successes FROM counts "
                    "WHERE call IS NULL AND circuit = ? AND shots = ? ORDER BY rowid",
                    request,
                ).fetchone() or (None, -1)
                db.execute("UPDATE counts SET call = ? WHERE rowid = ?", [self.name, row])
                found.append(successes)
        return found

    def require(self, shots: int, budget: int | None) -> None:
        """Refuse a plan of `shots` that even the leftovers would not bring within the budget."""
        self.reserve(max(0, shots - self._leftover_shots()), budget)

    def reserve(self, shots: int, budget: int | None) -> None:
        """Set `shots` aside, so that calls that run side by side cannot overspend together."""
        if budget is None:
            return
        with self.journal.edit() as db:
            left = budget - _number(db, "SELECT total(shots) FROM submissions")
            left -= _number(db, "SELECT total(reserved) FROM calls WHERE call != ?", self.name)
            if shots > max(left, 0):
                raise BudgetError(
                    f"this measurement needs {shots:,} shots, and the budget of {budget:,} has "
                    f"{max(left, 0):,} left"
                )
            db.execute(
                "UPDATE calls SET reserved = max(reserved, ?) WHERE call = ?", [shots, self.name]
            )

    def keep(self, results: list[tuple[bytes, int, int]], paid: Cost) -> None:
        """Record one submission: its (circuit, shots, successes), and what it cost."""
        with self.journal.edit() as db:
            rows = [(*result, self.name) for result in results]
            db.executemany("INSERT INTO counts VALUES (?, ?, ?, ?)", rows)
            db.execute("INSERT INTO submissions VALUES (?, ?)", [paid.shots, paid.circuits])
            db.execute(
                "UPDATE calls SET reserved = max(reserved - ?, 0) WHERE call = ?",
                [paid.shots, self.name],
            )

    def _leftover_shots(self) -> int:
        with self.journal.edit() as db:
            return _number(db, "SELECT total(shots) FROM counts WHERE call IS NULL")


def _number(db: sqlite3.Connection, query: str, *values: str) -> int:
    return int(db.execute(query, values).fetchone()[0])
