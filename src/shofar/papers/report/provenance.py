"""What a run was made from, and what it cost."""

import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml


def provenance(
    config: Mapping[str, Any], launch: Mapping[str, Any], versions: Mapping[str, str], timed: Path
) -> dict[str, Any]:
    """`launch` is the workflow's record of its start, and `timed` its folder of benchmarks."""
    return {
        "commit": launch["commit"],
        "seeds": list(range(config["seeds"])),
        "machine": f"{platform.system()} {platform.machine()}, {launch['cores']} cores",
        "versions": {**versions, "snakemake": launch["snakemake"]},
        "rules": _run_times(timed),
        "config": yaml.safe_dump(dict(config), default_flow_style=None, sort_keys=False),
    }


def _run_times(timed: Path) -> list[dict[str, Any]]:
    jobs = pd.concat(
        pd.read_csv(path, sep="\t", na_values="-").assign(
            rule=path.relative_to(timed).parts[0].removesuffix(".tsv")
        )
        for path in timed.rglob("*.tsv")
    )
    rules = jobs.groupby("rule").agg(
        jobs=("s", "size"), seconds=("s", "sum"), peak_mb=("max_rss", "max")
    )
    rules = rules.sort_values("seconds", ascending=False).fillna(0).round().astype(int)
    return rules.reset_index().to_dict("records")
