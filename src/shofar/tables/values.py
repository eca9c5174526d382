"""From a column's text to numbers or categories, with no silent guess."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from shofar.tables.layout import tidy

_SHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
# Only among numbers: as a category, "NA" may be North America and "None" an answer.
MISSING = ["", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n"]
MISSING += ["?", ".", "-", "--", "–", "—", *_SHEET_ERRORS]
_UNIT = re.compile(r"[$€£¥%]|(?<=\d )[^\d\s]+$")
_GAPS = " \u00a0\u202f\u2009'’"
_THOUSANDS = {".": "," + _GAPS, ",": "." + _GAPS}
_PLAIN = r"-?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?"
_FEW_LEVELS = 12
_REPEATS = 3


def _number_pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{_THOUSANDS[mark]}]\d{{3}})+"
    return rf"[+−-]?((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"


@dataclass(frozen=True)
class Numerals:
    """A column's cells that are not missing, and which are numbers under each decimal mark."""

    cells: pd.Series
    digits: pd.Series
    fits: dict[str, pd.Series]
    percent: bool

    @classmethod
    def of(cls, column: pd.Series) -> "Numerals":
        plain = column.str.fullmatch(_PLAIN)
        rest = column[~plain]
        cells = digits = column.drop(rest.index[rest.str.lower().isin(MISSING)])
        found = _UNIT.search(cells.iloc[0]) if len(cells) else None
        # Between "5%" and "5" the unit is unclear, so it has to be on every cell.
        unit = found[0] if found and cells.str.contains(found[0], regex=False).all() else None
        if unit:
            digits = cells.str.replace(unit, "", regex=False).str.strip()
        fits = {mark: digits.str.fullmatch(_number_pattern(mark)) for mark in ".,"}
        return cls(cells, digits, fits, percent=unit == "%")

    @property
    def marks(self) -> set[str]:
        """The decimal marks under which every cell is a number."""
        return {mark for mark, fits in self.fits.items() if fits.all()}

    @property
    def codes(self) -> bool:
        """Whether these are codes such as "01", whose zeros matter."""
        return bool(self.cells.str.fullmatch(r"\d+").all() and self.cells.str.match(r"0\d").any())

    @property
    def numeric(self) -> bool:
        """Whether the column is meant as numbers, typing errors or not."""
        if self.marks:
            return not self.codes
        words = self.cells[~(self.fits["."] | self.fits[","])]
        if 2 * len(words) > len(self.cells):
            # A word or two such as "unknown" may fill most of a column of measurements.
            return words.nunique() <= 2 and self.cells.nunique() > _FEW_LEVELS
        # Levels such as 0, 1, 2 and "3+" are few and recur. A typing error does neither.
        recurring = len(words) > 0 and words.value_counts().min() >= _REPEATS
        return not (recurring and self.cells.nunique() <= _FEW_LEVELS)

    def parse(self, known_marks: set[str], writes_points: bool) -> pd.Series:
        """The numbers. `known_marks` are the decimal marks that the file's other columns prove."""
        marks = self.marks
        if not marks:
            fits = max(self.fits.values(), key=lambda fits: fits.sum())
            raise self.fault(
                ~fits,
                "is not a number like the rest; correct or empty that cell "
                "(analyze and select also take --text or --ignore for the column)",
            )
        if len(marks) == 2 and (unclear := self.digits.str.contains("[.,]")).any():
            pointed = writes_points and self.digits.str.contains(".", regex=False).any()
            marks = known_marks | {"."} if pointed else known_marks
            if len(marks) != 1:
                raise self.fault(
                    unclear, "could have decimals or thousands; pass --decimal point or comma"
                )
        return self.under(max(marks))

    def under(self, mark: str) -> pd.Series:
        """The numbers, given their decimal mark."""
        if not self.fits[mark].all():
            raise self.fault(~self.fits[mark], f"is not a number with the decimal mark {mark!r}")
        digits = self.digits
        if mark == "," or not digits.str.fullmatch(_PLAIN).all():
            digits = digits.str.replace(f"[{_THOUSANDS[mark]}+]", "", regex=True)
            digits = digits.str.replace(",", ".").str.replace("−", "-")
        numbers = pd.Series(pa.array(digits).cast(pa.float64()).to_numpy(), digits.index)
        if not np.isfinite(numbers).all():
            raise self.fault(~np.isfinite(numbers), "is too large; correct or empty that cell")
        return numbers / 100 if self.percent else numbers

    def fault(self, wrong: pd.Series, problem: str) -> ValueError:
        line = wrong.idxmax()
        value = self.cells[line][:40]
        return ValueError(f"line {line}, column {self.cells.name!r}: {value!r} {problem}")


def categories(column: pd.Series) -> pd.Series:
    """Text in one spelling, with NaN for empty cells."""
    spellings = {text: _category(text) for text in column.unique()}
    return column.astype(object).map(spellings).astype(object)


def _category(text: str) -> str | float:
    lower = text.lower()
    if not text or lower in _SHEET_ERRORS:
        return np.nan
    # Spreadsheets change the case of truth values, and pandas writes 1 as 1.0 beside a gap.
    if lower in {"true", "false"}:
        return lower
    whole = text.removesuffix(".0")
    return whole if whole.removeprefix("-").isdecimal() else tidy(text)
