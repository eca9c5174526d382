"""What the support-vector classifiers share: the training matrix, and a model for each pair."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from shofar.checks import check_count, check_positive
from shofar.estimators.base import Classifier, SimulatedTrainingWarning
from shofar.estimators.training import (
    Training,
    check_overlaps,
    check_test_matrix,
    symmetric_training_matrix,
    warn_if_concentrated,
    weigh_rows,
)
from shofar.kernels.cost import Cost
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel
from shofar.notes import note
from shofar.svm.model import KernelModel


class KernelClassifier(Classifier):
    """A classifier g(x) = Σⱼ βⱼ K(x, xⱼ) + b for each pair of classes.

    A subclass says how to `_train` and how to `_measure`.
    """

    kernel: FidelityKernel | str | None
    C: Any
    train_shots: int | None
    circuit: str | NoiseModel | None
    class_weight: dict | str | None
    beta_: np.ndarray
    intercept_: Any

    _needs_circuit = True

    @property
    def training_matrix_(self) -> np.ndarray:
        """The matrix that was trained on, at no further shots. Unmeasured rows are NaN."""
        check_is_fitted(self)
        if not hasattr(self, "_training_place"):
            raise AttributeError("a restored classifier does not carry its training matrix")
        if self.training_source_ == "exact":
            return self.kernel_.exact(self._training_record)
        padded = np.pad(self._training_record, (0, 1), constant_values=np.nan)
        return padded[np.ix_(self._training_place, self._training_place)]

    def _train(self, training: Training) -> list[KernelModel]:
        """One model for each of `training.pairs`."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        if not self._precomputed:
            super()._check_parameters()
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

    def _own_kernel(self, X: np.ndarray, weights: Any) -> Any:
        if self._precomputed:
            return self.kernel
        kernel = super()._own_kernel(X, weights)
        return kernel if self.circuit is None else kernel.set_params(circuit=self.circuit)

    def _fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> None:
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
            note(
                "train_shots is None, so the training matrix is computed on the simulator and "
                "only predictions use the device; set train_shots to measure it",
                SimulatedTrainingWarning,
            )
        return self.kernel_.exact(X[kept])

    def _check_points(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if self._precomputed:
            shape = check_array(X, input_name="X").shape
            check_test_matrix(shape, self.n_features_in_, type(self).__name__)
        return super()._check_points(X)

    @property
    def _entries_a_point(self) -> int:
        return len(self.support_)

    def _exact_block(self, X: np.ndarray) -> np.ndarray:
        return self._decide(self._overlaps(X))

    def _overlaps(self, X: np.ndarray) -> np.ndarray:
        """The exact kernel between X and the support vectors."""
        if self._precomputed or not self.support_.size:
            return X[:, self.support_]
        return self.kernel_.exact(X, self.support_vectors_)

    def _decide(self, overlaps: np.ndarray) -> np.ndarray:
        return overlaps @ self.support_beta_.T + self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed
        return tags
