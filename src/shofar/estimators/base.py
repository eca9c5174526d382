"""What all the estimators share: their kernel, a fit that loses nothing, and measurement."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shofar.devices.executor import Limits
from shofar.estimators.training import sample_weights
from shofar.kernels.backend import Backend
from shofar.kernels.base import Seed
from shofar.kernels.cost import Cost, DryRun, Prices
from shofar.kernels.fidelity import FidelityKernel, check_kernel
from shofar.kernels.meter import Meter
from shofar.simulator.states import MemoryLimitError
from shofar.svm.voting import class_scores, vote

_BLOCK_ENTRIES = 2**22


class SimulatedTrainingWarning(UserWarning):
    """The kernel has a device, but the training matrix was not measured on it."""


class MeasuringEstimator(BaseEstimator):
    """An estimator whose results come from the simulator or, if its kernel has one, a device.

    A subclass says how to `_fit`, how to find its results exactly, and how to `_measure` them.
    """

    kernel: Any
    random_state: Seed
    training_source_: str

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on X of shape (rows, features) or, with "precomputed", (rows, rows).

        A fit that fails leaves the estimator as it was, and keeps any counts that it paid for.
        """
        self._check_parameters()
        before = dict(vars(self))
        try:
            points, y = validate_data(self, X, y, dtype=float, y_numeric=not is_classifier(self))
            if is_classifier(self):
                check_classification_targets(y)
            self._rng = np.random.default_rng(self.random_state)
            self.kernel_ = self._own_kernel(points, sample_weights(sample_weight, len(points)))
            with self._backend.transaction() if self._backend else nullcontext():
                self._fit(points, np.asarray(y), sample_weight)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def measure(self, X: ArrayLike, random_state: Seed = None) -> pd.DataFrame:
        """Spend fresh shots, and give a row for each point with its result and its `shots`.

        Simulated shots continue the estimator's random stream, unless `random_state` starts
        another. The table's `attrs` give the `source` of the shots, and the `reference`: what
        infinitely many of them would give, and what any guarantee speaks of.
        """
        points = self._check_points(X)
        rng = self._rng if random_state is None else np.random.default_rng(random_state)
        columns = self._columns(*self._measure(points, rng))
        table = pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)
        table.attrs = (
            {"source": "device", "reference": "the device's mean, not the ideal kernel"}
            if self._on_device
            else {"source": "simulated", "reference": "the simulated kernel"}
        )
        return table

    def prediction_cost(self, n_points: int) -> Cost:
        """The most that measuring so many points can take."""
        raise NotImplementedError

    def dry_run(self, X: ArrayLike) -> DryRun:
        """What `measure(X)` would cost, as expected and at worst. No job is sent."""
        points, size = self._check_points(X), None
        worst = self.prediction_cost(len(points))
        try:
            expected = self._expected_cost(points)
        except MemoryLimitError:
            expected = None
        if self._on_device and worst.shots:
            with self._sample_meter(points) as meter:
                size = meter.size()
        return DryRun(expected, worst, size, self._backend.prices if self._backend else Prices())

    def _fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> None:
        raise NotImplementedError

    def _exact_block(self, X: np.ndarray) -> np.ndarray:
        """g on the simulator, of shape (points, pairs of classes) for a classifier."""
        raise NotImplementedError

    def _measure(self, X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
        """Estimates of g, and the columns of `measure` that tell how they were found."""
        raise NotImplementedError

    def _columns(self, decisions: np.ndarray, others: dict) -> dict:
        """All the columns of `measure`."""
        raise NotImplementedError

    def _expected_cost(self, X: np.ndarray) -> Cost:
        return self.prediction_cost(len(X))

    def _sample_meter(self, X: np.ndarray) -> AbstractContextManager[Meter]:
        """A meter that holds every kind of circuit that a prediction runs."""
        return self.kernel_.meter(X[:1], X[:1])

    @property
    def _entries_a_point(self) -> int:
        """How many numbers the simulator holds for each point of a block."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        """Refuse bad settings before any shot is spent."""
        if self.kernel is not None:
            check_kernel(self.kernel)

    def _own_kernel(self, X: np.ndarray, weights: np.ndarray) -> Any:
        if self.kernel is None:
            return FidelityKernel("angle", scale=natural_scale(X, weights))
        return clone(self.kernel)

    @property
    def _backend(self) -> Backend | None:
        return getattr(self.kernel_, "backend", None)

    @property
    def _on_device(self) -> bool:
        return self._backend is not None

    @property
    def _limits(self) -> Limits:
        return self._backend.limits if self._backend else Limits()

    def _check_points(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def _decisions(self, X: Any) -> np.ndarray:
        points = self._check_points(X)
        if self._on_device:
            return self._measure(points, self._rng)[0]
        return self._exact_decisions(points)

    def _exact_decisions(self, X: np.ndarray) -> np.ndarray:
        return np.concatenate([self._exact_block(part) for part in self._blocks(X)])

    def _blocks(self, X: np.ndarray) -> list[np.ndarray]:
        """X in parts that fit in memory, however long it is."""
        size = max(1, _BLOCK_ENTRIES // max(self._entries_a_point, 256))
        return [X[first : first + size] for first in range(0, len(X), size)]


class Classifier(ClassifierMixin, MeasuringEstimator):
    """A decision g for each pair of classes, and their vote."""

    classes_: np.ndarray

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """g for each point, positive for `classes_[1]`; with more classes, a score for each.

        It is exact if the kernel has no device, and measured if it has one.
        """
        decisions = self._decisions(X)
        n_classes = len(self.classes_)
        return decisions[:, 0] if n_classes == 2 else class_scores(decisions, n_classes)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Labels: exact if the kernel has no device, and measured if it has one."""
        return self._labels(self._decisions(X))

    def _columns(self, decisions: np.ndarray, others: dict) -> dict:
        return {"label": self._labels(decisions), **others}

    def _labels(self, decisions: np.ndarray) -> np.ndarray:
        return self.classes_[vote(decisions, len(self.classes_))]


def natural_scale(X: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The scale at which the "angle" kernel is like the RBF kernel of scikit-learn's `SVC()`.

    It is lowered until no column's angles spread by over a radian, as they would wrap around.

    >>> round(natural_scale(np.random.default_rng(0).normal(size=(10_000, 16))), 2)
    0.5
    """
    variances = np.average((X - np.average(X, 0, weights)) ** 2, 0, weights)
    return float(1 / np.sqrt(max(variances.sum() / 4, variances.max()) or 1))
