"""Column names, matched whatever their letter case and spacing."""

import difflib
import unicodedata
from collections.abc import Iterable

_NAMES_SHOWN = 8


def fold(text: str) -> str:
    """The form in which two spellings of one name are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def listing(names: Iterable[str]) -> str:
    """The first few names, quoted, for a message."""
    names = list(names)
    rest = len(names) - _NAMES_SHOWN
    shown = ", ".join(repr(name[:40]) for name in names[:_NAMES_SHOWN])
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def find_column(columns: Iterable[str], name: str) -> str:
    """The one column that `name` stands for. An exact match wins over another letter case.

    >>> find_column(["age", "Diagnosis"], "DIAGNOSIS")
    'Diagnosis'
    """
    columns = list(columns)
    matches = [column for column in columns if column == name]
    matches = matches or [column for column in columns if fold(column) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{len(matches)} columns are named {name!r}; rename all but one")
    folded = {fold(column): column for column in columns}
    close = difflib.get_close_matches(fold(name), folded, n=1, cutoff=0.8)
    hint = f"did you mean {folded[close[0]]!r}?" if close else f"found {listing(columns)}"
    raise ValueError(f"no column is named {name!r}; {hint}")
