"""What a kernel classifier learns from: its rows, their matrix, and each pair of classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight

from shofar.kernels.noise import NoiseModel
from shofar.notes import note
from shofar.svm.model import KernelModel
from shofar.svm.voting import pair_rows, vote

_FAINT_MEAN, _FAINT_NEAREST = 0.025, 0.2
_LARGEST_OVERLAP = 3  # leaves room for mitigation and a spectral shift
# A measured matrix whose two halves differ by less is averaged, whatever its shot count.
_TOLERATED_ASYMMETRY = 0.25


@dataclass(frozen=True)
class Pair:
    """The training `rows` of two classes. The later class has the label +1."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    whole_matrix: np.ndarray

    @property
    def matrix(self) -> np.ndarray:
        if len(self.rows) == len(self.whole_matrix):
            return self.whole_matrix
        return self.whole_matrix[np.ix_(self.rows, self.rows)]


@dataclass(frozen=True)
class Training:
    """What a classifier learns from. `codes` numbers the classes from 0."""

    matrix: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    noise: NoiseModel

    @property
    def n_classes(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def pairs(self) -> list[Pair]:
        return [
            Pair(rows, labels, self.weights[rows], self.matrix)
            for rows, labels in pair_rows(self.codes, self.n_classes)
        ]

    def coefficients(self, models: list[KernelModel]) -> tuple[np.ndarray, np.ndarray]:
        """β of shape (pairs, training rows), and the intercepts, from one model for each pair."""
        beta = np.zeros((len(models), len(self.codes)))
        for row, pair, model in zip(beta, self.pairs, models, strict=True):
            row[pair.rows] = model.beta
        return beta, np.array([model.intercept for model in models])

    def accuracy(self, models: list[KernelModel]) -> float:
        """The weighted share of training rows that the models' vote gets right."""
        beta, intercepts = self.coefficients(models)
        winners = vote(self.matrix @ beta.T + intercepts, self.n_classes)
        return float(np.average(winners == self.codes, weights=self.weights))


class WeightedRows(NamedTuple):
    """`kept` indexes the user's rows. `place` gives each of those its index in `kept`, or -1."""

    classes: np.ndarray
    kept: np.ndarray
    place: np.ndarray
    codes: np.ndarray
    weights: np.ndarray


def weigh_rows(
    X: np.ndarray | None, y: np.ndarray, sample_weight: Any, class_weight: Any
) -> WeightedRows:
    """Drop rows of weight 0 and, given their features, merge repeated rows of one class.

    The robust programs depend on the number of rows and on how β is spread over them, so only
    merging makes a weight of 2 the same as a repeated row. It also saves their shots.
    """
    weights = sample_weights(sample_weight, len(y))
    present = np.flatnonzero(weights)
    classes, codes = np.unique(y[present], return_inverse=True)
    factors = compute_class_weight(
        class_weight, classes=classes, y=y[present], sample_weight=weights[present]
    )
    if len(classes) < 2:
        raise ValueError(
            f"a classifier needs two classes, but the rows of nonzero weight hold only one class: "
            f"{classes.tolist()[0]!r}"
        )
    if not (np.isfinite(factors) & (factors > 0)).all():
        raise ValueError(f"class_weight must be positive for every class, not {class_weight!r}")
    identity = present[:, None] if X is None else np.column_stack([X[present], codes])
    _, first, merged = np.unique(identity, axis=0, return_index=True, return_inverse=True)
    place = np.full(len(y), -1)
    place[present] = merged
    totals = np.bincount(merged, weights[present]) * factors[codes[first]]
    return WeightedRows(classes, present[first], place, codes[first], totals)


def sample_weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and the weights not all zero")
    return weights


class ConcentrationWarning(UserWarning):
    """The training points are all nearly orthogonal, so the kernel cannot generalise."""


def symmetric_training_matrix(
    matrix: np.ndarray, noise: NoiseModel, shots: int | None
) -> np.ndarray:
    """A user's matrix, with one filled triangle mirrored or two measured ones averaged."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"a precomputed training matrix must be square, not {matrix.shape[0]} × "
            f"{matrix.shape[1]}; to train on features, pass a FidelityKernel"
        )
    if np.array_equal(matrix, matrix.T):
        return matrix
    if not (np.tril(matrix, -1).any() and np.triu(matrix, 1).any()):
        return matrix + matrix.T - np.diag(matrix.diagonal())
    gap = np.abs(matrix - matrix.T).max()
    explained = 2 * noise.deviation(shots, 1e-3 / matrix.size) if shots else 0
    if gap > max(explained, _TOLERATED_ASYMMETRY * np.abs(matrix).max()):
        raise ValueError(
            f"the training matrix differs from its transpose by up to {gap:.2g}, more than shot "
            f"noise explains at train_shots={shots}; its rows and columns must be the same points "
            "in the same order"
        )
    return (matrix + matrix.T) / 2


def check_overlaps(matrix: np.ndarray, noise: NoiseModel) -> None:
    """The noise model is in units of overlap, so another unit would void its protection."""
    if (largest := np.abs(matrix).max()) > _LARGEST_OVERLAP / noise.slope:
        raise ValueError(
            f"the matrix has entries up to {largest:.3g}, but overlaps are at most 1; "
            "divide counts or percentages by their total"
        )


def check_test_matrix(shape: tuple[int, ...], training_rows: int, owner: str) -> None:
    if shape[0] == training_rows != shape[1]:
        raise ValueError(
            f"X has {shape[1]} features, but {owner} is expecting {training_rows} features as "
            f"input: the {shape[0]} × {shape[1]} matrix looks transposed. It needs a row for each "
            "new point and a column for each training row"
        )


def warn_if_concentrated(matrix: np.ndarray, noise: NoiseModel, shots: int | None) -> None:
    """Warn if the typical point has no neighbour whose overlap stands out from zero."""
    rows = np.arange(0, len(matrix), 1 + len(matrix) // 200)
    others = matrix[rows]
    others[np.arange(len(rows)), rows] = 0
    # Even orthogonal states give the SWAP circuit its full shot noise; GATES gives them none.
    blur = noise.deviation(shots, 1 / len(matrix)) if shots and noise.circuit == "swap" else 0
    mean, nearest = np.abs(others.mean()), np.median(others.max(axis=1))
    if mean < _FAINT_MEAN and nearest < _FAINT_NEAREST + blur:
        note(
            f"kernel concentration: the training matrix is nearly the identity (mean overlap "
            f"{mean:.2g}), so the classifier can only memorise. Standardise the features, lower "
            "the kernel's scale or use fewer qubits",
            ConcentrationWarning,
        )
