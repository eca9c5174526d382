"""Names of columns and levels, matched whatever their letter case and spacing."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping

_NAMES_SHOWN = 8
# Letter case can be the whole meaning of such a level, as in the genotypes AA, Aa and aa.
_SYMBOL = re.compile(r"(\w)\1?")
_RARE_SPELLING = 0.2


def fold(text: str) -> str:
    """The form in which two spellings of one name are equal.

    >>> fold(" North  East") == fold("north east")
    True
    """
    return tidy(unicodedata.normalize("NFKC", text).casefold())


def tidy(text: str) -> str:
    """One spelling of accents and spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_rare(count: int, usual: int) -> bool:
    """Whether a spelling is seldom enough, beside the usual one, to be a slip."""
    return count == 1 or count <= _RARE_SPELLING * usual


def respellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each level that differs only in letter case from a commoner one, that one.

    Common levels of one letter, single or doubled, stay apart.

    >>> respellings({"north": 4, "North": 5, "AA": 30, "Aa": 50, "aa": 20})
    {'north': 'North'}
    """
    usual: dict[str, str] = {}
    changes = {}
    for level in sorted(counts, key=lambda level: (-counts[level], level)):
        key = fold(level)
        twin = usual.setdefault(key, level)
        if twin != level and (is_rare(counts[level], counts[twin]) or not _SYMBOL.fullmatch(key)):
            changes[level] = twin
    return changes


def listing(names: Iterable[str]) -> str:
    """The first few names, quoted, for a message."""
    names = list(names)
    rest = len(names) - _NAMES_SHOWN
    shown = ", ".join(repr(name[:40]) for name in names[:_NAMES_SHOWN])
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def numbered_names(count: int) -> list[str]:
    """The names of the columns of a file that has no header."""
    return [f"column{number + 1}" for number in range(count)]


def find_column(columns: Iterable[str], name: str) -> str:
    """The one column that `name` stands for. An exact match wins over another letter case.

    Where a file has no header, a column's number will do, and so will "last".

    >>> find_column(["age", "Diagnosis"], "DIAGNOSIS")
    'Diagnosis'
    >>> find_column(["column1", "column2"], "2")
    'column2'
    """
    columns = list(columns)
    matches = [column for column in columns if column == name]
    matches = matches or [column for column in columns if fold(column) == fold(name)]
    if not matches and all(re.fullmatch(r"column\d+", column) for column in columns):
        ordered = sorted(columns, key=lambda column: (len(column), column))
        matches = ordered[-1:] if name == "last" else [c for c in columns if c == f"column{name}"]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{len(matches)} columns are named {name!r}; rename all but one")
    folded = {fold(column): column for column in columns}
    close = difflib.get_close_matches(fold(name), folded, n=1, cutoff=0.8)
    hint = f"did you mean {folded[close[0]]!r}?" if close else f"found {listing(columns)}"
    raise ValueError(f"no column is named {name!r}; {hint}")
