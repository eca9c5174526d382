"""From a column's text to numbers or categories, with no silent guess."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shofar.notes import note
from shofar.tables.names import respellings, tidy

FEW_LEVELS = 12
_REPEATS = 3
_GLANCE = 20
_SHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
# Only among numbers: as a category, "NA" may be North America and "None" an answer.
MISSING = {"", "na", "n/a", "n.a.", "nan", "<na>", "null", "<null>", "none", "nil", "missing"}
MISSING |= {"\\n", "?", ".", "-", "--", "–", "—", *_SHEET_ERRORS}
_MARKERS = pa.array(sorted(MISSING), pa.large_string())

_UNIT = re.compile(
    r"R\$|[$€£¥₹%]|^(USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)(?= ?[-\d])"
    r"|(?<=\d )[^\d\s()]+(?=\)?$)|(?<=\d)[a-zµ°][^\d\s()]*(?=\)?$)"
)
_GAPS = " \u00a0\u202f\u2009'’"
_THOUSANDS = {".": "," + _GAPS, ",": "." + _GAPS}
_MINUS = "−–"


def _number_pattern(mark: str) -> str:
    # Indians group by twos before the last three digits.
    grouped = rf"[1-9]\d{{0,2}}([{_THOUSANDS[mark]}]\d{{3}})+"
    grouped += r"|[1-9]\d?(,\d\d)+,\d{3}" if mark == "." else ""
    size = rf"((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    # Accountants put a negative amount in brackets, or its sign last.
    return rf"^([+{_MINUS}-]? ?{size}|\( ?{size} ?\)|{size}-)$"


_NUMBER = {mark: re.compile(_number_pattern(mark), re.ASCII) for mark in ".,"}
# Capitals among digits, except those that are typed for 0 and 1 or stand for thousands.
_CODE = re.compile(r"(?![\d.,]+( .*|[KMB])$)(?=.*\d)(?=.*[A-HJ-NP-Z])[^a-z]+")
_MEASURE = re.compile(r"[<>≤≥~$€£(+-]* ?\d[\d.,]*( ?[^\d\s:/.,-]\D{0,8}|)")


def looks_like_number(cell: str) -> bool:
    """Whether one cell is a number, under either decimal mark and with any unit."""
    if _NUMBER["."].match(cell):
        return True
    digits = _UNIT.sub("", cell).strip()
    return not digits.endswith(",") and any(number.match(digits) for number in _NUMBER.values())


def is_missing(cells: pa.Array) -> np.ndarray:
    """Which cells, of shape (n,), mark a missing number.

    >>> is_missing(pa.array(["1.5", "N/A", "?", ""])).tolist()
    [False, True, True, True]
    """
    return _mask(pc.is_in(pc.utf8_lower(cells), _MARKERS))


def _mask(truths: pa.Array) -> np.ndarray:
    return truths.to_numpy(zero_copy_only=False)


def _matching(cells: pa.Array, pattern: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(cells, pattern))


@dataclass(frozen=True)
class Column:
    """A column's cells as text, and the line of each."""

    name: str
    cells: pa.Array | pa.ChunkedArray
    lines: np.ndarray

    def levels(self, *, one_case: bool = True) -> tuple[np.ndarray, list[str], dict[str, str]]:
        """Each cell's place in a list of levels in one spelling, the list, and what was respelt."""
        encoded = pa.chunked_array([self.cells]).combine_chunks().dictionary_encode()
        codes = encoded.indices.to_numpy()
        levels = list(map(_category, encoded.dictionary.to_pylist()))
        counts: Counter[str] = Counter()
        for level, count in zip(levels, np.bincount(codes).tolist(), strict=True):
            counts[level] += count
        changes = respellings(counts) if one_case else {}
        return codes, [changes.get(level, level) for level in levels], changes

    def categories(self, *, one_case: bool = True) -> np.ndarray:
        """Text in one spelling, with NaN for empty cells: objects of shape (rows,)."""
        codes, levels, changes = self.levels(one_case=one_case)
        if changes:
            example = " as ".join(map(repr, next(iter(changes.items()))))
            note(f"column {self.name!r}: letter case makes no other level, so read {example}")
        return np.array([level or np.nan for level in levels], object)[codes]


def _category(text: str) -> str:
    lower = text.lower()
    if lower in _SHEET_ERRORS:
        return ""
    # Spreadsheets change the case of truth values, and pandas writes 1 as 1.0 beside a gap.
    if lower in {"true", "false"}:
        return lower
    whole = text.removesuffix(".0")
    return whole if whole.removeprefix("-").isdecimal() else tidy(text)


class Numerals:
    """A column read as numbers: `cells` are those not missing, and `digits` lack their unit."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.present = ~is_missing(column.cells)
        self.cells = self.digits = column.cells.filter(pa.array(self.present))
        found = _UNIT.search(self.cells[0].as_py()) if len(self.cells) else None
        # Between "5%" and "5" the unit is unclear, so it has to be on every cell.
        everywhere = found and _mask(pc.match_substring(self.cells, found[0])).all()
        self.unit = found[0] if found and everywhere else None
        if self.unit:
            self.digits = pc.utf8_trim_whitespace(pc.replace_substring(self.cells, self.unit, ""))

    @cached_property
    def _plain(self) -> np.ndarray | None:
        """The numbers, if all are written as a program writes them. This spares the patterns."""
        try:
            numbers = self.digits.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        return numbers if np.isfinite(numbers).all() else None

    def _fits(self, mark: str) -> np.ndarray:
        return _matching(self.digits, _NUMBER[mark].pattern)

    def _all_fit(self, mark: str) -> bool:
        if not all(map(_NUMBER[mark].match, self.digits[:_GLANCE].to_pylist())):
            return False
        if self._plain is not None and (mark == "." or not self._holds(".").any()):
            return True
        return bool(self._fits(mark).all())

    def _holds(self, text: str) -> np.ndarray:
        return _mask(pc.match_substring(self.digits, text))

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks under which every cell is a number."""
        return set(filter(self._all_fit, ".,"))

    @cached_property
    def _words(self) -> np.ndarray:
        return ~(self._fits(".") | self._fits(","))

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(self.cells.filter(pa.array(self._words)).to_pylist())

    @property
    def numeric(self) -> bool:
        """Whether the column is meant as numbers, typing errors or not."""
        if self.marks:
            # In codes such as "01" the zeros matter.
            whole = _mask(pc.ascii_is_decimal(self.cells)).all()
            return not (whole and _matching(self.cells, r"^0\d").any())
        words, levels = self._word_counts, len(self.cells.unique())
        if 2 * words.total() > len(self.cells):
            # A word or two such as "unknown" may fill most of a column of measurements.
            return len(words) <= 2 and levels > FEW_LEVELS
        # Levels such as 0, 1, 2 and "3+" are few and recur. A typing error does neither.
        recurring = min(words.values(), default=0) >= _REPEATS and levels <= FEW_LEVELS
        return not (recurring or self._codes)

    @property
    def _codes(self) -> bool:
        """Whether the words among the numbers are codes such as "PC 17599", and so all are."""
        codes = sum(bool(_CODE.fullmatch(word)) for word in self._word_counts)
        return codes > 1 and 2 * codes > len(self._word_counts)

    def explain_text(self) -> None:
        """Say why a column that many would take for numbers is not."""
        if self.marks or len(levels := self.cells[:1000].unique()) <= FEW_LEVELS:
            return
        measures = sum(bool(_MEASURE.fullmatch(level)) for level in levels.to_pylist())
        if 2 * measures > len(levels):
            reason = self._fault(
                self._words, "is not a number, so the column is read as categories"
            )
            note(str(reason))

    def parse(self, known_marks: set[str], writes_points: bool) -> np.ndarray:
        """The numbers. `known_marks` are the decimal marks that the file's other columns prove."""
        marks = self.marks
        if not marks:
            raise self._fault(
                ~max(map(self._fits, ".,"), key=np.sum),
                "is not a number like the rest; correct or empty that cell "
                "(analyze and select also take --text or --ignore for the column)",
            )
        if len(marks) == 2 and (unclear := (pointed := self._holds(".")) | self._holds(",")).any():
            marks = known_marks | {"."} if writes_points and pointed.any() else known_marks
            if len(marks) != 1:
                raise self._fault(
                    unclear, "could have decimals or thousands; pass --decimal point or comma"
                )
        return self.under(max(marks))

    def under(self, mark: str) -> np.ndarray:
        """The numbers, given their decimal mark, with NaN for missing ones: shape (rows,)."""
        if mark not in self.marks:
            raise self._fault(~self._fits(mark), f"is not a number with the decimal mark {mark!r}")
        numbers = self._values(mark)
        if (vast := np.isinf(numbers[self.present])).any():
            raise self._fault(vast, "is too large; correct or empty that cell")
        return numbers

    def leniently(self) -> np.ndarray:
        """The numbers under the mark that most cells fit, with NaN for every other cell."""
        return self._values(max(self.marks or ".,", key=lambda m: (self._fits(m).sum(), m)))

    def _values(self, mark: str) -> np.ndarray:
        values = self._plain if mark == "." else None
        if values is None:
            digits = pc.if_else(self._fits(mark), self.digits, None)
            for pattern, plain in (
                (f"[{_THOUSANDS[mark]})]", ""),
                (",", "."),
                (rf"^[({_MINUS}](.*)$|^(.*)-$", r"-\1\2"),
            ):
                digits = pc.replace_substring_regex(digits, pattern, plain)
            values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        numbers = np.full(len(self.present), np.nan)
        numbers[self.present] = values / 100 if self.unit == "%" else values
        return numbers

    def _fault(self, wrong: np.ndarray, problem: str) -> ValueError:
        at = int(wrong.argmax())
        line, value = self.column.lines[self.present][at], self.cells[at].as_py()[:40]
        return ValueError(f"line {line}, column {self.column.name!r}: {value!r} {problem}")
