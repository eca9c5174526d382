"""The device that `--device` names."""

import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from shofar.kernels.backend import Backend


def open_device(name: str) -> Any:
    """A PennyLane device by its name, or from a function given as "package.module:function"."""
    if ":" not in name:
        return name
    try:
        make = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot open the device {name!r}: {error}") from error
    return make()


class WatchedBackend(Backend):
    """Reports (stage, shots spent, budget) before each submission."""

    def __init__(
        self, name: str, budget: int, folder: Path, progress: Callable[[str, int, int], None]
    ) -> None:
        super().__init__(open_device(name), budget=budget, folder=folder)
        self._progress = progress

    def execute(self, tapes: Sequence[Any]) -> Sequence[Any]:
        self._progress("Shots of the budget spent", self.spent.shots, self.budget or 0)
        return super().execute(tapes)
