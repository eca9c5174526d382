"""The model file: versioned JSON with the preprocessing and the classifiers. It holds no code."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shofar.app.analysis.encoding import Feature, export_feature, restore_feature
from shofar.estimators.saving import restore
from shofar.files import write_text

FORMAT = "shofar-model"
VERSION = 1


@dataclass(frozen=True)
class MatrixColumns:
    """Which columns of a measured matrix, `width` wide, belong to the training rows."""

    width: int
    training: list[int]


@dataclass(frozen=True)
class Model:
    """Takes a table through `features`, or else kernel rows through `matrix`.

    `device` names what measured the training matrix.
    """

    features: list[Feature]
    matrix: MatrixColumns | None
    classifiers: dict[str, dict]
    recommended: str
    device: str | None

    def classifier(self, name: str | None = None, embedding: str | None = None) -> Any:
        """One classifier. An embedding that is code is imported only if the caller names it too."""
        data = self.classifiers[name or self.recommended]
        model: Any = restore(data, allow_import=True)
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


def save_model(model: Model, path: str | Path) -> None:
    contents = asdict(model) | {"features": [export_feature(item) for item in model.features]}
    file = {"format": FORMAT, "version": VERSION, "sha256": checksum(contents), "model": contents}
    write_text(json.dumps(file) + "\n", path)


def load_model(path: str | Path) -> Model:
    try:
        file = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError):
        file = None
    if not (isinstance(file, dict) and file.get("format") == FORMAT):
        raise ValueError(f"{path} is not a whole model file; `shofar analyze` writes model.json")
    if file.get("version") != VERSION:
        raise ValueError(
            f"{path} is a model file of version {file.get('version')!r}, and this release reads "
            f"version {VERSION}; upgrade shofar"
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
        classes = len(classifier.classes_)
        if (
            classifier.n_features_in_ != len(matrix.training if matrix else features)
            or (matrix is None) == isinstance(classifier.kernel, str)
            or (matrix is None) == isinstance(classifier.kernel_, str)
            or len(classifier.support_beta_) != classes * (classes - 1) // 2
            or not np.isfinite(classifier.support_beta_.T + classifier.intercept_).all()
        ):
            raise ValueError("a classifier does not fit its inputs")
    return model
