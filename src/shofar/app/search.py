"""Every choice of an analysis, by cross-validation on the training rows and the simulator.

A quick screen scores an ordinary SVM on every kernel. The classifiers themselves, which are slower
to train, then race on the few kernels that did best.
"""

import warnings
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.svm import SVC, SVR

from shofar.app.scoring import accuracies, criterion, summarise, value
from shofar.app.settings import CLASSIFIERS, Settings
from shofar.app.training import Choice, HeldOut, Points, allowance, simulated_test, train
from shofar.app.workers import Workers
from shofar.kernels.embeddings import is_import
from shofar.kernels.fidelity import FidelityKernel
from shofar.simulator.states import MemoryLimitError
from shofar.streams import stream

_FOLDS = 4
_FOLD_ROWS, _VALIDATION_ROWS = 600, 600
_EMBEDDINGS = ("angle", "iqp")
_WIDEST_ENTANGLED = 12
# Entangling gates bring errors that the simulator does not show.
_PRICE_OF_ENTANGLING = 0.005
# Distances grow with the root of the number of features, so each scale is divided by it.
_SCALES = (0.7, 1.0, 1.4, 2.0, 2.8)
_COSTS = (0.5, 4.0, 32.0)
# Probes take far fewer shots at scales above an SVM's best: these, for each of the best kernels.
_STRETCHES = ((1, 1.4, 2), (1, 1.4))
# Time grows with the pairs of classes. Past so many, there is no race and no slow rival.
_FEW_CLASSES = 8
# The other classifiers take a hundred times the probes' shots, and must be this far ahead to win.
_LEAD = 0.03


def search(whole: HeldOut, min_shots: int, workers: Workers) -> dict[str, Any]:
    """The `choice`, and the `screen` and the `race` that led to it, as plain data."""
    settings, name = whole.settings, criterion(whole.known)
    folds = make_folds(whole)
    sizes = _sizes(whole)
    points = {qubits: [fold.points(qubits) for fold in folds] for qubits in sizes}
    first = settings.classifier or ("nominal" if whole.gram is not None else "probe")
    # The kernel must not depend on these, or a change in one would pay for new circuits.
    neutral = replace(settings, delta=Settings.delta, max_shots=None, rounds=None)

    embeddings = (settings.embedding,) if settings.embedding else _EMBEDDINGS
    tasks = [
        partial(_screen, embedding, qubits, points[qubits], first, neutral, min_shots, name)
        for embedding in (embeddings if whole.gram is None else [None])
        for qubits in sizes
        if embedding == embeddings[0] or qubits <= _WIDEST_ENTANGLED
    ]
    screen = pd.DataFrame(chain.from_iterable(workers.run("Screening kernels", tasks)))
    if screen.empty:
        raise MemoryLimitError("the embedding is too wide to tune on the simulator; lower --qubits")
    ranked = screen.loc[_value(screen, settings).sort_values(ascending=False, kind="stable").index]
    choices = _finalists(ranked, first, embeddings[0])

    def run(choices: list[Choice], settings: Settings) -> pd.DataFrame:
        tasks = [
            partial(_validate, choice, part, settings, min_shots, fold)
            for choice in choices
            for fold, part in enumerate(points[choice.qubits])
        ]
        trials = iter(workers.run("Comparing classifiers", tasks))
        scores = [summarise(pd.concat([next(trials) for _ in folds])) for _ in choices]
        return pd.DataFrame(
            asdict(choice) | {"score": found[name], "shots": found["shots"]}
            for choice, found in zip(choices, scores, strict=True)
        )

    many = whole.known.strata.max() >= _FEW_CLASSES
    if many or (first != "probe" and settings.classifier):
        return {"choice": asdict(choices[0]), "screen": screen.to_dict("records"), "race": []}
    race = run(choices, neutral if first == "probe" else settings)
    rivals_may_win = first != "probe" or ranked["score"].iloc[0] > race["score"].max() + _LEAD
    if rivals_may_win and len(names := candidates(whole)) > 1 and settings.budget is None:
        rivals = [replace(choices[0], classifier=other) for other in names if other != first]
        race = pd.concat([race, run(rivals, settings)], ignore_index=True)
    best = race.loc[[_value(race, settings).idxmax()]].drop(columns=["score", "shots"])
    return {
        "choice": best.to_dict("records")[0],
        "screen": screen.to_dict("records"),
        "race": race.to_dict("records"),
    }


def candidates(split: HeldOut) -> tuple[str, ...]:
    """The classifiers that the analysis trains."""
    if split.settings.classifier or split.known.continuous:
        return (split.settings.classifier or "probe",)
    if split.gram is not None:
        return CLASSIFIERS[1:]
    return ("probe", "nominal") if len(split.known.counts) > _FEW_CLASSES else CLASSIFIERS


def make_folds(whole: HeldOut) -> list[HeldOut]:
    """Folds that each select, impute, encode and scale for themselves. A long table needs few."""
    rows, rng = whole.known, stream(whole.settings.seed, "folds")
    settings = replace(whole.settings, max_rows=min(whole.settings.max_rows, _FOLD_ROWS))
    fold = rows.deal(_FOLDS, rng)
    folds: list[HeldOut] = []
    for index in np.unique(fold):
        known, held = rows[fold != index], rows[fold == index]
        if len(known.counts) < 2:
            continue
        held = held[held.order(rng, level=whole.imbalanced)[:_VALIDATION_ROWS]]
        folds.append(replace(whole, known=known, held=held, settings=settings))
        seen = rows.strata[fold <= index]
        # A rare class is worth every fold until it has been seen often enough.
        rarest = np.bincount(seen, minlength=rows.strata.max() + 1).min()
        if len(seen) >= _VALIDATION_ROWS and (not whole.imbalanced or rarest >= 100):
            break
    return folds


def _finalists(ranked: pd.DataFrame, classifier: str, plainest: str) -> list[Choice]:
    """The best kernels of the screen, of which one has the `plainest` embedding."""
    kernels = ranked.drop_duplicates(["embedding", "qubits"])[["embedding", "qubits", "scale", "C"]]
    best, *others = (Choice(classifier, *row) for row in kernels.itertuples(index=False))
    if classifier != "probe":
        return [best]
    others = [other for other in others if plainest in (best.embedding, other.embedding)]
    return [
        replace(choice, scale=round(choice.scale * stretch, 3))
        for choice, stretches in zip([best, *others], _STRETCHES, strict=False)
        for stretch in stretches
    ]


def _sizes(whole: HeldOut) -> list[int]:
    """The numbers of qubits to try."""
    if whole.gram is not None:
        return [0]
    most = len(whole.features(whole.settings.qubits))
    if is_import(whole.settings.embedding or ""):  # which may need all its features
        return [most]
    least = max(1, len(whole.settings.include))
    return sorted({max(least, round(most * quarters / 4)) for quarters in (4, 3, 2, 1)})[::-1]


def _value(table: pd.DataFrame, settings: Settings) -> pd.Series:
    # A constant classifier takes no shots, and would otherwise be worth any loss of accuracy.
    shots = table["shots"].where(table["shots"] > 0)
    entangled = table["embedding"] != (settings.embedding or _EMBEDDINGS[0])
    return (
        value(table["score"], shots.fillna(shots.min()).fillna(1))
        - _PRICE_OF_ENTANGLING * entangled
    )


def _screen(
    embedding: str | None,
    qubits: int,
    folds: list[Points],
    classifier: str,
    settings: Settings,
    min_shots: int,
    name: str,
) -> list[dict[str, Any]]:
    """An SVM's score for each scale and C, and a number that its shots grow with."""
    truth = np.concatenate([fold.truth for fold in folds])
    rows = [allowance(classifier, fold, settings, min_shots).rows for fold in folds]
    records = []
    for scale in [1.0] if embedding is None else np.round(_SCALES / np.sqrt(qubits), 3).tolist():
        try:
            parts = [_overlaps(embedding, scale, *pair) for pair in zip(folds, rows, strict=True)]
        except MemoryLimitError:
            return []
        for C in _COSTS:
            guesses, shots = zip(*(_trial(part, C) for part in parts), strict=True)
            score = accuracies(truth, np.concatenate(guesses))[name]
            kernel = {"embedding": embedding, "qubits": qubits, "scale": scale, "C": C}
            records.append(kernel | {"score": float(score), "shots": float(np.median(shots))})
    return records


def _overlaps(embedding: str | None, scale: float, fold: Points, rows: int) -> Points:
    if embedding is None:
        return fold
    points = fold.train[:rows]
    matrix = FidelityKernel(embedding, scale).exact(np.concatenate([points, fold.held]), points)
    return replace(fold, train=matrix[:rows], labels=fold.labels[:rows], held=matrix[rows:])


def _trial(fold: Points, C: float) -> tuple[np.ndarray, float]:
    """The held-out predictions, and (‖β‖₁/|g|)²."""
    # libsvm solves the nominal program too, and a screen needs no certificate of optimality.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if fold.continuous:
            mean, spread = fold.labels.mean(), fold.labels.std() or 1.0
            svm = SVR(C=C, kernel="precomputed").fit(fold.train, (fold.labels - mean) / spread)
            guesses, typical = mean + spread * svm.predict(fold.held), 1.0
        else:
            classes, codes = np.unique(fold.labels, return_inverse=True)
            weights = "balanced" if fold.imbalanced else None
            svm = SVC(C=C, kernel="precomputed", class_weight=weights)
            svm.set_params(decision_function_shape="ovo").fit(fold.train, codes)
            decisions = svm.decision_function(fold.held)
            winners = decisions > 0 if len(classes) == 2 else svm.predict(fold.held)
            guesses, typical = classes[winners.astype(int)], np.median(np.abs(decisions))
    return guesses, (np.abs(svm.dual_coef_).sum() / max(typical, 1e-9)) ** 2


def _validate(
    choice: Choice, points: Points, settings: Settings, min_shots: int, fold: int
) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model = train(choice, points, settings, min_shots)
        return simulated_test(model, points, 1, stream(settings.seed, "validation", fold))
