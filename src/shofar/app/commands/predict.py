"""`shofar predict`: apply a model file, and write CSV to standard output."""

import re
import shutil
import sys
import warnings
from argparse import Namespace
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from shofar.app.analysis.budget import cap_shots
from shofar.app.analysis.devices import WatchedBackend, open_device
from shofar.app.analysis.encoding import Category, Number, encode
from shofar.app.analysis.model import MatrixColumns, Model, checksum, load_model
from shofar.app.analysis.settings import DEVICE_BUDGET
from shofar.app.commands.console import Bars, note, warnings_as_notes
from shofar.app.commands.inputs import file_format, read_matrix
from shofar.estimators.training import check_overlaps
from shofar.kernels.backend import Backend
from shofar.kernels.cost import BudgetError
from shofar.streams import stream
from shofar.tables.names import fold, listing
from shofar.tables.read import read_columns

_COLUMNS = ["label", "shots", "certified"]
_REHEARSED_ROWS = 500
_ROWS_AT_ONCE = 2000
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*([eE][+-]?\d+)?$)")


def run(options: Namespace) -> None:
    with warnings_as_notes(), closing(Bars()) as bars:
        model = load_model(options.model)
        classifier = model.classifier(options.classifier, options.embedding)
        if model.matrix is not None:
            _predict_from_matrix(classifier, model.matrix, options)
            return
        if options.device:
            Backend(open_device(options.device))
            _match_calibration(classifier, model, options.device)
        points, kept = _read_points(model, options)
        budget = options.budget or (DEVICE_BUDGET if options.device else None)
        if budget or options.dry_run:
            _plan(classifier, points, budget, options)
        if options.dry_run:
            return
        if budget and options.device:
            _predict_on_device(classifier, points, kept, budget, options, bars)
        else:
            _simulate(classifier, points, kept, options.seed, bars)


def inert(text: str) -> str:
    """Text that no spreadsheet runs as a formula. Numbers such as -1 stay as they are."""
    return f"'{text}" if _FORMULA.match(text) else text


def _read_points(model: Model, options: Namespace) -> tuple[np.ndarray, pd.DataFrame]:
    categories = [feature for feature in model.features if isinstance(feature, Category)]
    numbers = [feature.name for feature in model.features if isinstance(feature, Number)]
    table, kept = read_columns(
        options.data,
        numbers=numbers,
        text=[feature.name for feature in categories],
        verbatim=options.keep,
        form=file_format(options),
    )
    for feature in categories:
        column = table[feature.name]
        if len(unseen := column[feature.places(column).isna()].dropna().unique()):
            message = f"unseen in {feature.name!r}, and taken as average: {listing(unseen)}"
            warnings.warn(message, stacklevel=2)
    if gaps := [name for name in numbers if table[name].isna().any()]:
        warnings.warn(f"filled gaps with the training median in {listing(gaps)}", stacklevel=2)
    kept = kept.rename(columns=lambda name: f"input {name}" if fold(name) in _COLUMNS else name)
    return encode(model.features, table), kept


def _match_calibration(classifier: Any, model: Model, device: str) -> None:
    if model.device == device:
        return
    warnings.warn(
        f"the model was not trained on {device}, whose bias is unchecked; "
        "`shofar analyze --device` checks and calibrates it",
        stacklevel=2,
    )
    classifier.kernel_.calibration = None
    classifier.noise_ = classifier.kernel_.noise(classifier.n_features_in_)


def _plan(classifier: Any, points: np.ndarray, budget: int | None, options: Namespace) -> None:
    """Fit the worst case into the budget, or refuse if even the usual cost does not fit."""
    rng = stream(options.seed, "rehearsal")
    rehearsed = classifier.measure(rng.permutation(points)[:_REHEARSED_ROWS], random_state=rng)
    usual = round(rehearsed["shots"].mean() * len(points))
    cap = ""
    if budget is not None:
        if usual > budget:
            raise BudgetError(
                f"{len(points):,} rows need about {usual:,} shots, over the budget of {budget:,}; "
                "raise --budget or predict fewer rows"
            )
        cap_shots(classifier, budget, len(points))
        cap = f". Budget: {budget:,} shots"
    where = f"on {options.device}" if options.device else "simulated"
    (print if options.dry_run else note)(
        f"Plan for {len(points):,} rows, {where}: about {usual:,} shots; "
        f"at most {classifier.prediction_cost(len(points))}{cap}"
    )


def _simulate(
    classifier: Any, points: np.ndarray, kept: pd.DataFrame, seed: int, bars: Bars
) -> None:
    rng, parts = stream(seed, "predict"), []
    for first in range(0, len(points), _ROWS_AT_ONCE):
        bars("Predicting", first, len(points))
        parts.append(classifier.measure(points[first : first + _ROWS_AT_ONCE], random_state=rng))
    bars.close()
    measured = pd.concat(parts)
    _write(measured, kept)
    note(f"{len(points):,} rows took {measured['shots'].sum():,} simulated shots, and no device")


def _predict_on_device(
    classifier: Any,
    points: np.ndarray,
    kept: pd.DataFrame,
    budget: int,
    options: Namespace,
    bars: Bars,
) -> None:
    # The same request finds the same folder, and so the counts of an attempt that failed.
    request = checksum([options.device, points.tolist(), classifier.support_beta_.tolist()])
    folder = options.model.with_name(f"{options.model.name}.counts-{request[:12]}")
    classifier.kernel_.device = backend = WatchedBackend(options.device, budget, folder, bars)
    with backend.transaction():
        measured = classifier.measure(points, random_state=stream(options.seed, "predict"))
        bars.close()
        _write(measured, kept)
    note(f"Spent on {options.device}: {backend.spent}")
    if "certified" in measured:
        note("Certified means settled for the device's mean, not for the ideal kernel")
    shutil.rmtree(folder)


def _predict_from_matrix(classifier: Any, columns: MatrixColumns, options: Namespace) -> None:
    if options.device or options.budget or options.dry_run or options.keep:
        raise ValueError(
            "a model of a measured matrix runs no circuit and reads no table, so it takes no "
            "--device, --budget, --dry-run or --keep"
        )
    matrix = read_matrix(options.data, file_format(options))
    if matrix.shape[1] != columns.width:
        raise ValueError(
            f"{options.data} is {matrix.shape[0]} × {matrix.shape[1]}, but needs a row for each "
            f"new point and a column for each of the {columns.width} rows of the analysed matrix"
        )
    check_overlaps(matrix, classifier.noise_)
    labels = classifier.predict(matrix[:, columns.training])
    _write(pd.DataFrame({"label": labels, "shots": 0}), pd.DataFrame())


def _write(measured: pd.DataFrame, kept: pd.DataFrame) -> None:
    measured = measured.reindex(columns=_COLUMNS, fill_value=False)
    table = pd.concat([part.reset_index(drop=True) for part in (kept, measured)], axis="columns")
    table.map(lambda cell: inert(str(cell))).rename(columns=inert).to_csv(
        sys.stdout, index=False, lineterminator="\n"
    )
    sys.stdout.flush()
