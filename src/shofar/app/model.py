"""A model: its file, which is JSON and holds no code, and how it is applied to new rows."""

from __future__ import annotations

import hashlib
import json
import math
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.app.encoding import Category, Feature, Number, encode, export_feature, restore_feature
from shofar.app.rows import as_source
from shofar.app.training import adaptive, capped, least_cap
from shofar.app.workers import Workers
from shofar.estimators.saving import restore
from shofar.estimators.training import check_overlaps
from shofar.kernels.backend import Backend, as_backend
from shofar.kernels.cost import BudgetError, Cost, DryRun
from shofar.streams import stream
from shofar.tables.read import DETECT, Format, Source, read_columns

FORMAT = "shofar-model"
VERSION = 2
_REHEARSED_ROWS = 500
# Fewer rows than this are done before a second process has started.
_ROWS_A_TASK = 100_000


@dataclass(frozen=True)
class MatrixColumns:
    """Which columns of a measured matrix, `width` wide, belong to the training rows."""

    width: int
    training: list[int]


@dataclass(frozen=True, repr=False)
class Model:
    """Takes a table through `features`, or else kernel rows through `matrix`.

    `classifiers` are as `export` gives them, and the `recommended` one was trained on `device`.
    `labels`, which is not saved, leads from a class's text back to a DataFrame's own value.

    >>> from shofar import NominalSVC
    >>> from shofar.estimators.saving import export
    >>> svm = export(NominalSVC().fit([[-1.0], [1.0]], ["small", "large"]))
    >>> size = Number.fit(pd.Series([10.0, 20.0], name="size"))
    >>> model = Model([size], None, {"nominal": svm}, "nominal", None)
    >>> model.predict(pd.DataFrame({"size": [11, 19]}))["label"].tolist()
    ['small', 'large']
    """

    features: list[Feature]
    matrix: MatrixColumns | None
    classifiers: dict[str, dict]
    recommended: str
    device: str | None
    labels: dict[str, Any] = field(default_factory=dict, compare=False)

    def predict(self, table: Source | np.ndarray, **options: Any) -> pd.DataFrame:
        """What `shofar predict` writes, with a row for each of the table's that is not blank.

        The options are that command's: `device`, `budget`, `max_shots`, `rounds`, `classifier`,
        `embedding`, `scores` and `seed`. A model of a measured matrix takes an array of shape
        (new points, rows of that matrix).
        """
        if self.matrix is None:
            prediction = PredictionPlan(self, table := as_source(table), **options)
            measured = prediction.run(prediction.device, Workers(1))
            if isinstance(table, pd.DataFrame):
                measured.index = table.index[measured.index - 1]
        else:
            measured = self._from_matrix(check_matrix(table), self.matrix, **options)
        return (
            measured.assign(label=measured["label"].map(self.labels)) if self.labels else measured
        )

    def classifier(
        self,
        name: str | None = None,
        embedding: str | None = None,
        device: Backend | None = None,
        calibrated: bool = True,
    ) -> Any:
        """One estimator. An embedding that is code is imported only if the caller names it too."""
        if (name := name or self.recommended) not in self.classifiers:
            raise ValueError(f"this model holds no {name} classifier, only {[*self.classifiers]}")
        model: Any = restore(self.classifiers[name], device, True, calibrated)
        if self.matrix is None:
            needed = model.kernel_.embedding
            if ":" in needed and needed != embedding:
                raise ValueError(
                    f"this model's embedding is Python code, {needed!r}; if you trust it, "
                    "pass that name to --embedding"
                )
            if embedding not in (None, needed):
                raise ValueError(f"this model's embedding is {needed!r}, not {embedding!r}")
        return model

    def to_json(self) -> str:
        """The text of the model file."""
        contents = asdict(replace(self, labels={}))
        contents["features"] = [export_feature(item) for item in self.features]
        del contents["labels"]
        file = {"format": FORMAT, "version": VERSION, "sha256": checksum(contents)}
        return json.dumps(file | {"model": contents}) + "\n"

    def _from_matrix(
        self,
        matrix: np.ndarray,
        columns: MatrixColumns,
        classifier: str | None = None,
        scores: bool = False,
    ) -> pd.DataFrame:
        if matrix.shape[1] != columns.width:
            raise ValueError(
                f"the matrix is {matrix.shape[0]} × {matrix.shape[1]}, but needs a row for each "
                f"new point and a column for each of the {columns.width} rows that were analysed"
            )
        model = self.classifier(classifier)
        check_overlaps(matrix, model.noise_)
        overlaps = matrix[:, columns.training]
        table = pd.DataFrame({"label": model.predict(overlaps), "shots": 0, "certified": False})
        if scores:
            values = model.decision_function(overlaps)
            table["score"] = values if values.ndim == 1 else values.max(axis=1)
        return table


class PredictionPlan:
    """New rows, made ready and fitted into a budget. Only `run` spends shots."""

    def __init__(
        self,
        model: Model,
        table: Source,
        *,
        classifier: str | None = None,
        embedding: str | None = None,
        device: Any = None,
        device_name: str | None = None,
        budget: int | None = None,
        max_shots: int | None = None,
        rounds: int | None = None,
        scores: bool = False,
        seed: int = 0,
        keep: Sequence[str] = (),
        form: Format = DETECT,
    ) -> None:
        self.device = device = None if device is None else as_backend(device)
        self.where = device_name or (device and device.name)
        self.budget = budget or (device and device.remaining)
        self.scores, self.seed = scores, seed
        elsewhere = device is not None and model.device != self.where
        self._restore = partial(model.classifier, classifier, embedding, calibrated=not elsewhere)
        estimator = self._restore(device)
        if elsewhere or (device and estimator.training_source_ in ("exact", "simulated")):
            warnings.warn(
                f"this model was not trained on {self.where}, whose bias may change its labels; "
                "`shofar analyze --device` trains it there",
                stacklevel=2,
            )
        if scores and not hasattr(estimator, "probes_"):
            raise ValueError("only probes give scores and probabilities; try --classifier probe")
        if (max_shots or rounds) and not adaptive(estimator):
            raise ValueError(
                "this classifier's shots were fixed in training; pass --max-shots to `analyze`, "
                "or try --classifier probe or frugal"
            )
        self._cap, self._rounds = max_shots, rounds

        numbers, text = (
            [feature.name for feature in model.features if isinstance(feature, kind)]
            for kind in (Number, Category)
        )
        table, self.kept = read_columns(table, numbers=numbers, text=text, verbatim=keep, form=form)
        self.points = encode(model.features, table)
        strangers = [feature.strangers(table[feature.name]) for feature in model.features]
        self._strange = np.any(strangers, axis=0)
        # As the first release knew a request, so that its unfinished counts are found.
        weights = getattr(estimator, "support_beta_", None)
        self._weights = (
            model.classifiers[classifier or model.recommended]
            if weights is None
            else weights.tolist()
        )
        if self.budget is not None:
            self._fit_into(self.budget)

    def digest(self) -> str:
        """The same for the same rows, model and device."""
        return checksum([self.where, self.points.tolist(), self._weights])[:12]

    def plan(self) -> list[str]:
        """What `run` would spend."""
        where = f"on {self.where}" if self.device else "simulated"
        dry_run = self._estimator(self.device).dry_run(self.points)
        lines = describe_cost(f"Plan for {len(self.points):,} rows, {where}", dry_run)
        return lines + ([f"Budget: {self.budget:,} shots"] if self.budget else [])

    def run(self, device: Backend | None, workers: Workers) -> pd.DataFrame:
        """The results by line number. `device` is the planned one, perhaps with another folder."""
        estimator, size = self._estimator(device), len(self.points) if device else _ROWS_A_TASK
        tasks = [
            partial(_measured, estimator, self.points[first : first + size], self.seed, first)
            for first in range(0, len(self.points), size)
        ]
        measured = pd.concat(workers.run("Predicting", tasks)).set_axis(self.kept.index)
        if "value" in measured:
            measured.loc[self._strange, ["low", "high"]] = np.nan
            return measured[["value", "low", "high", "shots"]]
        table = measured.reindex(columns=["label", "shots", "certified"], fill_value=False)
        table["certified"] &= ~self._strange
        return table.join(measured.filter(regex="^(score$|probability_)")) if self.scores else table

    def _estimator(self, device: Backend | None) -> Any:
        estimator = self._restore(device)
        if self._rounds:
            estimator.set_params(rounds=self._rounds)
        return capped(estimator, self._cap) if self._cap else estimator

    def _fit_into(self, budget: int) -> None:
        """Lower the cap for each row until the worst case fits, unless labels would be guesses."""
        estimator, rows = self._estimator(self.device), len(self.points)
        least = most = estimator.prediction_cost(1).shots
        if rows * most <= budget:
            return
        if adaptive(estimator):
            rng = stream(self.seed, "rehearsal")
            sample = self.points[rng.permutation(rows)[:_REHEARSED_ROWS]]
            usual = self._estimator(None).measure(sample, random_state=rng)["shots"].median()
            floor = least_cap(estimator, self.device.limits.least) if self.device else 1
            least = min(most, max(floor, math.ceil(usual / 4)))
        if rows * least > budget:
            other = "" if adaptive(estimator) else ", try --classifier probe or frugal"
            raise BudgetError(
                f"{budget:,} shots are too few: for {rows:,} rows, the least useful budget is "
                f"{rows * least:,}; raise --budget{other} or predict fewer rows"
            )
        self._cap = budget // rows


def priced(cost: Cost, device: Backend) -> str:
    price = device.prices.of(cost)
    return f"{cost}, for {price:,.2f} {device.prices.unit}".rstrip() if price else str(cost)


def describe_cost(title: str, dry_run: DryRun) -> list[str]:
    return [f"{title}, {line}" for line in str(dry_run).splitlines()]


def check_matrix(matrix: Any) -> np.ndarray:
    matrix = np.asarray(matrix, dtype=float)
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"the matrix needs rows and columns, but has the shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0] + 1
        raise ValueError(f"the matrix has no finite number in row {row}, column {column}")
    return matrix


def load_model(path: str | Path) -> Model:
    """The model in a file that `shofar analyze` or `Analysis.save` wrote.

    >>> load_model(__file__)
    Traceback (most recent call last):
    ValueError: ... is not a whole model file; `shofar analyze` writes model.json
    """
    try:
        file = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError):
        file = None
    if not (isinstance(file, dict) and file.get("format") == FORMAT):
        raise ValueError(f"{path} is not a whole model file; `shofar analyze` writes model.json")
    if file.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} is a model file of version {file.get('version')!r}, and this release reads "
            f"up to version {VERSION}; upgrade shofar"
        )
    try:
        if file["sha256"] != checksum(file["model"]):
            raise ValueError("its checksum does not match")
        return _validated(file["model"])
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"{path} is damaged ({error}); run `shofar analyze` again") from error


def checksum(contents: Any) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def _validated(contents: dict[str, Any]) -> Model:
    features = [restore_feature(item) for item in contents["features"]]
    matrix = MatrixColumns(**contents["matrix"]) if contents["matrix"] else None
    model = Model(
        features, matrix, contents["classifiers"], contents["recommended"], contents["device"]
    )
    if model.recommended not in model.classifiers:
        raise ValueError("the recommended classifier is missing")
    if matrix and not all(0 <= column < matrix.width for column in matrix.training):
        raise ValueError("a training row is outside the matrix")
    for data in model.classifiers.values():
        # Restoring only sets attributes. An embedding is imported when it is first used.
        classifier = restore(data, allow_import=True)
        fits = classifier.n_features_in_ == len(matrix.training if matrix else features)
        if not fits or (matrix is None) == isinstance(classifier.kernel_, str):
            raise ValueError("a classifier does not fit its inputs")
        if hasattr(classifier, "support_beta_") and not (
            len(classifier.support_beta_) == math.comb(len(classifier.classes_), 2)
            and np.isfinite(classifier.support_beta_.T + classifier.intercept_).all()
        ):
            raise ValueError("a classifier's weights do not fit its classes")
    return model


def _measured(estimator: Any, points: np.ndarray, seed: int, first: int) -> pd.DataFrame:
    return estimator.measure(points, random_state=stream(seed, "predict", first))
