"""A model: its file, which is JSON and holds no code, and its predictions in Python."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.app.encoding import Feature, export_feature, restore_feature
from shofar.app.prediction import PredictionPlan
from shofar.app.rows import as_source
from shofar.app.workers import Workers
from shofar.estimators.saving import restore
from shofar.estimators.training import check_overlaps
from shofar.files import checksum
from shofar.kernels.backend import Backend
from shofar.tables.read import Source

FORMAT = "shofar-model"
VERSION = 2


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
    >>> from shofar.app.encoding import Number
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
