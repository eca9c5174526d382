"""Notes and progress bars, on standard error so that results can be piped."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm


def note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


@contextmanager
def warnings_as_notes() -> Iterator[list[str]]:
    """Show each warning as one line, and collect their texts."""
    notes: list[str] = []

    def show(message: Warning | str, *_: object) -> None:
        if str(message) not in notes:
            notes.append(str(message))
            note(f"note: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield notes


class Bars:
    """One progress bar at a time, for the stage that reported last. Only a terminal gets any."""

    def __init__(self) -> None:
        self._stage, self._bar = "", tqdm(disable=True)

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            self.close()
            form = "{desc} {percentage:3.0f}%|{bar:30}| {elapsed}"
            self._stage = stage
            self._bar = tqdm(desc=stage, total=total, leave=False, disable=None, bar_format=form)
        self._bar.n = done
        self._bar.refresh()

    def close(self) -> None:
        self._bar.close()
