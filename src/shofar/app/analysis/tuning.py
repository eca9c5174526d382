"""Every choice of an analysis, by cross-validation on the training rows and the simulator."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from shofar.app.analysis.budget import LEAST_TEST_ROWS, plan_prediction
from shofar.app.analysis.classifiers import (
    accuracies,
    criterion,
    fit_classifier,
    simulate,
    summarise,
    with_kernel,
)
from shofar.app.analysis.problem import Problem
from shofar.app.analysis.rows import Rows
from shofar.app.analysis.settings import CLASSIFIERS, Settings
from shofar.kernels.cost import BudgetError, Cost, matrix_cost
from shofar.streams import stream

_FOLDS = 5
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
    best = best_value(grid, score)
    scale, C = float(grid.at[best, "scale"]), float(grid.at[best, "C"])
    scores = _compare(folds, scale, C, progress)

    training = Cost()
    if settings.train_shots is not None and gram is None:
        training = matrix_cost(len(whole.train), shots=settings.train_shots)
    left = None if settings.budget is None else settings.budget - training.shots
    recommended = best_value(_affordable(scores, left, test_rows), score)
    rehearsal = _simulated_models(whole, scale, C, [recommended])[recommended]
    plan = plan_prediction(rehearsal, test_rows, left, scores.at[recommended, "shots"])
    if not plan["rows"]:
        raise BudgetError(f"the {left:,} shots left after training test no row; raise --budget")
    return {
        "criterion": score,
        "scale": scale,
        "C": C,
        "grid": grid.to_dict("records"),
        "scores": scores.to_dict("index"),
        "recommended": recommended,
        "training_rows": len(whole.train),
        "training": asdict(training),
        "prediction": plan,
    }


def make_folds(rows: Rows, settings: Settings, gram: np.ndarray | None = None) -> list[Problem]:
    """Folds that each select, impute, encode and scale for themselves."""
    rng = stream(settings.seed, "folds")
    fold = rows.deal(_FOLDS, rng)
    folds = []
    for index in np.unique(fold):
        held = rows[fold == index].sample(_VALIDATION_ROWS, rng, level=rows.imbalanced)
        folds.append(Problem(rows[fold != index], held, settings, rows.imbalanced, gram))
    return folds


def best_value(scores: pd.DataFrame, score: str) -> Any:
    """The row with the best score, after a charge of one point for each tenfold in shots."""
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


def _compare(folds: list[Problem], scale: float, C: float, progress: Progress) -> pd.DataFrame:
    """Each classifier's scores under shot noise."""
    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in CLASSIFIERS}
    for done, fold in enumerate(folds):
        progress("Comparing the classifiers", done, len(folds))
        for name, model in _simulated_models(fold, scale, C, CLASSIFIERS).items():
            rng = stream(fold.settings.seed, "validation", done, name)
            tables[name].append(simulate(model, fold, _REPEATS, rng))
    return pd.DataFrame({name: summarise(pd.concat(parts)) for name, parts in tables.items()}).T


def _simulated_models(
    problem: Problem, scale: float, C: float, names: Sequence[str]
) -> dict[str, Any]:
    kernel, points = problem.kernel(scale), problem.train_points
    matrix, noise = problem.training_matrix(kernel), kernel.noise(points.shape[1])
    return {
        name: with_kernel(fit_classifier(name, problem, matrix, noise, C), kernel, points)
        for name in names
    }


def _affordable(scores: pd.DataFrame, shots: int | None, test_rows: int) -> pd.DataFrame:
    """The classifiers that can test enough rows with so many `shots`."""
    if shots is None:
        return scores
    least = min(LEAST_TEST_ROWS, test_rows)
    # A constant classifier is free, but no answer to a budget that is too small for the others.
    cheapest = scores.loc[scores["shots"] > 0, "shots"].min()
    if least * cheapest > shots:
        raise BudgetError(
            f"the {shots:,} shots left after training cannot test {least} rows, at about "
            f"{cheapest:,.0f} shots each; raise --budget"
        )
    return scores[least * scores["shots"] <= shots]
