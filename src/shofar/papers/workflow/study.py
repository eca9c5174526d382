"""A run of the reproduction study: where it goes, whether it is complete, and its verification."""

import argparse
import hashlib
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shofar.papers.workflow import compare
from shofar.papers.workflow.launch import conda_arguments, run_workflow
from shofar.papers.workflow.paths import FULL_CONFIG, PROFILES, QUICK_CONFIG, README, RESULTS

_KNOWN_RUNS = {(): "full", (FULL_CONFIG,): "full", (QUICK_CONFIG,): "quick"}


@dataclass(frozen=True)
class Run:
    """The study under one config. `arguments` are those that decide which jobs it has."""

    folder: Path
    arguments: tuple[str, ...]

    @property
    def outputs(self) -> Path:
        return self.folder / "outputs"

    def compute(self, options: Sequence[str] = ()) -> int:
        return run_workflow(self.folder, [*self.arguments, *options])

    def is_complete(self) -> bool:
        """Whether every output is there, and up to date with the config and the code."""
        lines: list[str] = []
        status = run_workflow(self.folder, [*self.arguments, "--dry-run"], on_line=lines.append)
        return status == 0 and any(line.startswith("Nothing to be done") for line in lines)

    def has_reference_config(self) -> bool:
        ours, reference = (folder / "config.json" for folder in (self.outputs, RESULTS))
        return reference.exists() and json.loads(ours.read_bytes()) == json.loads(
            reference.read_bytes()
        )

    def verify(self) -> int:
        """Print each difference from the reference results, and return an exit status."""
        found = compare.differences(self.outputs, RESULTS)
        # An installed package has no README.
        if README.exists():
            found += compare.readme_differences(README, RESULTS)
        for text, tolerated in found:
            print(text + " (within its sampling error)" * tolerated, file=sys.stderr)
        failures = sum(not difference.tolerated for difference in found)
        files = len(compare.file_names(self.outputs))
        outcome = f"{failures} differences from" if failures else f"all {files} files agree with"
        print(f"Verification: {outcome} {RESULTS}.", file=sys.stderr)
        return int(bool(failures))


def plan_run(
    parent: Path, arguments: Sequence[str], *, quick: bool, conda: bool
) -> tuple[Run, list[str]]:
    """The run that Snakemake `arguments` ask for, and those of them that only steer it."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    parser.add_argument("--config", "-C", nargs="+", action="extend", default=[])
    parser.add_argument("--profile")
    chosen, options = parser.parse_known_args(arguments)
    if chosen.profile:
        bundled = PROFILES / chosen.profile
        options = ["--profile", str(bundled) if bundled.is_dir() else chosen.profile, *options]

    files = tuple(Path(name).resolve() for name in [QUICK_CONFIG] * quick + chosen.configfile)
    defining = [
        *(["--configfile", *map(str, files)] if files else []),
        *(["--config", *chosen.config] if chosen.config else []),
        *(conda_arguments() if conda else []),
        # An option without a value ends those lists, so that a target may follow.
        "--rerun-incomplete",
    ]
    return Run(parent / _run_name(files, chosen.config), tuple(defining)), options


def _run_name(files: tuple[Path, ...], overrides: Sequence[str]) -> str:
    """Each choice of files and overridden keys has a folder, in which new values reuse old jobs."""
    if files in _KNOWN_RUNS and not overrides:
        return _KNOWN_RUNS[files]
    keys = sorted(override.partition("=")[0] for override in overrides)
    digest = hashlib.sha256("\n".join([*map(str, files), *keys]).encode()).hexdigest()
    return f"{files[-1].stem if files else 'custom'}-{digest[:6]}"


def reproduce(folder: Path, *, quick: bool, conda: bool, arguments: list[str]) -> int:
    """Compute the study below `folder`, and verify it if it is the one in the reference results."""
    run, options = plan_run(folder, arguments, quick=quick, conda=conda)
    status = run.compute(options)
    if status:
        print(f"The run in {run.folder} did not finish.", file=sys.stderr)
        return status
    # Options can ask for less than the whole study: one target, a dry run, a listing.
    if options and not run.is_complete():
        return 0
    print(f"The report is {run.outputs / 'report.html'}", file=sys.stderr)
    if not run.has_reference_config():
        print("Not verified: the reference results have another config.", file=sys.stderr)
    elif not conda:
        # NumPy's releases draw different binomials from the same stream.
        print("Not verified: that needs the pinned environments of --conda.", file=sys.stderr)
    else:
        return run.verify()
    return 0
