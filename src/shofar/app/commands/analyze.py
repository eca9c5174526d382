"""`shofar analyze`: check the inputs, run the workflow's rules, and print a summary."""

import shutil
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shofar.app.analysis import summary
from shofar.app.analysis.devices import open_device
from shofar.app.analysis.events import read_event
from shofar.app.analysis.store import load_json, save_json
from shofar.app.commands import staging
from shofar.app.commands.console import Bars, note, warnings_as_notes
from shofar.files import replacing, write_text
from shofar.kernels.backend import Backend
from shofar.papers.workflow.launch import RunError, run_workflow
from shofar.papers.workflow.paths import ROOT

_RESULTS = ("report.html", "model.json", "scores.csv")
_WORKSPACE = "shofar-work"


def run(options: Namespace) -> None:
    workspace = options.out / _WORKSPACE
    _check_folder(options.out)
    with warnings_as_notes() as notes, closing(Bars()) as bars:
        settings = staging.settings_from(options)
        if options.device:
            Backend(open_device(options.device))
        bars("Reading the table", 0, 1)
        rows, gram, settings = staging.read_rows(options, settings)
        train, test = staging.split(rows, settings)
        study = staging.stage(workspace / "work", train, test, gram, settings)
        folder = study / staging.short_digest(repr(options.device).encode())
        context = {
            "data": options.data.name,
            "label": options.label,
            "classes": rows.counts.to_dict(),
            "columns": rows.features.shape[1],
            "device": options.device,
            "settings": asdict(settings),
            "notes": notes,
        }
        del rows, train, test
        save_json(options.device, folder / "device.json")
        save_json(context, folder / "context.json")
        _make(study / "tuning.json" if options.dry_run else folder / "report.html", workspace, bars)
    tuning = load_json(study / "tuning.json")
    if options.dry_run:
        lines = [
            summary.recommendation(tuning),
            *summary.plan_lines(context, tuning, tuning["prediction"]),
        ]
        print(*lines, "Dry run: only the simulator was used.", sep="\n")
        return
    _publish(folder, options.out)
    _print_summary(context, tuning, load_json(folder / "results.json"), options.out)


def _check_folder(out: Path) -> None:
    """Only what an earlier analysis left there, unedited, may be replaced."""
    if out.exists() and not out.is_dir():
        raise ValueError(f"--out needs a folder, and {out} is a file")
    record = out / _WORKSPACE / "published.json"
    published = load_json(record) if record.exists() else []
    for path in (out / name for name in _RESULTS):
        if path.exists() and staging.short_digest(path.read_bytes()) not in published:
            raise ValueError(
                f"{path} is not as an earlier analysis wrote it, and would be replaced; "
                "move it, or choose another --out"
            )


def _publish(folder: Path, out: Path) -> None:
    record = out / _WORKSPACE / "published.json"
    digests = {staging.short_digest((folder / name).read_bytes()) for name in _RESULTS}
    save_json(sorted(digests.union(load_json(record) if record.exists() else [])), record)
    for name in _RESULTS:
        with replacing(out / name) as scratch:
            shutil.copyfile(folder / name, scratch)


def _make(target: Path, workspace: Path, bars: Bars) -> None:
    lines: list[str] = []
    errors: list[str] = []

    def watch(line: str) -> None:
        event = read_event(line)
        if "stage" in event:
            bars(**event)
        elif "error" in event:
            errors.append(event["error"])
        else:
            lines.append(line)

    bars("Starting", 0, 1)
    arguments = [target.relative_to(workspace).as_posix()]
    snakefile = ROOT / "workflow" / "analysis.smk"
    status = run_workflow(workspace, arguments, snakefile=snakefile, on_line=watch)
    log = workspace / "logs" / "snakemake.log"
    write_text("\n".join(lines) + "\n", log)
    if status:
        raise RunError(errors[0] if errors else f"the workflow failed; see {log}")


def _print_summary(
    context: dict[str, Any], tuning: dict[str, Any], results: dict[str, Any], out: Path
) -> None:
    for text in results["notes"]:
        note(f"note: {text}")
    if results["features"]:
        print(f"Features: {', '.join(results['features'])}")
    table = summary.readable(summary.held_out_scores(tuning, results)).rename_axis(None)
    print(f"\nOn {results['rows']['test']:,} test rows:")
    print(*(line.rstrip() for line in table.to_string().splitlines()), "", sep="\n")
    print(*summary.cost_lines(context, tuning, results), "", sep="\n")
    print(summary.recommendation(tuning))
    print(f"Report: {out / 'report.html'}\nModel:  {out / 'model.json'}")
