"""What the three classifiers share: validation, the training matrix, and the vote among classes."""

from __future__ import annotations

import warnings
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shofar.checks import check_count, check_positive
from shofar.estimators.training import (
    Training,
    check_overlaps,
    check_test_matrix,
    symmetric_training_matrix,
    warn_if_concentrated,
    weigh_rows,
)
from shofar.kernels.cost import Cost
from shofar.kernels.fidelity import FidelityKernel, Seed
from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel
from shofar.svm.voting import class_scores, vote

_BLOCK_ENTRIES = 2**22


class SimulatedTrainingWarning(UserWarning):
    """The kernel has a device, but the training matrix was not measured on it."""


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """A classifier g(x) = Σⱼ βⱼ K(x, xⱼ) + b for each pair of classes.

    A subclass says how to `_train` and how to `_measure`.
    """

    kernel: FidelityKernel | str | None
    C: Any
    train_shots: int | None
    circuit: str | NoiseModel | None
    class_weight: dict | str | None
    random_state: Seed
    beta_: np.ndarray
    intercept_: Any

    _needs_circuit = True

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on features or, with "precomputed", on their square kernel matrix.

        A fit that fails leaves the estimator as it was, and keeps any counts that it paid for.
        """
        self._check_parameters()
        before = dict(vars(self))
        try:
            self.kernel_ = self._own_kernel()
            with nullcontext() if self._precomputed else self.kernel_.transaction():
                self._fit(X, y, sample_weight)
        except BaseException:
            self.__dict__ = before
            raise
        return self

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

    def measure(self, X: ArrayLike, random_state: Seed = None) -> pd.DataFrame:
        """Spend fresh shots, and give each point's `label` and the `shots` that it took.

        Simulated shots continue the estimator's random stream, unless `random_state` starts
        another. The table's `attrs` give the `source` of the shots, and the `reference`: the
        kernel that infinitely many of them would give, and that any guarantee speaks of.
        """
        points = self._check_points(X)
        rng = self._rng if random_state is None else np.random.default_rng(random_state)
        decisions, columns = self._measure(points, rng)
        index = X.index if isinstance(X, pd.DataFrame) else None
        table = pd.DataFrame({"label": self._labels(decisions), **columns}, index=index)
        table.attrs = (
            {"source": "device", "reference": "the device's mean, not the ideal kernel"}
            if self._on_device
            else {"source": "simulated", "reference": "the simulated kernel"}
        )
        return table

    @property
    def training_matrix_(self) -> np.ndarray:
        """The matrix that was trained on, at no further shots. Unmeasured rows are NaN."""
        check_is_fitted(self)
        if not hasattr(self, "_training_place"):
            raise AttributeError("a restored classifier does not carry its training matrix")
        if self.training_source_ == "exact":
            return self.kernel_(self._training_record)
        padded = np.pad(self._training_record, (0, 1), constant_values=np.nan)
        return padded[np.ix_(self._training_place, self._training_place)]

    def _train(self, training: Training) -> list[KernelModel]:
        """One model for each of `training.pairs`."""
        raise NotImplementedError

    def _measure(self, X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
        """Estimated decisions of shape (points, pairs), and the other columns of `measure`."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        """Refuse bad settings before any shot is spent."""
        if not (self._precomputed or isinstance(self.kernel, FidelityKernel | None)):
            raise ValueError(
                f"kernel must be a FidelityKernel or 'precomputed', not {self.kernel!r}"
            )
        if self._precomputed and self._needs_circuit and self.circuit is None:
            raise ValueError(
                f"{type(self).__name__} needs circuit='gates' or 'swap' with a precomputed matrix, "
                "since SWAP estimates are twice as noisy"
            )
        self._check_cost()
        if self.train_shots is not None:
            check_count("train_shots", self.train_shots)

    def _check_cost(self) -> None:
        check_positive("C", self.C)

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    @property
    def _on_device(self) -> bool:
        return not self._precomputed and self.kernel_.device is not None

    def _own_kernel(self) -> Any:
        if self._precomputed:
            return self.kernel
        kernel = FidelityKernel("angle") if self.kernel is None else clone(self.kernel)
        return kernel if self.circuit is None else kernel.set_params(circuit=self.circuit)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self._rng = np.random.default_rng(self.random_state)
        self.noise_ = self._noise()
        rows = weigh_rows(None if self._precomputed else X, y, sample_weight, self.class_weight)
        if self._precomputed:
            X = symmetric_training_matrix(X, self.noise_, self.train_shots)
            if self.circuit is not None or self.train_shots is not None:
                check_overlaps(X, self.noise_)
        self.classes_ = rows.classes
        matrix = self._obtain_matrix(X, rows.kept)
        # An exact matrix is cheaper to compute again than to carry.
        self._training_record = X.copy() if self.training_source_ == "exact" else matrix
        self._training_place = rows.place
        warn_if_concentrated(matrix, self.noise_, self.train_shots)

        training = Training(matrix, rows.codes, rows.weights, self.noise_)
        kept_beta, intercepts = training.coefficients(self._train(training))
        beta = np.zeros((len(intercepts), len(X)))
        beta[:, rows.kept] = kept_beta
        self.support_ = np.flatnonzero(beta.any(axis=0))
        self.support_beta_ = beta[:, self.support_]
        self.support_vectors_ = np.empty((0, 0)) if self._precomputed else X[self.support_]
        self.beta_, self.intercept_ = (
            (beta[0], intercepts[0]) if len(beta) == 1 else (beta, intercepts)
        )

    def _noise(self) -> NoiseModel:
        if not self._precomputed:
            return self.kernel_.noise(self.n_features_in_)
        if isinstance(self.circuit, NoiseModel):
            return self.circuit
        return NoiseModel(self.circuit or "gates")

    def _obtain_matrix(self, X: np.ndarray, kept: np.ndarray) -> np.ndarray:
        self.training_cost_ = Cost()
        if self._precomputed:
            self.training_source_ = "precomputed"
            return X[np.ix_(kept, kept)]
        if self.train_shots is not None:
            self.training_source_ = "device" if self._on_device else "simulated"
            # Equal rows of different classes stay apart, but their circuits are the same.
            points, place = np.unique(X[kept], axis=0, return_inverse=True)
            matrix, self.training_cost_ = self.kernel_.estimate(
                points, None, self.train_shots, self._rng, training=True
            )
            return matrix[np.ix_(place, place)]
        self.training_source_ = "exact"
        if self._on_device:
            warnings.warn(
                "train_shots is None, so the training matrix is computed on the simulator and "
                "only predictions use the device; set train_shots to measure it",
                SimulatedTrainingWarning,
                stacklevel=4,
            )
        return self.kernel_(X[kept])

    def _check_points(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if self._precomputed:
            shape = check_array(X, input_name="X").shape
            check_test_matrix(shape, self.n_features_in_, type(self).__name__)
        return validate_data(self, X, dtype=float, reset=False)

    def _decisions(self, X: Any) -> np.ndarray:
        points = self._check_points(X)
        if self._on_device:
            return self._measure(points, self._rng)[0]
        return np.concatenate([self._decide(self._overlaps(part)) for part in self._blocks(points)])

    def _blocks(self, X: np.ndarray) -> list[np.ndarray]:
        """X in parts whose overlaps fit in memory, however long it is."""
        size = _BLOCK_ENTRIES // max(len(self.support_), 256)
        return [X[first : first + size] for first in range(0, len(X), size)]

    def _overlaps(self, X: np.ndarray) -> np.ndarray:
        """The exact kernel between X and the support vectors."""
        if self._precomputed or not self.support_.size:
            return X[:, self.support_]
        return self.kernel_(X, self.support_vectors_)

    def _decide(self, overlaps: np.ndarray) -> np.ndarray:
        return overlaps @ self.support_beta_.T + self.intercept_

    def _labels(self, decisions: np.ndarray) -> np.ndarray:
        return self.classes_[vote(decisions, len(self.classes_))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed
        return tags
