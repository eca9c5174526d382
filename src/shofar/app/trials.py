"""All that an analysis learns of its chosen kernel on the simulator, and its rivals' scores."""

import math
import warnings
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pennylane as qml
from sklearn.metrics import auc, roc_curve

from shofar.app.encoding import encode
from shofar.app.scoring import accuracies, rbf_guesses, summarise
from shofar.app.settings import Settings
from shofar.app.training import (
    TRAINING_SHARE,
    Choice,
    HeldOut,
    Points,
    adaptive,
    allowance,
    probes_of,
    simulated_test,
    train,
)
from shofar.app.workers import Workers
from shofar.kernels.assessment import Assessment, assess_kernel
from shofar.kernels.cost import BudgetError
from shofar.simulator.states import MemoryLimitError
from shofar.streams import stream

# Simulated tests repeat their rows up to so many predictions; fewer if there are many classes.
_PREDICTIONS, _MOST_REPEATS = 2000, 10
_CURVE_STEP, _CURVE_POINTS = 4, 6
_TRAINING_BUDGETS = (10**4, 10**5, 10**6)
_DRAWN_GATES, _DRAWN_WIDTH = 400, 120


class Tested(NamedTuple):
    """A classifier, its simulated test, and its `curve` of (shots, score)."""

    model: Any
    trial: pd.DataFrame
    curve: list[tuple[float, float]]


class Findings(NamedTuple):
    """`baselines` holds each classical model's guesses, and `learning` the learning curve."""

    tested: dict[str, Tested]
    baselines: dict[str, np.ndarray]
    learning: pd.DataFrame
    assessment: Assessment | None


@dataclass(frozen=True)
class Simulator:
    """Tests of a `choice`, whose scores are the `criterion` under the classes' `shares`."""

    choice: Choice
    points: Points
    settings: Settings
    min_shots: int
    criterion: str
    shares: pd.Series | None

    def run(self, split: HeldOut, classifiers: Sequence[str], workers: Workers) -> Findings:
        """A classifier other than the chosen one is left out if the budget cannot train it."""
        features = split.gram is None
        groups: list[dict[Any, Callable[[], Any]]] = [
            {name: partial(self._test, name) for name in classifiers},
            self._baselines(split) if features else {},
            {shots: partial(self._learn, shots) for shots in _TRAINING_BUDGETS if features},
            {"kernel": self._assess} if features and not self.points.continuous else {},
        ]
        tasks = [task for group in groups for task in group.values()]
        results = iter(workers.run("Training and testing", tasks))
        tested, baselines, learning, assessed = (
            {name: result for name in group if (result := next(results)) is not None}
            for group in groups
        )
        curve = pd.DataFrame(learning.values(), columns=["shots", "score"]).drop_duplicates("shots")
        curve = curve.assign(classifier=self.choice.classifier, saved=False)
        return Findings(tested, baselines, curve, assessed.get("kernel"))

    def _test(self, classifier: str) -> Tested | None:
        points, chosen = self.points, classifier == self.choice.classifier
        choice = replace(self.choice, classifier=classifier)
        try:
            with warnings.catch_warnings(action=None if chosen else "ignore", category=UserWarning):
                model = train(choice, points, self.settings, self.min_shots)
        except BudgetError:
            if chosen:
                raise
            return None
        rng = stream(self.settings.seed, "test", classifier)
        predictions = _PREDICTIONS // max(1, points.classes // 2)
        repeats = min(_MOST_REPEATS, max(1, predictions // len(points.held)))
        trial = simulated_test(model, points, repeats, rng)
        X, truth = np.tile(points.held, (repeats, 1)), np.tile(points.truth, repeats)
        curve = []
        for variant in _at_other_shots(model, trial["shots"].mean()):
            scores = summarise(variant.measure(X, rng).assign(truth=truth), self.shares)
            curve.append((scores["shots"], scores[self.criterion]))
        return Tested(model, trial, curve)

    def _baselines(self, split: HeldOut) -> dict[str, Callable[[], np.ndarray]]:
        points = self.points
        rows = allowance(self.choice.classifier, points, self.settings, self.min_shots).rows
        sample = split.sample[:rows]
        sets = {"same features": (points.train[:rows], points.held)}
        usable = split.selector.feature_names_in_.tolist()
        usable = [name for name in usable if name not in split.selector.set_aside_]
        if len(usable) > points.train.shape[1]:
            features, known = split.encoded(usable)
            sets["all features"] = known[sample], encode(features, split.held.features)
        labelled = replace(split.known[sample], features=pd.DataFrame(index=sample))
        return {
            f"RBF SVM, {name}": partial(
                rbf_guesses, labelled, *pair, self.criterion, stream(self.settings.seed, "baseline")
            )
            for name, pair in sets.items()
        }

    def _learn(self, shots: int) -> tuple[int, float] | None:
        """A point of the learning curve, if so many shots can train at all."""
        settings = replace(self.settings, budget=math.ceil(shots / TRAINING_SHARE), max_shots=None)
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                model = train(self.choice, self.points, settings, self.min_shots)
        except BudgetError:
            return None
        scores = accuracies(self.points.truth, model.predict(self.points.held), self.shares)
        return model.training_cost_.shots, scores[self.criterion]

    def _assess(self) -> Assessment | None:
        kernel, points, seed = self.choice.kernel(self.settings), self.points, self.settings.seed
        try:
            return assess_kernel(kernel, points.train, points.labels, random_state=seed)
        except MemoryLimitError:
            return None


def _at_other_shots(model: Any, usual: float) -> list[Any]:
    """Copies of a model that take from far fewer than its `usual` shots to a few times as many."""
    totals = usual * float(_CURVE_STEP) ** np.arange(2 - _CURVE_POINTS, 2)
    if adaptive(model):
        # In one round every row takes the cap, so the curve's shots are a value for --max-shots.
        caps = np.unique(np.ceil(totals).clip(1))
        return [copy(model).set_params(rounds=1, max_shots=int(cap)) for cap in caps]
    if not (vectors := len(model.support_)):
        return []
    return [model.with_shots(shots) for shots in np.unique(np.ceil(totals / vectors))]


def roc_curves(trial: pd.DataFrame, model: Any, points: Points) -> pd.DataFrame:
    """Each class against the rest, or the later of two: by measured scores, if there are any."""
    classes = model.classes_[1:] if points.classes == 2 else model.classes_
    columns = ["score"] if points.classes == 2 else [f"probability_{name}" for name in classes]
    if set(columns) <= set(trial):
        scores = trial[columns].to_numpy(float)
    else:
        scores = model.decision_function(points.held[: len(trial)]).reshape(len(trial), -1)
    curves = []
    for name, column in zip(classes, scores.T, strict=True):
        if 0 < (mine := trial["truth"] == name).sum() < len(trial):
            false, true, _ = roc_curve(mine, column)
            curve = {"class": name, "false": false, "true": true, "auc": auc(false, true)}
            curves.append(pd.DataFrame(curve))
    return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()


def drawing(model: Any, point: np.ndarray) -> str:
    """The model's first circuit, as a device gets it."""
    if not (probes := probes_of(model)):
        return ""
    own = getattr(model, "probe_circuit", None)
    tape = own(point[0]) if own else model.kernel_.tape(point[0], probes[0])
    if len(tape.operations) > _DRAWN_GATES:
        return f"{len(tape.operations):,} gates on {tape.num_wires} qubits: too many to draw"
    options = {"decimals": 2, "max_length": _DRAWN_WIDTH}
    return qml.drawer.tape_text(tape, sorted(tape.wires), **options)
