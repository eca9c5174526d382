"""Notes to the user. They travel as warnings, which a command collects and prints once each."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def note(text: str) -> None:
    warnings.warn(text, stacklevel=3)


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
