"""What a quantum classifier has to beat: the majority class, and a classical RBF SVM."""

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from shofar.app.analysis.classifiers import accuracies, criterion
from shofar.app.analysis.encoding import encode, fit_features
from shofar.app.analysis.problem import Problem
from shofar.streams import stream

_FOLDS = 4
_COSTS = [0.3, 1, 3, 10, 100]
_WIDTHS = np.array([0.03, 0.1, 0.3, 1, 3])


def baselines(problem: Problem) -> dict[str, dict[str, float]]:
    """Held-out scores. The SVMs train on the same rows as the quantum classifiers."""
    known, train, held = problem.known, problem.train, problem.held
    labels = {}
    if problem.gram is None:
        labels["RBF SVM, same features"] = _rbf(problem, problem.train_points, problem.held_points)
        usable = known.features.drop(columns=list(problem.selector.set_aside_))
        if usable.shape[1] > len(problem.features):
            features = fit_features(usable, known.labels)
            points = encode(features, train.features), encode(features, held.features)
            labels["RBF SVM, all features"] = _rbf(problem, *points)
    labels["majority class"] = np.full(len(held), known.counts.idxmax())
    return {name: accuracies(held.labels, guesses) for name, guesses in labels.items()}


def _rbf(problem: Problem, train_points: np.ndarray, held_points: np.ndarray) -> np.ndarray:
    train = problem.train
    svm = SVC(class_weight=problem.class_weight)
    folds = min(_FOLDS, train.counts.min())
    if folds > 1:
        svm = GridSearchCV(
            svm,
            {"C": _COSTS, "gamma": _WIDTHS / train_points.shape[1]},
            scoring=criterion(problem.imbalanced),
            cv=PredefinedSplit(train.deal(folds, stream(problem.settings.seed, "baseline"))),
        )
    return svm.fit(train_points, train.labels).predict(held_points)
