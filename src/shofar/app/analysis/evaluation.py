"""Trains the classifiers as tuned, and scores them on the test rows. Only this spends shots."""

import warnings
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from shofar.app.analysis.baselines import baselines
from shofar.app.analysis.budget import plan_prediction
from shofar.app.analysis.classifiers import (
    fit_classifier,
    outcomes,
    simulate,
    summarise,
    with_kernel,
)
from shofar.app.analysis.model import MatrixColumns, Model
from shofar.app.analysis.problem import Problem
from shofar.app.analysis.settings import CLASSIFIERS
from shofar.app.analysis.tuning import Progress
from shofar.estimators.robust import TooFewShotsWarning
from shofar.estimators.saving import export
from shofar.kernels.backend import Backend
from shofar.kernels.bias import BiasReport, check_bias
from shofar.kernels.cost import Cost
from shofar.streams import stream

_PREDICTIONS = 3000


def evaluate(
    problem: Problem, tuning: dict[str, Any], backend: Backend | None, progress: Progress
) -> tuple[dict[str, dict], dict[str, Any]]:
    """The three trained classifiers, exported, and the results."""
    settings, points = problem.settings, problem.train_points
    kernel = problem.kernel(tuning["scale"])
    matrix = problem.training_matrix(
        clone(kernel).set_params(device=backend) if backend else kernel
    )
    results: dict[str, Any] = {"bias": None, "calibrated": False, "device": None, "scores": {}}
    if backend is not None and settings.train_shots is not None:
        bias = check_bias(matrix, kernel(points), settings.train_shots, settings.circuit)
        matrix, kernel.calibration = calibrate(matrix, bias)
        results |= {"bias": str(bias), "calibrated": kernel.calibration is not None}

    saved, models = {}, {}
    results["repeats"] = repeats = min(20, max(1, _PREDICTIONS // len(problem.held)))
    for done, name in enumerate(CLASSIFIERS):
        progress("Training and testing", done, len(CLASSIFIERS) + 1)
        fitted = fit_classifier(name, problem, matrix, kernel.noise(points.shape[1]), tuning["C"])
        models[name] = model = with_kernel(fitted, kernel, points)
        saved[name] = export(model if problem.gram is None else fitted)
        tested = simulate(model, problem, repeats, stream(settings.seed, "test", name))
        results["scores"][name] = summarise(tested) | {"support_vectors": len(model.support_)}
    progress("Training and testing", len(CLASSIFIERS), len(CLASSIFIERS) + 1)
    results["scores"] |= baselines(problem)

    name, training = tuning["recommended"], Cost(**tuning["training"])
    left = None if settings.budget is None else settings.budget - training.shots
    usual = tuning["scores"][name]["shots"] if backend else results["scores"][name]["shots"]
    results["prediction"] = plan = plan_prediction(models[name], len(problem.held), left, usual)
    if backend is not None and plan["rows"]:
        scores = _test_on_device(models[name], problem, plan["rows"], backend)
        results["device"] = {"scores": scores, "cost": asdict(backend.spent - training)}
    elif backend is not None:
        warnings.warn("the budget left after training covers no test row", stacklevel=2)
    return saved, results | _description(problem)


def notes_from(caught: list[warnings.WarningMessage]) -> list[str]:
    """Warnings for the report. Advice on an estimator's own parameters is of no use there."""
    notes = [
        f"robust classifier: {str(item.message).rpartition(';')[0]}"
        if item.category is TooFewShotsWarning
        else str(item.message)
        for item in caught
        if issubclass(item.category, UserWarning)
    ]
    return list(dict.fromkeys(notes))


def build_model(
    problem: Problem, tuning: dict[str, Any], saved: dict[str, dict], device: str | None
) -> Model:
    if problem.gram is None:
        return Model(problem.features, None, saved, tuning["recommended"], device)
    columns = MatrixColumns(len(problem.gram), problem.train_points[:, 0].astype(int).tolist())
    return Model([], columns, saved, tuning["recommended"], device)


def calibrate(matrix: np.ndarray, bias: BiasReport) -> tuple[np.ndarray, Any]:
    """The matrix corrected for a biased device, and (slope, offset); else as it is, and None."""
    if not bias.biased:
        return matrix, None
    try:
        slope, offset = bias.calibration
    except ValueError as error:
        warnings.warn(f"the device is biased, and the matrix is uncorrected: {error}", stacklevel=2)
        return matrix, None
    corrected = (matrix - offset) / slope
    np.fill_diagonal(corrected, 1.0)
    return corrected, (slope, offset)


def _test_on_device(model: Any, problem: Problem, rows: int, backend: Backend) -> dict[str, float]:
    rng = stream(problem.settings.seed, "device")
    part = replace(problem, held=problem.held.sample(rows, rng))
    exact = model.predict(part.held_points)
    model.kernel_ = clone(model.kernel_).set_params(device=backend)
    measured = model.measure(part.held_points, random_state=rng)
    return summarise(outcomes(measured, part.held.labels, exact))


def _description(problem: Problem) -> dict[str, Any]:
    rows = {"training": len(problem.train), "known": len(problem.known), "test": len(problem.held)}
    if problem.gram is not None:
        return {"rows": rows, "features": {}, "set_aside": {}}
    selector = problem.selector
    relevance = dict(zip(selector.feature_names_in_, selector.relevance_.tolist(), strict=True))
    features = {feature.name: relevance[feature.name] for feature in problem.features}
    return {"rows": rows, "features": features, "set_aside": selector.set_aside_}
