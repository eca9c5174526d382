"""How good predictions are, how sure that is, and what classical models reach."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import beta
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from shofar.app.rows import Rows

_PRICE_OF_TENFOLD = 0.01
_TAIL = 0.025
_RESAMPLES = 1000
_RBF_FOLDS = 4
_RBF_COSTS = [0.3, 1, 3, 10, 100]
_RBF_WIDTHS = np.array([0.03, 0.1, 0.3, 1, 3])


def criterion(rows: Rows) -> str:
    """The score that choices are made by."""
    return "r2" if rows.continuous else "balanced_accuracy" if rows.imbalanced else "accuracy"


def value(score: Any, shots: Any) -> Any:
    """A score after a charge of one point for each tenfold in shots."""
    return score - _PRICE_OF_TENFOLD * np.log10(shots)


def accuracies(
    truth: np.ndarray, guesses: np.ndarray, shares: pd.Series | None = None
) -> dict[str, float]:
    """Accuracy and its mean over the classes, or R² and the root mean square error.

    `shares` gives each class's weight, where the rows were not sampled in proportion.
    """
    if truth.dtype.kind == "f":
        error = float(np.sqrt(np.mean((truth - guesses) ** 2)))
        return {"r2": r2_score(truth, guesses), "rmse": error}
    classes, codes, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    recall = np.bincount(codes, truth == guesses) / sizes
    weights = sizes if shares is None else shares[classes]
    return {"accuracy": np.average(recall, weights=weights), "balanced_accuracy": recall.mean()}


def summarise(trial: pd.DataFrame, shares: pd.Series | None = None) -> dict[str, float]:
    """Scores of a table from `measure`, with each row's `truth`, and perhaps its `exact` label.

    Reliability is the share of labels that equal the exact ones. A constant model has none.
    """
    if "value" in trial:
        scores = accuracies(trial["truth"].to_numpy(), trial["value"].to_numpy())
    else:
        scores = accuracies(trial["truth"].to_numpy(str), trial["label"].to_numpy(str), shares)
        if trial["label"].nunique() > 1:
            if "exact" in trial:
                scores["reliability"] = (trial["label"] == trial["exact"]).mean()
            if "certified" in trial:
                scores["certified"] = trial["certified"].mean()
    return scores | {"shots": trial["shots"].mean()}


def interval(
    trial: pd.DataFrame, name: str, score: float, rng: np.random.Generator
) -> tuple[float, float]:
    """A 95% interval of the score. Rows of one `group` count as one, as do repeats of a row."""
    if name == "r2":
        truth, errors = trial["truth"] - trial["truth"].mean(), trial["truth"] - trial["value"]
        parts = pd.DataFrame({"n": 1, "y": truth, "yy": truth**2, "ee": errors**2})
        sums = parts.groupby(trial["group"]).sum().to_numpy()
        draws = rng.multinomial(len(sums), np.full(len(sums), 1 / len(sums)), _RESAMPLES)
        n, y, yy, ee = (draws @ sums).T
        low, high = np.quantile(1 - ee / np.maximum(yy - y**2 / n, 1e-300), [_TAIL, 1 - _TAIL])
        return float(low), float(high)
    sizes = trial.groupby("truth")["truth"].transform("size")
    weights = (1 / sizes if name == "balanced_accuracy" else sizes * 0 + 1.0).groupby(
        trial["group"]
    )
    # Clopper and Pearson's interval, at Kish's effective number of groups.
    n = weights.sum().sum() ** 2 / (weights.sum() ** 2).sum()
    right, wrong = score * n, (1 - score) * n
    low = beta.ppf(_TAIL, right, wrong + 1) if right > 1e-9 else 0.0
    high = beta.ppf(1 - _TAIL, right + 1, wrong) if wrong > 1e-9 else 1.0
    return float(low), float(high)


def rbf_guesses(
    train: Rows, points: np.ndarray, held_points: np.ndarray, name: str, rng: np.random.Generator
) -> np.ndarray:
    """What a classical SVM, tuned for the score `name`, predicts for the held-out points."""
    grid = {"C": _RBF_COSTS, "gamma": _RBF_WIDTHS / points.shape[1]}
    svm: Any = SVR() if train.continuous else SVC()
    if name == "balanced_accuracy":
        svm.set_params(class_weight="balanced")
    groups = pd.Series(train.groups).groupby(train.strata).nunique().min()
    if (folds := min(_RBF_FOLDS, groups)) > 1:
        svm = GridSearchCV(svm, grid, scoring=name, cv=PredefinedSplit(train.deal(folds, rng)))
    if train.continuous:
        svm = TransformedTargetRegressor(svm, transformer=StandardScaler())
    return svm.fit(points, train.labels).predict(held_points)
