"""Every choice of an analysis, by cross-validation on the training rows and the simulator."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from shofar.analysis.budget import LEAST_TEST_ROWS, plan_prediction
from shofar.analysis.classifiers import (
    accuracies,
    criterion,
    fit_classifier,
    simulate,
    summarise,
    with_kernel,
)
from shofar.analysis.problem import Problem
from shofar.analysis.rows import Rows
from shofar.analysis.settings import CLASSIFIERS, Settings
from shofar.kernels.cost import BudgetError, Cost, matrix_cost
from shofar.streams import stream

FOLDS = 5
_SETTING_TOLERANCE = 0.005
_PRICE_OF_TENFOLD = 0.01
# Distances grow with the root of the number of features, so each scale is divided by it.
_SCALES = 2.0 ** np.arange(-2, 3, 0.5)
_COSTS = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_VALIDATION_ROWS = 400
_REPEATS = 3

Progress = Callable[[str, int, int], None]


def tune(
    rows: Rows, test_rows: int, settings: Settings, gram: np.ndarray | None, progress: Progress
) -> dict[str, Any]:
    """The kernel's scale, C, the recommended classifier and the plan of shots, as plain data."""
    folds = make_folds(rows, settings, gram)
    whole = replace(folds[0], known=rows)
    score = criterion(rows.imbalanced)
    grid = _search(folds, whole, progress)
    best = grid.loc[grid[score] >= grid[score].max() - _SETTING_TOLERANCE, "shots"].idxmin()
    scale, C = float(grid.at[best, "scale"]), float(grid.at[best, "C"])
    scores, models = _compare(folds, scale, C, progress)

    training = Cost()
    if settings.train_shots is not None and gram is None:
        training = matrix_cost(len(whole.train), shots=settings.train_shots)
    left = None if settings.budget is None else settings.budget - training.shots
    plans = _affordable_plans(models, scores, left, test_rows)
    recommended = recommend(scores.loc[list(plans)], score)
    return {
        "criterion": score,
        "scale": scale,
        "C": C,
        "grid": grid.to_dict("records"),
        "scores": scores.to_dict("index"),
        "recommended": recommended,
        "training_rows": len(whole.train),
        "training": asdict(training),
        "prediction": plans[recommended],
    }


def make_folds(rows: Rows, settings: Settings, gram: np.ndarray | None = None) -> list[Problem]:
    """Folds that each select, impute, encode and scale for themselves."""
    rng = stream(settings.seed, "folds")
    fold = rows.deal(FOLDS, rng)
    folds = []
    for index in np.unique(fold):
        held = rows[fold == index].sample(_VALIDATION_ROWS, rng, level=rows.imbalanced)
        folds.append(Problem(rows[fold != index], held, settings, rows.imbalanced, gram))
    return folds


def recommend(scores: pd.DataFrame, score: str) -> str:
    """The classifier with the best score, once ten times the shots cost it one point."""
    # A constant classifier takes no shots, and would otherwise be worth any loss of accuracy.
    shots = scores["shots"].where(scores["shots"] > 0)
    shots = shots.fillna(shots.min()).fillna(1)
    return (scores[score] - _PRICE_OF_TENFOLD * np.log10(shots)).idxmax()


def _search(folds: list[Problem], whole: Problem, progress: Progress) -> pd.DataFrame:
    """Scores of the nominal SVM for each scale and C, and (‖β‖₁/|g|)², which shots grow with."""
    scales = _SCALES / np.sqrt(len(whole.features)) if whole.gram is None else [1.0]
    truth = np.concatenate([fold.held.labels for fold in folds])
    records = []
    for done, scale in enumerate(scales):
        progress("Choosing the scale and C", done, len(scales))
        kernel = whole.kernel(scale)
        matrices = [
            (fold.training_matrix(kernel), kernel(fold.held_points, fold.train_points))
            for fold in folds
        ]
        for C in _COSTS:
            trials = (_trial(fold, *pair, C) for fold, pair in zip(folds, matrices, strict=True))
            labels, shots = zip(*trials, strict=True)
            scores = accuracies(truth, np.concatenate(labels))
            records.append({"scale": scale, "C": C, **scores, "shots": np.median(shots)})
    return pd.DataFrame(records)


def _trial(
    fold: Problem, matrix: np.ndarray, held: np.ndarray, C: float
) -> tuple[np.ndarray, float]:
    # libsvm solves the nominal program too, and a search needs no certificate of optimality.
    svm = SVC(
        C=C, kernel="precomputed", class_weight=fold.class_weight, decision_function_shape="ovo"
    ).fit(matrix, fold.train.labels)
    typical = max(np.median(np.abs(svm.decision_function(held))), 1e-9)
    return svm.predict(held), (np.abs(svm.dual_coef_).sum() / typical) ** 2


def _compare(
    folds: list[Problem], scale: float, C: float, progress: Progress
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each classifier's scores under shot noise, and its model of the last fold."""
    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in CLASSIFIERS}
    models = {}
    for done, fold in enumerate(folds):
        progress("Comparing the classifiers", done, len(folds))
        kernel = fold.kernel(scale)
        matrix, noise = fold.training_matrix(kernel), kernel.noise(fold.train_points.shape[1])
        for name in CLASSIFIERS:
            fitted = fit_classifier(name, fold, matrix, noise, C)
            models[name] = with_kernel(fitted, kernel, fold.train_points)
            rng = stream(fold.settings.seed, "validation", done, name)
            tables[name].append(simulate(models[name], fold, _REPEATS, rng))
    scores = {name: summarise(pd.concat(parts)) for name, parts in tables.items()}
    return pd.DataFrame(scores).T, models


def _affordable_plans(
    models: dict[str, Any], scores: pd.DataFrame, shots: int | None, test_rows: int
) -> dict[str, dict]:
    """The plan of prediction for each classifier that can test enough rows with `shots`."""
    least = min(LEAST_TEST_ROWS, test_rows)
    plans = {
        name: plan_prediction(model, test_rows, shots, scores.at[name, "shots"])
        for name, model in models.items()
    }
    affordable = {name: plan for name, plan in plans.items() if plan["rows"] >= least}
    # A constant classifier is free, but no answer to a budget that is too small for the others.
    useful = scores.index[scores["shots"] > 0]
    if len(useful) and not useful.isin(list(affordable)).any():
        raise BudgetError(
            f"the {shots:,} shots left after training cannot test {least} rows, at about "
            f"{scores.loc[useful, 'shots'].min():,.0f} shots each; raise --budget"
        )
    return affordable
