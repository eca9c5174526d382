"""Compares a run's tables, pages and figures with reference ones (see docs/reproducing.md)."""

import base64
import csv
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

HEADLINE = re.compile(r"(?<=<!-- headline -->\n).*(?=<!-- /headline -->)", re.DOTALL)
_PROVENANCE = re.compile(r"<!-- provenance -->.*?<!-- /provenance -->", re.DOTALL)
_EMBEDDED = re.compile(r"(?<=;base64,)[\w+/=]+")
_NUMBER = re.compile(r"(-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?)")
_LABEL = re.compile(r"<!--(.*?)-->", re.DOTALL)
# Matplotlib names each shape by a digest of its unrounded coordinates.
_SHAPE_NAME = re.compile(r"[0-9a-f]{10}(?=[\")])")
_LETTERING = re.compile(r'<defs>\s*<path id="DejaVu.*?</defs>|<use [^>]*#DejaVu[^>]*>', re.DOTALL)

_ERROR_SUFFIX = "_se"
# A cell may move by so many standard errors, and a standard error by such a factor.
_MOST_ERRORS, _ERROR_FACTOR = 5.0, 3.0
# Bounds on the sum of a column's or a table's moves: against their errors, and their own sizes.
_MOST_SHIFT, _MOST_LEAN = 4.0, 3.0
# In points. Where a figure's data moved, a small share of its coordinates may go further.
_SAME_PLACE, _NEARBY, _SHARE_MOVED = 0.01, 3.0, 0.05
_NAMING_COLUMNS = 3


class Difference(NamedTuple):
    """It is `tolerated` if a cell's own sampling error explains it."""

    text: str
    tolerated: bool = False


def file_names(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("[!.]*") if path.is_file()}


def differences(fresh: Path, reference: Path) -> list[Difference]:
    """Each file that only one folder has, and what differs in the others."""
    ours, theirs = file_names(fresh), file_names(reference)
    found = [
        Difference(f"{name}: missing from {reference if name in ours else fresh}")
        for name in sorted(ours ^ theirs)
    ]
    # Wall-clock times differ from run to run.
    shared = sorted(name for name in ours & theirs if name.parts[0] != "timings")
    return found + list(_Comparison(fresh, reference).of(shared))


def readme_differences(readme: Path, reference: Path) -> list[Difference]:
    """Whether the README's headline is the reference's, and what it links there exists."""
    text, headline = _text(readme), reference / "headline.md"
    found = [
        Difference(f"{readme.name}: links to {target}, which is missing")
        for target in re.findall(rf"\]\(({reference.name}/[^)#]*)", text)
        if not (readme.parent / target).exists()
    ]
    if not headline.exists() or HEADLINE.findall(text) != [_text(headline)]:
        found.append(Difference(f"{readme.name}: its headline is not that of {headline}"))
    return found


class _Comparison:
    def __init__(self, fresh: Path, reference: Path) -> None:
        self.folders = fresh, reference
        # The two values of each cell that moved as it may, and so may have moved on a page too.
        self.moves: set[tuple[float, float]] = set()
        self.wordy_cells: list[tuple[str, str, str]] = []

    def of(self, names: Sequence[Path]) -> Iterator[Difference]:
        changed = [name for name in names if self._changed(name)]
        for name in changed:
            if name.suffix == ".csv":
                yield from self._table(name)
        yield from (
            Difference(text) for text, *cells in self.wordy_cells if not self._reads_alike(*cells)
        )
        for name in changed:
            if name.suffix in (".svg", ".pdf"):
                if not self._looks_alike(name):
                    yield Difference(f"{name}: the reference shows another drawing")
            elif name.suffix != ".csv":
                yield from self._page(name)

    def _changed(self, name: Path) -> bool:
        return len({(folder / name).read_bytes() for folder in self.folders}) > 1

    def _table(self, name: Path) -> Iterator[Difference]:
        fresh, reference = (_rows(folder / name) for folder in self.folders)
        if fresh[:1] != reference[:1]:
            yield _difference(f"{name}: the columns are", fresh[:1], reference[:1])
            return
        if len(fresh) != len(reference):
            yield _difference(f"{name}:", f"{len(fresh)} lines", len(reference))
            return
        scores = defaultdict(list)
        for line, (ours, theirs) in enumerate(zip(fresh, reference, strict=True), start=1):
            place = f"{name}, line {line} ({' | '.join(ours[:_NAMING_COLUMNS])})"
            if len(ours) != len(theirs):
                yield _difference(f"{place}:", f"{len(ours)} cells", len(theirs))
                continue
            row = dict(zip(fresh[0], ours, strict=True))
            for column, computed, expected in zip(fresh[0], ours, theirs, strict=True):
                if computed == expected:
                    continue
                text = _difference(f"{place}, column {column!r}:", computed, expected).text
                values = _value(computed), _value(expected)
                if any(map(math.isnan, values)):
                    self.wordy_cells.append((text, computed, expected))
                    continue
                if not _round_off(*values):
                    # The error is the fresh run's, so the reference cannot widen its allowance.
                    score = _score(column, *values, _value(row.get(column + _ERROR_SUFFIX, "")))
                    yield Difference(text, abs(score) <= _MOST_ERRORS)
                    if abs(score) > _MOST_ERRORS:
                        continue
                    scores[f"column {column!r}"].append(score)
                    scores["all columns"].append(score)
                if name.parts[0] != "seeds" and not column.endswith(_ERROR_SUFFIX):
                    self.moves.add(values)
        for part, own in scores.items():
            if _lean_one_way(own):
                yield Difference(f"{name}, {part}: {len(own)} cells are shifted the same way")

    def _page(self, name: Path) -> Iterator[Difference]:
        """Its first line that differs."""
        fresh, reference = (_page_lines(folder, name) for folder in self.folders)
        for ours, theirs in zip_longest(fresh, reference, fillvalue="(the end)"):
            if not self._reads_alike(ours, theirs):
                yield _difference(f"{name}:", repr(ours[:300]), repr(theirs[:300]))
                return

    def _reads_alike(self, ours: str, theirs: str) -> bool:
        pairs = _paired_numbers(ours, theirs)
        return pairs is not None and all(a == b or self._shows_a_move(a, b) for a, b in pairs)

    def _shows_a_move(self, ours: str, theirs: str) -> bool:
        shown = [Decimal(text.replace(",", "")) for text in (ours, theirs)]
        # A whole number's last zeros may be rounding, as in 12,000.
        places = [n.as_tuple().exponent or n.normalize().as_tuple().exponent for n in shown]
        reach = 0.5000001 * 10.0 ** min(map(int, places))
        first, second = map(float, shown)
        return max(abs(first), abs(second)) < 1e-9 or any(
            abs(scale * a - first) <= reach and abs(scale * b - second) <= reach
            for a, b in self.moves
            for scale in (1, 100)
        )

    def _looks_alike(self, name: Path) -> bool:
        data = name.with_suffix(".csv")
        has_data = all((folder / data).exists() for folder in self.folders)
        moved = self._changed(data) if has_data else bool(self.moves)
        if name.suffix == ".pdf":
            # Its fonts hold only the letters in use, so a moved label changes much else.
            if moved:
                return True
            drawings = [_pdf_streams(folder / name) for folder in self.folders]
        else:
            drawings = [_SHAPE_NAME.sub("", _text(folder / name)) for folder in self.folders]
            if not self._reads_alike(*(" | ".join(_LABEL.findall(svg)) for svg in drawings)):
                return False
            if moved:
                drawings = [
                    " ".join(_LETTERING.sub("", _LABEL.sub("", svg)).split()) for svg in drawings
                ]
        pairs = _paired_numbers(*drawings)
        if pairs is None:
            return False
        reach = _NEARBY if moved else _SAME_PLACE
        strays = sum(a != b and not abs(_value(a) - _value(b)) <= reach for a, b in pairs)
        return strays <= moved * _SHARE_MOVED * len(pairs)


def _difference(place: str, ours: object, theirs: object) -> Difference:
    return Difference(f"{place} {ours}, but the reference has {theirs}")


def _score(column: str, ours: float, theirs: float, error: float) -> float:
    """A cell's move in standard errors, which is infinite if it has none."""
    if column.endswith(_ERROR_SUFFIX) and min(ours, theirs) > 0:
        return _MOST_ERRORS * (math.log(theirs) - math.log(ours)) / math.log(_ERROR_FACTOR)
    return (theirs - ours) / error if 0 < error < math.inf else math.inf


def _lean_one_way(scores: Sequence[float]) -> bool:
    """Honest moves are independent, and as often up as down."""
    total = abs(sum(scores))
    too_far = len(scores) > 1 and total > _MOST_SHIFT * math.sqrt(len(scores))
    return too_far or total > _MOST_LEAN * math.hypot(*scores)


def _round_off(ours: float, theirs: float) -> bool:
    return math.isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-9)


def _value(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _paired_numbers(ours: str, theirs: str) -> list[tuple[str, str]] | None:
    """The numbers of two texts side by side, or None if anything else differs."""
    first, second = _NUMBER.split(ours), _NUMBER.split(theirs)
    return list(zip(first[1::2], second[1::2], strict=True)) if first[::2] == second[::2] else None


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="surrogateescape")


def _rows(path: Path) -> list[list[str]]:
    return list(csv.reader(_text(path).splitlines(keepends=True)))


def _page_lines(folder: Path, name: Path) -> list[str]:
    """Without provenance, and with each embedded file as its name, under which it is compared."""
    text = _PROVENANCE.sub("", _text(folder / name))
    if _EMBEDDED.search(text):
        names = {
            base64.b64encode((folder / file).read_bytes()).decode(): str(file)
            for file in sorted(file_names(folder))
        }
        text = _EMBEDDED.sub(lambda found: names.get(found[0], found[0]), text)
    return text.splitlines()


def _pdf_streams(path: Path) -> str:
    """What it draws, free of how this machine's zlib packs it."""
    streams = re.findall(rb"\bstream\r?\n(.*?)\r?\nendstream", path.read_bytes(), re.DOTALL)
    try:
        return b"".join(map(zlib.decompress, streams)).decode("latin-1")
    except zlib.error:
        return b"".join(streams).decode("latin-1")
