"""Every histogram that was paid for, and the running total, on disk and shared between processes.

Nothing is deleted. A histogram is held by at most one call, and counts as used once that call has
finished. A call that fails or is killed lets go, and a later one that needs the same circuit takes
the histogram before it pays for another. Training may also take what training has used before.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np
from filelock import FileLock, Timeout

from shofar.devices.circuits import Batch, Histograms

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
_SCHEMA = f"""
CREATE TABLE jobs (
    job INTEGER PRIMARY KEY, account TEXT, device TEXT, id TEXT, sent TEXT, returned TEXT,
    shots INTEGER, circuits INTEGER, waiting INTEGER DEFAULT 0, call TEXT);
CREATE TABLE shapes (shape INTEGER PRIMARY KEY, gates TEXT UNIQUE);
CREATE TABLE histograms (
    job INTEGER, circuit BLOB, shape INTEGER, angles BLOB, asked INTEGER, ordered INTEGER DEFAULT 0,
    training INTEGER DEFAULT 0, wires INTEGER, outcomes BLOB, counts BLOB,
    used INTEGER DEFAULT 0, call TEXT);
CREATE INDEX by_circuit ON histograms (circuit);
CREATE INDEX by_job ON histograms (job);
CREATE INDEX by_holder ON histograms (call, used);
CREATE TABLE IF NOT EXISTS calls (call TEXT PRIMARY KEY, reserved INTEGER);
PRAGMA user_version = {FORMAT}
"""
_UNUSED = "call IS NULL AND used = 0 AND counts IS NOT NULL"


@dataclass(frozen=True)
class Archive:
    """The counts in `folder`. With an `account`, only the jobs sent under it count as spent."""

    folder: Path
    account: str | None = None

    def spent(self) -> tuple[int, int, int]:
        """Shots, circuits and jobs."""
        with self.edit() as db:
            return self.totals(db)

    def totals(self, db: sqlite3.Connection) -> tuple[int, int, int]:
        query = (
            "SELECT total(shots), total(circuits), count(*) FROM jobs "
            "WHERE :account IS NULL OR account = :account"
        )
        shots, circuits, jobs = db.execute(query, {"account": self.account}).fetchone()
        return int(shots), int(circuits), jobs

    def spare_shots(self, training: bool = False) -> int:
        """Shots that were paid for and have entered no result, or that `training` may use again."""
        with self.edit() as db:
            return _number(db, f"SELECT total(asked) FROM histograms WHERE {_spare(training)}")

    def table(self) -> pd.DataFrame:
        """A row for each circuit that was sent, as `Backend.counts` describes."""
        import pandas as pd

        query = """
            SELECT returned, sent, device, job, id, training, used, circuit, gates, angles, asked,
                wires, outcomes, counts
            FROM histograms LEFT JOIN jobs USING (job) LEFT JOIN shapes USING (shape)
            ORDER BY histograms.rowid"""
        with self.edit() as db:
            rows = [_describe(*row) for row in db.execute(query)]
        columns = "time device job job_id training used circuit gates angles asked shots counts"
        return pd.DataFrame(rows, columns=columns.split()).astype({"job": "Int64"})

    @contextmanager
    def call(self, parent: Call | None = None) -> Iterator[Call]:
        """A call inside a `parent` leaves its counts to that, to be held until it too finishes."""
        name = uuid4().hex
        self._release_abandoned()
        with self._alive(name):
            with self.edit() as db:
                db.execute("INSERT INTO calls VALUES (?, 0)", [name])
            try:
                yield Call(self, name)
                with self.edit() as db:
                    change = "call = :parent" if parent else "used = 1"
                    names = {"name": name, "parent": parent and parent.name}
                    db.execute(f"UPDATE histograms SET {change} WHERE call = :name", names)
            finally:
                self._release(name)

    def receive(self, job: int, counts: Histograms) -> Histograms:
        """Keep a job's result, and give it as it was kept."""
        with self.edit() as db:
            db.execute("UPDATE jobs SET waiting = 0, returned = ? WHERE job = ?", [_now(), job])
            query = "SELECT rowid, ordered FROM histograms WHERE job = ? ORDER BY rowid"
            rows, ordered = np.array(db.execute(query, [job]).fetchall()).T
            counts = counts.merged(ordered)
            packed, ends = np.packbits(counts.bits, axis=1), counts.starts.tolist()
            wires, tallies = counts.bits.shape[1], counts.counts.astype("<i8")
            db.executemany(
                "UPDATE histograms SET wires = ?, outcomes = ?, counts = ? WHERE rowid = ?",
                (
                    (wires, packed[first:last].tobytes(), tallies[first:last].tobytes(), row)
                    for row, first, last in zip(rows.tolist(), ends, ends[1:], strict=False)
                ),
            )
            # A device that runs more shots than it was asked for bills them too.
            db.execute(
                "UPDATE jobs SET shots = max(shots, ?) WHERE job = ?", [int(tallies.sum()), job]
            )
        return counts

    def name_job(self, job: int, job_id: str) -> None:
        with self.edit() as db:
            db.execute("UPDATE jobs SET id = ?, waiting = 1 WHERE job = ?", [job_id, job])

    def close_job(self, job: int) -> None:
        """Stop waiting for a job whose result is lost. It stays spent."""
        with self.edit() as db:
            db.execute("UPDATE jobs SET waiting = 0 WHERE job = ?", [job])

    def load(self, rows: Sequence[int]) -> Histograms:
        query = "SELECT wires, outcomes, counts FROM histograms WHERE rowid = ?"
        with self.edit() as db:
            kept = [_unpack(*db.execute(query, [row]).fetchone()) for row in rows]
        bits, counts = zip(*kept, strict=True)
        circuit = np.repeat(np.arange(len(rows)), list(map(len, counts)))
        return Histograms(len(rows), circuit, np.concatenate(bits), np.concatenate(counts))

    @contextmanager
    def edit(self) -> Iterator[sqlite3.Connection]:
        """A transaction that excludes all others."""
        self.folder.mkdir(parents=True, exist_ok=True)
        # SQLite's own locks fail on file systems without flock, where filelock's still work.
        address = f"{(self.folder / 'counts.sqlite').as_uri()}?nolock=1"
        with (
            FileLock(self.folder / "counts.lock"),
            closing(sqlite3.connect(address, uri=True)) as db,
        ):
            db.execute("BEGIN")
            with db:
                self._upgrade(db)
                yield db

    def _upgrade(self, db: sqlite3.Connection) -> None:
        version = _number(db, "PRAGMA user_version")
        if version > FORMAT:
            raise ValueError(f"the counts in {self.folder} need a later version of shofar")
        if version == FORMAT:
            return
        for statement in _SCHEMA.split(";"):
            db.execute(statement)
        if _number(db, "SELECT count(*) FROM sqlite_master WHERE name = 'submissions'"):
            # Format 1 kept one bit of each shot: 0 for a success. Such a histogram has no job.
            db.execute("INSERT INTO jobs (shots, circuits) SELECT shots, circuits FROM submissions")
            kept = db.execute("SELECT circuit, shots, successes FROM counts ORDER BY rowid")
            db.executemany(
                "INSERT INTO histograms (circuit, asked, wires, outcomes, counts) "
                "VALUES (?, ?, 1, x'0080', ?)",
                [(key, n, np.array([k, n - k], "<i8").tobytes()) for key, n, k in kept.fetchall()],
            )
            db.execute("DROP TABLE counts")
            db.execute("DROP TABLE submissions")

    def _release_abandoned(self) -> None:
        with self.edit() as db:
            names = db.execute("SELECT call FROM calls").fetchall()
        for (name,) in names:
            with suppress(Timeout), self._alive(name):
                self._release(name)

    def _release(self, name: str) -> None:
        with self.edit() as db:
            db.execute("UPDATE histograms SET call = NULL WHERE call = ?", [name])
            db.execute("UPDATE jobs SET call = NULL WHERE call = ?", [name])
            db.execute("DELETE FROM calls WHERE call = ?", [name])

    @contextmanager
    def _alive(self, name: str) -> Iterator[None]:
        """Hold a call's lock. It is freed if the process dies, which others can tell."""
        path = self.folder / f"{name}.lock"
        with FileLock(path, blocking=False):
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()


@dataclass(frozen=True)
class Call:
    """One measurement's view of the archive. A circuit is known by a digest of its contents."""

    archive: Archive
    name: str

    def adopt_jobs(self, device: str) -> list[tuple[int, str]]:
        """The number and id of each job that a call left in the device's queue."""
        orphaned = "waiting AND call IS NULL AND device = ?"
        with self.archive.edit() as db:
            jobs = db.execute(f"SELECT job, id FROM jobs WHERE {orphaned}", [device]).fetchall()
            db.execute(f"UPDATE jobs SET call = ? WHERE {orphaned}", [self.name, device])
        return jobs

    def has_spare(self, training: bool) -> tuple[bool, bool]:
        """Whether any histogram might be taken: of this format, and of format 1."""
        query = f"SELECT EXISTS (SELECT 1 FROM histograms WHERE {_spare(training)} AND job {{}})"
        with self.archive.edit() as db:
            ours, first = (_number(db, query.format(test)) for test in ("NOT NULL", "IS NULL"))
        return bool(ours), bool(first)

    def take(
        self, digests: Sequence[bytes], shots: np.ndarray, training: bool, taken: set[int]
    ) -> list[tuple[int, int, int]]:
        """Spare histograms towards each circuit's `shots`: (its place, their row, their shots).

        Training takes what there is. Otherwise they must fit, for a resumed test to see the same.
        """
        query = (
            "SELECT rowid, asked FROM histograms INDEXED BY by_circuit "
            f"WHERE circuit = ? AND {_spare(training)} ORDER BY rowid"
        )
        found = []
        with self.archive.edit() as db:
            for place, (digest, wanted) in enumerate(zip(digests, shots.tolist(), strict=True)):
                for row, asked in db.execute(query, [digest]).fetchall():
                    if wanted > 0 and row not in taken and (training or asked <= wanted):
                        taken.add(row)
                        wanted -= asked
                        found.append((place, row, asked))
            db.executemany(
                "UPDATE histograms SET call = ?, training = ? WHERE rowid = ? AND call IS NULL",
                [(self.name, training, row) for _, row, _ in found],
            )
        return found

    def reserve(self, shots: int, budget: int) -> int:
        """What the budget has left, from which `shots` are set aside if they fit.

        Calls that run side by side then cannot overspend together.
        """
        with self.archive.edit() as db:
            left = budget - self.archive.totals(db)[0]
            left -= _number(db, "SELECT total(reserved) FROM calls WHERE call != ?", self.name)
            if shots <= left:
                change = "UPDATE calls SET reserved = max(reserved, ?) WHERE call = ?"
                db.execute(change, [shots, self.name])
        return max(left, 0)

    def send(
        self,
        device: str,
        batches: Sequence[Batch],
        digests: Sequence[bytes],
        ordered: np.ndarray,
        training: bool,
    ) -> int:
        """Count a job as spent, just before it is sent, and give its number."""
        shots = np.concatenate([batch.shots for batch in batches]).tolist()
        with self.archive.edit() as db:
            job = db.execute(
                "INSERT INTO jobs (account, device, sent, shots, circuits, call) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                [self.archive.account, device, _now(), sum(shots), len(shots), self.name],
            ).lastrowid
            circuits = []
            for batch in batches:
                gates = str(batch.shape)
                db.execute("INSERT OR IGNORE INTO shapes (gates) VALUES (?)", [gates])
                shape = _number(db, "SELECT shape FROM shapes WHERE gates = ?", gates)
                circuits += [(shape, angles.tobytes()) for angles in batch.angles.astype("<f8")]
            db.executemany(
                "INSERT INTO histograms (job, training, call, shape, angles, circuit, asked, "
                "ordered) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (job, training, self.name, *circuit, *rest)
                    for circuit, *rest in zip(
                        circuits, digests, shots, ordered.tolist(), strict=True
                    )
                ),
            )
            db.execute(
                "UPDATE calls SET reserved = max(reserved - ?, 0) WHERE call = ?",
                [sum(shots), self.name],
            )
        return int(job or 0)


def _spare(training: bool) -> str:
    return f"(({_UNUSED}) OR (training AND counts IS NOT NULL))" if training else _UNUSED


def _unpack(wires: int, outcomes: bytes, counts: bytes) -> tuple[np.ndarray, np.ndarray]:
    packed = np.frombuffer(outcomes, np.uint8).reshape(-1, -(-wires // 8))
    return np.unpackbits(packed, axis=1, count=wires), np.frombuffer(counts, "<i8")


def _describe(*row: Any) -> tuple:
    returned, sent, device, job, job_id, training, used, digest, gates, angles, asked, *kept = row
    counts: dict[str, int] = {}
    for bits, count in zip(*_unpack(*kept), strict=True) if kept[0] else ():
        outcome = (bits + ord("0")).tobytes().decode()
        counts[outcome] = counts.get(outcome, 0) + int(count)
    angles = json.dumps(np.frombuffer(angles or b"", "<f8").tolist())
    circuit = digest.hex(), gates, angles
    tally = asked, sum(counts.values()), json.dumps(counts)
    return returned or sent, device, job, job_id, bool(training), bool(used), *circuit, *tally


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _number(db: sqlite3.Connection, query: str, *values: str) -> int:
    return int(db.execute(query, values).fetchone()[0])
