"""From a split of the rows to a trained classifier that keeps within the budget."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from shofar.app.encoding import Category, Feature, encode, fit_features
from shofar.app.rows import LEAST_PER_CLASS, Rows
from shofar.app.settings import Settings
from shofar.estimators.frugal import FrugalSVC
from shofar.estimators.nominal import NominalSVC
from shofar.estimators.probe import ProbeClassifier, ProbeRegressor
from shofar.estimators.robust import RobustSVC, TooFewShotsWarning
from shofar.kernels.backend import Backend
from shofar.kernels.cost import BudgetError, affordable_rows, matrix_cost
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.probes import OverlapProbe, Probe
from shofar.selection.selector import IsingSelector
from shofar.streams import stream

TRAINING_SHARE = 0.6
_LEAST_ROWS = 16
# What probes train on, for each distinct row. Below the first, fewer rows do better.
_ROW_SHOTS, _MOST_ROW_SHOTS, _MOST_PROBES = 256, 4096, 12
# The same for each entry of a kernel matrix.
_ENTRY_SHOTS, _MOST_ENTRY_SHOTS = 100, 1000
# A budget's test wants so many rows, unless that leaves a row fewer shots than these.
_TEST_ROWS, _UNIFORM_TEST_ROWS, _TEST_ROW_SHOTS, _LEAST_TEST_ROWS = 200, 30, 256, 10
_MANY_LEVELS = 12


@dataclass(frozen=True)
class Choice:
    """A classifier and its kernel. `embedding` is None for a measured matrix."""

    classifier: str
    embedding: str | None
    qubits: int
    scale: float
    C: float

    def kernel(self, settings: Settings, device: Backend | None = None) -> FidelityKernel:
        circuit = "gates" if self.classifier == "probe" else settings.circuit or "gates"
        return FidelityKernel(self.embedding or "", self.scale, circuit, device=device)


@dataclass(frozen=True)
class Points:
    """What a classifier sees of a split. Any start of `train` is a fair sample of it.

    With `gram`, a point is its row of a measured matrix, with a column for each training row.
    """

    train: np.ndarray
    labels: np.ndarray
    held: np.ndarray
    truth: np.ndarray
    imbalanced: bool
    gram: bool = False

    @property
    def continuous(self) -> bool:
        return self.labels.dtype.kind == "f"

    @property
    def classes(self) -> int:
        return 1 if self.continuous else len(set(self.labels))


@dataclass(frozen=True)
class HeldOut:
    """`known` rows choose and encode the features, a sample of them trains, and `held` rows score.

    With `gram`, a measured matrix, each row's only feature is its number in that matrix.
    """

    known: Rows
    held: Rows
    settings: Settings
    imbalanced: bool
    gram: np.ndarray | None = None

    @cached_property
    def sample(self) -> np.ndarray:
        """Which known rows train."""
        order = self.known.order(stream(self.settings.seed, "train"), level=self.imbalanced)
        return order[: self.settings.max_rows]

    @cached_property
    def selector(self) -> IsingSelector:
        return self._select(list(self.known.features), self.settings.qubits)

    def features(self, qubits: int) -> list[Feature]:
        """The best so many features, or all that were chosen if there are fewer."""
        features = self._encoded[0]
        if qubits >= len(features):
            return features
        kept = self._select([feature.name for feature in features], qubits).get_support()
        return [feature for feature, keep in zip(features, kept, strict=True) if keep]

    def points(self, qubits: int) -> Points:
        if self.gram is None:
            features, (chosen, known) = self.features(qubits), self._encoded
            train = known[self.sample][:, [chosen.index(feature) for feature in features]]
            held = encode(features, self.held.features)
        else:
            rows = self.matrix_rows
            train = self.gram[np.ix_(rows, rows)]
            held = self.gram[np.ix_(self.held.features.iloc[:, 0].astype(int), rows)]
        labels = self.known.labels[self.sample]
        return Points(train, labels, held, self.held.labels, self.imbalanced, self.gram is not None)

    @property
    def matrix_rows(self) -> np.ndarray:
        return self.known.features.iloc[self.sample, 0].to_numpy(int)

    def encoded(self, names: list[str]) -> tuple[list[Feature], np.ndarray]:
        return fit_features(self.known, names, stream(self.settings.seed, "encoding"))

    @cached_property
    def _encoded(self) -> tuple[list[Feature], np.ndarray]:
        chosen = self.selector.summary().query("chosen").sort_index()
        features, points = self.encoded(list(chosen.index))
        # Training rows cannot vouch for many levels that tell nothing, and new rows bring others.
        useful: list[bool] = [
            not (isinstance(feature, Category) and len(feature.levels) > _MANY_LEVELS)
            or informative
            or feature.name in self.settings.include
            for feature, informative in zip(features, chosen["informative"], strict=True)
        ]
        kept = [index for index, keep in enumerate(useful) if keep] or [0]
        return [features[index] for index in kept], points[:, kept]

    def _select(self, names: list[str], most: int) -> IsingSelector:
        selector = IsingSelector(
            max_k=most,
            include=list(self.settings.include),
            target="continuous" if self.known.continuous else "classes",
            random_state=self.settings.seed,
        )
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return selector.fit(self.known.features[names], self.known.labels)


class Allowance(NamedTuple):
    """The `rows` to train on, the `shots` in all, and a matrix's for each `entry`. 0 is exact."""

    rows: int
    shots: int = 0
    entry: int = 0


def allowance(classifier: str, points: Points, settings: Settings, min_shots: int = 1) -> Allowance:
    """What training may take, on a device that wants `min_shots` or more for a circuit."""
    rows, given = len(points.labels), settings.train_shots
    least = min(rows, max(LEAST_PER_CLASS * points.classes, _LEAST_ROWS))
    if settings.budget is None:
        return Allowance(rows, entry=0 if classifier == "probe" else given or 0)
    share = int(TRAINING_SHARE * settings.budget)
    # A row that repeats an earlier one is measured with it.
    distinct = np.cumsum(~pd.DataFrame(points.train).duplicated().to_numpy())
    if classifier == "probe":
        each = max(_ROW_SHOTS, _MOST_PROBES * min_shots)
        needed, affordable = distinct[least - 1] * each, share // each
    else:
        each = max(given or _ENTRY_SHOTS, min_shots)
        needed = matrix_cost(distinct[least - 1], shots=each).shots
        affordable = affordable_rows(share, each)
    test = _LEAST_TEST_ROWS * max(_TEST_ROW_SHOTS, 2 * _MOST_PROBES * min_shots)
    enough = max(needed / TRAINING_SHARE, test / (1 - TRAINING_SHARE))
    if settings.budget < (enough := 100 * math.ceil(enough / 100)):
        advice = "raise --budget" + (" or lower --train-shots" if given else "")
        raise BudgetError(
            f"{settings.budget:,} shots are too few: to train the {classifier} classifier on "
            f"{least} rows and test it, the least useful budget is {enough:,}; {advice}"
        )
    rows = max(least, int(np.searchsorted(distinct, affordable, "right")))
    measured = int(distinct[rows - 1])
    if classifier == "probe":
        return Allowance(rows, min(share, measured * max(_MOST_ROW_SHOTS, each)))
    entries = matrix_cost(measured, shots=1).shots
    each = each if given else min(share // entries, max(_MOST_ENTRY_SHOTS, each))
    return Allowance(rows, entries * each, each)


def train(
    choice: Choice,
    points: Points,
    settings: Settings,
    min_shots: int = 1,
    kernel: FidelityKernel | None = None,
) -> Any:
    """The fitted estimator, whose predictions keep within `max_shots` and leave room for a test.

    It trains on the simulator, unless it is given a `kernel` with a device.
    """
    allowed = allowance(choice.classifier, points, settings, min_shots)
    X, y = points.train[: allowed.rows], points.labels[: allowed.rows]
    model = _estimator(choice, points, settings, allowed, kernel or choice.kernel(settings))
    # Advice on an estimator's own parameters is of no use here, and the scores show the rest.
    with warnings.catch_warnings(action="ignore", category=TooFewShotsWarning):
        model.fit(X, y)
        cap = settings.max_shots or math.inf
        if settings.budget is not None:
            wanted = min(len(points.held), _TEST_ROWS if adaptive(model) else _UNIFORM_TEST_ROWS)
            share = (settings.budget - allowed.shots) // wanted
            cap = min(cap, max(share, _TEST_ROW_SHOTS, least_cap(model, min_shots)))
        if model.prediction_cost(1).shots <= cap:
            return model
        if adaptive(model):
            return capped(model, int(cap))
        # A robust SVM that is trained for other shots may keep any of the rows.
        vectors = len(model.support_) if choice.classifier == "nominal" else allowed.rows
        return clone(model).set_params(shots=int(max(cap // vectors, min_shots))).fit(X, y)


def adaptive(model: Any) -> bool:
    """Whether the model measures each point until it is settled, up to `max_shots`."""
    return "max_shots" in model.get_params(deep=False)


def capped(model: Any, shots: int) -> Any:
    """The adaptive model on a lower cap. A regressor still stops once it is within tolerance."""
    if tolerance := getattr(model, "tolerance_", None):
        model.set_params(tolerance=tolerance)
    return model.set_params(max_shots=shots)


def probes_of(model: Any) -> list[Probe]:
    """What the model measures after a point's embedding."""
    if hasattr(model, "probes_"):
        return list(model.probes_)
    return list(map(OverlapProbe, model.support_vectors_))


def least_cap(model: Any, min_shots: int) -> int:
    """The fewest shots in which a device can run all of a point's circuits, and some controls."""
    return 2 * min_shots * len(probes_of(model))


def simulated_test(
    model: Any, points: Points, repeats: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Measure each held-out point so many times, beside its `truth` and `exact` prediction."""
    trial = model.measure(np.tile(points.held, (repeats, 1)), random_state=rng)
    exact = model.predict(points.held)
    return trial.assign(truth=np.tile(points.truth, repeats), exact=np.tile(exact, repeats))


def _estimator(
    choice: Choice, points: Points, settings: Settings, allowed: Allowance, kernel: Any
) -> Any:
    kernel = "precomputed" if points.gram else kernel
    options: dict[str, Any] = {"random_state": settings.seed}
    if not points.continuous:
        options["class_weight"] = "balanced" if points.imbalanced else None
    rounds: dict[str, Any] = {"rounds": settings.rounds} if settings.rounds else {}
    if choice.classifier == "probe":
        kind = ProbeRegressor if points.continuous else ProbeClassifier
        options |= rounds | {"train_budget": allowed.shots or "auto"}
        return kind(kernel, settings.delta, settings.max_shots or "auto", **options)
    options |= {"train_shots": allowed.entry or None}
    options |= {"circuit": settings.circuit if points.gram else None}
    if choice.classifier == "frugal":
        return FrugalSVC(kernel, settings.delta, **options, **rounds)
    if choice.classifier == "robust":
        return RobustSVC(kernel, delta=settings.delta, C=choice.C, **options)
    return NominalSVC(kernel, C=choice.C, **options)
