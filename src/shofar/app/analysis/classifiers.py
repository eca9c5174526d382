"""Trains the quantum classifiers on one shared matrix, and scores what they measure."""

import math
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from shofar.app.analysis.problem import Problem
from shofar.estimators.base import KernelClassifier
from shofar.estimators.frugal import FrugalSVC
from shofar.estimators.nominal import NominalSVC
from shofar.estimators.robust import RobustSVC
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel


def fit_classifier(
    name: str, problem: Problem, matrix: np.ndarray, noise: NoiseModel, C: float
) -> KernelClassifier:
    """A classifier of a precomputed matrix, so that one paid-for matrix serves all three."""
    settings = problem.settings
    shared: dict[str, Any] = {
        "kernel": "precomputed",
        "circuit": noise,
        "train_shots": settings.train_shots,
        "class_weight": problem.class_weight,
        "random_state": settings.seed,
    }
    models = {
        "nominal": NominalSVC(C=C, **shared),
        "robust": RobustSVC(C=C, delta=settings.delta, **shared),
        "frugal": FrugalSVC(delta=settings.delta, **shared),
    }
    return models[name].fit(matrix, problem.train.labels)


def with_kernel(model: KernelClassifier, kernel: FidelityKernel, points: np.ndarray) -> Any:
    """A copy of `model` that takes features, given the `points` behind its training matrix."""
    model = copy(model).set_params(kernel=kernel, circuit=None)
    model.kernel_, model.support_vectors_ = kernel, points[model.support_]
    model.n_features_in_ = points.shape[1]
    return model


def accuracies(truth: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """The share of right labels, and its mean over the classes."""
    right = pd.Series(truth == labels)
    return {"accuracy": right.mean(), "balanced_accuracy": right.groupby(truth).mean().mean()}


def criterion(imbalanced: bool) -> str:
    """The score that choices are made by."""
    return "balanced_accuracy" if imbalanced else "accuracy"


def outcomes(measured: pd.DataFrame, truth: np.ndarray, exact: np.ndarray) -> pd.DataFrame:
    """What `measure` gave, beside the true labels and those of the exact kernel."""
    return measured.assign(truth=truth, exact=exact)


def simulate(model: Any, problem: Problem, repeats: int, rng: np.random.Generator) -> pd.DataFrame:
    """The outcomes of predicting each held-out row `repeats` times, with simulated shots."""
    points = problem.held_points
    measured = model.measure(np.tile(points, (repeats, 1)), random_state=rng)
    exact = np.tile(model.predict(points), repeats)
    return outcomes(measured, np.tile(problem.held.labels, repeats), exact)


def summarise(table: pd.DataFrame) -> dict[str, float]:
    """Scores of `outcomes`. Reliability is the share of labels that equal the exact kernel's."""
    return {
        **accuracies(table["truth"].to_numpy(str), table["label"].to_numpy(str)),
        "reliability": (table["label"] == table["exact"]).mean(),
        "certified": table["certified"].mean() if "certified" in table else math.nan,
        "shots": table["shots"].mean(),
    }
