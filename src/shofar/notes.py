"""Notes to the user. They travel as warnings, which a command collects and prints once each."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from traceback import walk_stack

_PACKAGE = f"{Path(__file__).parent}{os.sep}"


def note(text: str, category: type[Warning] = UserWarning) -> None:
    """Warn, at the line from which the user's code called the library."""
    frames = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe()))
    inside = sum(1 for _ in takewhile(lambda file: file.startswith(_PACKAGE), frames))
    warnings.warn(text, category, stacklevel=1 + inside)


@contextmanager
def recording(show: Callable[[str], object] | None = None) -> Iterator[list[str]]:
    """Collect the text of each warning to users, and `show` it the first time."""
    notes: list[str] = []

    def keep(message: Warning | str, category: type[Warning], *_: object) -> None:
        if issubclass(category, UserWarning) and str(message) not in notes:
            notes.append(str(message))
            if show:
                show(str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = keep  # type: ignore[assignment]
        yield notes
