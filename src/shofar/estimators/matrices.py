"""Checks of the kernel matrices that classifiers are given."""

import warnings

import numpy as np

from shofar.kernels.noise import NoiseModel

_FAINT_MEAN, _FAINT_NEAREST = 0.025, 0.2
_LARGEST_OVERLAP = 3  # leaves room for mitigation and a spectral shift
# A measured matrix whose two halves differ by less is averaged, whatever its shot count.
_TOLERATED_ASYMMETRY = 0.25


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
        warnings.warn(
            f"kernel concentration: the training matrix is nearly the identity (mean overlap "
            f"{mean:.2g}), so the classifier can only memorise. Standardise the features, lower "
            "the kernel's scale or use fewer qubits",
            ConcentrationWarning,
            stacklevel=4,
        )
