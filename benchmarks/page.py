"""Keeps the measurements in a CSV file, and writes the page's tables from it."""

import os
import platform
import re
from dataclasses import asdict, fields
from pathlib import Path

import pandas as pd

from benchmarks.timing import Row
from shofar.files import write_text

MEASUREMENTS = Path(__file__).with_name("measurements.csv")
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
STAGES = (
    "l2",
    "l1",
    "frugal",
    "gram",
    "chains",
    "projected",
    "alignment",
    "classifier",
    "host",
    "reliability",
    "information",
    "selector",
    "large",
    "commands",
    "release",
)


def publish(stage: str, rows: list[Row]) -> None:
    """Replace one stage's measurements, and leave the others as they are."""
    new = pd.DataFrame(map(asdict, rows)).assign(stage=stage, machine=_machine())
    old = pd.read_csv(MEASUREMENTS).query("stage != @stage") if MEASUREMENTS.exists() else None
    table = pd.concat([old, new.dropna(axis=1, how="all")])
    table = table.reindex(columns=["stage", *(field.name for field in fields(Row)), "machine"])
    table = table.sort_values("stage", key=lambda names: names.map(STAGES.index), kind="stable")
    write_text(table.to_csv(index=False, float_format="%.4g", lineterminator="\n"), MEASUREMENTS)
    write_text(render(), PAGE)


def render() -> str:
    """The page, with each stage's table between its two markers."""
    text = PAGE.read_text(encoding="utf-8")
    table = pd.read_csv(MEASUREMENTS).astype(object).replace({float("nan"): None})
    for stage, group in table.groupby("stage"):
        records = group.drop(columns=["stage", "machine"]).to_dict("records")
        lines = [cells(Row(**record)) for record in records]
        grid = [lines[0], ["---"] * len(lines[0]), *(line.values() for line in lines)]
        markdown = "\n".join(f"| {' | '.join(line)} |" for line in grid)
        source = f"`benchmarks/run {stage}` on {group.machine.iloc[0]}."
        head, marker, rest = text.partition(f"<!-- {stage} -->\n")
        text = f"{head}{marker}{markdown}\n\n{source}\n{rest[rest.index('<!-- end -->') :]}"
    return text


def cells(row: Row) -> dict[str, str]:
    """A row's text under each heading."""
    line = {"Case": row.case, "shofar": _duration(row.seconds)}
    if row.peer is None:
        line["Peak memory"] = f"{row.gigabytes:.2f} GB"
        if row.target:
            line["Target"] = f"{row.target:g} GB, {_verdict(row.gigabytes <= row.target)}"
        return line
    ratio = row.peer_seconds / row.seconds
    return line | {
        "Fastest peer": row.peer,
        "Peer's time": _duration(row.peer_seconds),
        "Ratio": f"{ratio:,.{int(ratio < 100)}f}×",
        "Target": f"{row.target:g}×, {_verdict(ratio >= row.target)}" if row.target else "none",
        "Difference": f"{row.difference:.1g}",
    }


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def _machine() -> str:
    details = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    processor = name[1] if name else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"
