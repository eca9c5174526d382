"""An analysis's output folder: its results, and the finished work that a repeat can reuse."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shofar.files import write_text

_RESULTS = ("report.html", "model.json", "scores.csv")


@dataclass(frozen=True)
class Workspace:
    out: Path

    @property
    def _work(self) -> Path:
        return self.out / "shofar-work"

    def record(self, kind: str, *identity: Any) -> Path:
        """Where the finished work of that identity is kept."""
        return self._work / kind / f"{digest(*identity)}.json"

    def counts_folder(self, device: str) -> Path:
        """One folder a device. The first release had one an analysis, and its latest goes on."""
        name = _short(repr(device).encode())
        kept = self._work.glob(f"counts/*/{name}/counts.sqlite")
        latest = max(kept, key=lambda path: path.stat().st_mtime, default=None)
        return latest.parent if latest else self._work / "counts" / "all" / name

    def check_replaceable(self) -> list[str]:
        """The digests of what analyses wrote here, which alone may be replaced."""
        if self.out.exists() and not self.out.is_dir():
            raise ValueError(f"--out needs a folder, and {self.out} is a file")
        published = load(record) if (record := self._work / "published.json").exists() else []
        for path in (self.out / name for name in _RESULTS):
            if path.exists() and _short(path.read_bytes()) not in published:
                raise ValueError(
                    f"{path} is not as an earlier analysis wrote it, and would be replaced; "
                    "move it, or choose another --out"
                )
        return published

    def publish(self, files: dict[str, str]) -> None:
        digests = {_short(text.encode()) for text in files.values()}
        save(sorted(digests.union(self.check_replaceable())), self._work / "published.json")
        for name in _RESULTS:
            write_text(files[name], self.out / name)


def digest(*parts: Any) -> str:
    """A short name for plain data and arrays."""
    return _short(json.dumps(parts, default=lambda array: _short(array.tobytes())).encode())


def save(data: Any, path: Path) -> None:
    write_text(json.dumps(data) + "\n", path)


def load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _short(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]
