"""What `analyze`, `predict`, `select` and `counts` read, keep and print."""

import inspect
import pkgutil
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from tqdm import tqdm

from shofar.app.rows import features_and_labels, read_labelled
from shofar.app.settings import DEVICE_BUDGET, Settings
from shofar.app.workers import Workers
from shofar.app.workspace import Workspace, digest, load, save
from shofar.notes import note, recording
from shofar.tables.names import find_column, fold
from shofar.tables.read import DETECT, Format, read_numbers

# PennyLane takes seconds to import, and `select` needs none of it.
if TYPE_CHECKING:
    from shofar.kernels.backend import Backend

_LIMITS = {
    "min_shots": "min_circuit_shots",
    "circuit_shots": "max_circuit_shots",
    "batch": "max_job_circuits",
    "job_shots": "max_job_shots",
}
_PRICES = {"shot": "shot_price", "circuit": "circuit_price", "job": "job_price"}
_RESAMPLES = 50
_ROWS_AT_ONCE = 100_000
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*([eE][+-]?\d+)?$)")


def run(options: Namespace) -> None:
    command = {"analyze": _analyze, "predict": _predict, "select": _select, "counts": _counts}
    with (
        recording(lambda text: _say(f"note: {text}")) as notes,
        closing(_Bars()) as bars,
        TemporaryDirectory() as options.scratch,
    ):
        options.notes, options.workers = notes, Workers(getattr(options, "cores", 1), bars)
        command[options.command](options)


def inert(text: str) -> str:
    """Text that no spreadsheet runs as a formula. Numbers such as -1 stay as they are.

    >>> inert("=A1"), inert("-1")
    ("'=A1", '-1')
    """
    return f"'{text}" if _FORMULA.match(text) else text


def _analyze(options: Namespace) -> None:
    out, workspace = options.out, Workspace(options.out)
    workspace.check_replaceable()
    settings, device = _settings(options), _open_device(options)
    gram = _read_matrix(options.gram, DETECT) if options.gram else None
    options.workers.report("Reading the table", 0, 1)
    table, label = read_labelled(options.data, options.label, settings, _format(options))
    # What was paid for stands, whatever has been installed since.
    inputs = digest(
        list(table.columns.sort_values()),
        pd.util.hash_pandas_object(table.sort_index(axis="columns"), index=False).to_numpy(),
        gram,
        label,
        _embedding_source(settings.embedding),
        [options.device, device.name, asdict(device.limits)] if device else version("shofar"),
    )
    prices = device and asdict(device.prices)
    result = workspace.record("results", inputs, asdict(settings), options.data.name, prices)
    if options.dry_run or not result.exists():
        from shofar.app.analysis import AnalysisSteps

        steps = AnalysisSteps(table, label, settings, gram, options.workers, device, options.device)
        # With a budget, the choices do not depend on these.
        ignored = {"delta": None, "max_shots": None, "rounds": None} if settings.budget else {}
        search = workspace.record("searches", inputs, asdict(settings) | ignored)
        if not search.exists():
            save(steps.search(), search)
        if options.dry_run:
            plan = steps.plan(load(search))
            options.workers.report("", 0, 0)
            print(plan)
            return
        with ExitStack() as stack:
            if device:
                folder = workspace.counts_folder(options.device)
                steps.device = stack.enter_context(_paying(options, device, folder))
            # Another command may have finished this analysis in the meantime.
            if not result.exists():
                found = steps.run(load(search), options.data.name, options.notes)
                options.workers.report("Writing the report", 0, 1)
                # The counts stay unused until what they paid for is on disk.
                save({"summary": str(found), "notes": found.notes, "files": found.files()}, result)
    elif device:
        _say(f"note: this analysis was finished earlier, so nothing was sent to {options.device}")
    kept = load(result)
    for text in kept["notes"]:
        note(text)
    workspace.publish(kept["files"])
    options.workers.report("", 0, 0)
    print(f"{kept['summary']}\nReport: {out / 'report.html'}\nModel:  {out / 'model.json'}")


def _predict(options: Namespace) -> None:
    from shofar.app.model import load_model
    from shofar.app.prediction import PredictionPlan

    model = load_model(options.model)
    if model.matrix is not None:
        refused = ("device", "budget", "dry_run", "keep", "max_shots", "rounds")
        if any(getattr(options, name) for name in refused):
            raise ValueError(
                "a model of a measured matrix runs no circuit and reads no table, so it takes no "
                "--device, --budget, --max-shots, --rounds, --dry-run or --keep"
            )
        matrix = _read_matrix(options.data, _format(options))
        _write(model.predict(matrix, classifier=options.classifier, scores=options.scores))
        return
    device = _open_device(options)
    passed = "classifier", "embedding", "scores", "seed", "keep", "max_shots", "rounds"
    prediction = PredictionPlan(
        model,
        options.data,
        **{name: getattr(options, name) for name in passed},
        form=_format(options),
        budget=_budget(options),
        device=device,
        device_name=options.device,
    )
    if options.dry_run:
        print(*prediction.plan(), "Dry run: only the simulator was used.", sep="\n")
        return
    if prediction.budget:
        _say("\n".join(prediction.plan()))
    with ExitStack() as stack:
        if device:
            # The same request finds the same folder, and so the counts of an attempt that failed.
            folder = options.model.with_name(f"{options.model.name}.counts-{prediction.digest()}")
            device = stack.enter_context(_paying(options, device, folder))
            before = device.spent
        measured = prediction.run(device, options.workers)
        options.workers.report("", 0, 0)
        taken = {fold(name) for name in measured}
        kept = prediction.kept.rename(columns=lambda n: f"input {n}" if fold(n) in taken else n)
        _write(pd.concat([kept, measured], axis="columns"))
    if device:
        _say(f"Spent on {options.device}: {device.prices.describe(device.spent - before)}")
        _say(f"The counts are kept in {folder}")
    else:
        shots = measured["shots"].sum()
        _say(f"{len(measured):,} rows took {shots:,} simulated shots, and no device")


def _select(options: Namespace) -> None:
    from shofar.selection.selector import IsingSelector

    if options.plot and options.plot.suffix not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--plot needs a name that ends in .png, .svg or .pdf, not {options.plot}")
    table, label = read_labelled(options.data, options.label, _settings(options), _format(options))
    features, labels = features_and_labels(table, label)
    selector = IsingSelector(
        options.k,
        random_state=options.seed,
        include=list(dict.fromkeys(find_column(features, name) for name in options.include)),
        target="continuous" if labels.dtype == float else "classes",
        resamples=_RESAMPLES if options.scores or options.plot else 0,
    )
    summary = selector.fit(features, labels).summary()
    if options.plot:
        from shofar.app.figures import draw_features
        from shofar.display.style import save_figure

        save_figure(draw_features, summary, options.plot)
    if options.scores:
        _write(summary.rename_axis("column").reset_index(), "%.4g")
    else:
        chosen = set(selector.get_feature_names_out())
        print(*(name for name in table.columns if name in chosen), sep="\n")


def _counts(options: Namespace) -> None:
    from shofar.kernels.backend import read_counts

    folders = sorted(path.parent for path in options.folder.rglob("counts.sqlite"))
    names = [folder.relative_to(options.folder).as_posix() for folder in folders]
    tables = [read_counts(folder) for folder in folders or [options.folder]]
    _write(pd.concat(tables, keys=names, names=["folder"]).reset_index("folder"))


def _settings(options: Namespace) -> Settings:
    given: dict[str, Any] = vars(options) | {"budget": _budget(options)}
    return Settings(
        **{item.name: given[item.name] for item in fields(Settings) if item.name in given}
    )


def _budget(options: Namespace) -> int | None:
    return getattr(options, "budget", None) or (
        DEVICE_BUDGET if getattr(options, "device", None) else None
    )


def _format(options: Namespace) -> Format:
    mark = {"point": ".", "comma": ",", None: None}[options.decimal]
    return Format(options.encoding, mark, options.sheet, options.separator, options.header)


def _read_matrix(path: Path, form: Format) -> np.ndarray:
    """A kernel matrix, from a .npy file or from a table of nothing but numbers."""
    if path.suffix.lower() != ".npy":
        return read_numbers(path, form)
    try:
        return np.load(path, allow_pickle=False).astype(float, casting="same_kind")
    except (ValueError, TypeError, EOFError, AttributeError) as error:
        raise ValueError(f"{path} is not a NumPy array of real numbers") from error


def _embedding_source(embedding: str | None) -> str | None:
    """The code of the user's own embedding, which may change under the same name."""
    if ":" not in (embedding or ""):
        return None
    from shofar.kernels.embeddings import resolve

    module = inspect.getmodule(resolve(embedding or ""))
    return inspect.getsource(module) if module else None


def _open_device(options: Namespace) -> "Backend | None":
    """The device with its limits and prices, to plan with. `_paying` gives it its counts."""
    device = options.device
    if device is None:
        for name in (*_LIMITS.values(), *_PRICES.values()):
            if getattr(options, name) is not None:
                raise ValueError(f"--{name.replace('_', '-')} needs --device")
        return None
    if ":" in device:
        try:
            make = pkgutil.resolve_name(device)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(f"cannot open the device {device!r}: {error}") from error
        if not callable(make):
            raise ValueError(f"{device!r} must be a function that returns the device")
        device = make()
    return _backend(device, options, budget=_budget(options), folder=options.scratch)


def _backend(device: Any, options: Namespace, **account: Any) -> "Backend":
    from shofar.kernels.backend import Backend

    limits = {name: getattr(options, option) for name, option in _LIMITS.items()}
    prices = {name: getattr(options, option) or 0.0 for name, option in _PRICES.items()}
    return Backend(device, **limits | account, prices=prices if any(prices.values()) else None)


@contextmanager
def _paying(options: Namespace, device: "Backend", folder: Path) -> Iterator["Backend"]:
    """The device, on a budget that covers all it was sent since a command last finished here."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "command.lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"another command is using {options.device} for {folder}; repeat this one when that "
            "has ended"
        ) from None
    with lock:
        settled = load(record) if (record := folder / "settled.json").exists() else 0
        budget, job_shots = settled + (device.budget or 0), device.limits.job_shots
        backend = _backend(
            device.device, options, budget=budget, folder=folder, job_shots=job_shots
        )
        if unfinished := backend.spent.shots - settled:
            _say(f"note: earlier attempts spent {unfinished:,} of the budget's shots")
        with backend.transaction():
            yield backend
        save(backend.spent.shots, record)


def _write(table: pd.DataFrame, floats: str = "%.7g") -> None:
    """CSV on standard output."""
    table = table.rename(columns=inert)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            codes, texts = pd.factorize(table.iloc[:, place])
            table.isetitem(place, np.array([*map(inert, map(str, texts)), ""], object)[codes])
    # In large pieces, since a terminal or an unbuffered stream would take a call for each row.
    for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
        rows = table.iloc[first : first + _ROWS_AT_ONCE]
        options = {"index": False, "lineterminator": "\n", "float_format": floats}
        sys.stdout.write(rows.to_csv(header=not first, **options))
    sys.stdout.flush()


def _say(text: str) -> None:
    """On standard error, so that results can be piped."""
    tqdm.write(text, file=sys.stderr)


class _Bars:
    """One progress bar at a time, for the stage that reported last. Only a terminal gets any."""

    def __init__(self) -> None:
        self._stage, self._bar = "", tqdm(disable=True)

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage or not done:
            self.close()
            form, off = "{desc} {percentage:3.0f}%|{bar:30}| {elapsed}", None if stage else True
            self._stage = stage
            self._bar = tqdm(desc=stage, total=total, leave=False, disable=off, bar_format=form)
        self._bar.n = done
        self._bar.refresh()

    def close(self) -> None:
        self._bar.close()
