"""Repairs of an estimated training matrix: depolarizing mitigation, and fixes of its spectrum."""

import numpy as np


def signal_share(matrix: np.ndarray, qubits: int, method: str = "mean") -> float | np.ndarray:
    """The share q of the signal that survives depolarizing, read from a measured diagonal.

    With d = 2ⁿ, row i keeps sᵢ² = (Kᵢᵢ - 1/d)/(1 - 1/d). "single" (M-SINGLE) gives the first row's,
    "mean" (M-MEAN) their mean, and "split" (M-SPLIT) each row's own, at most 1.
    The matrix has the shape (rows, rows), and "split" gives (rows,).

    >>> float(signal_share(np.array([[0.75, 0.6], [0.6, 0.75]]), qubits=1))
    0.5
    """
    floor = 0.5**qubits
    shares = (np.diagonal(matrix) - floor) / (1 - floor)
    methods = {"single": shares[0], "mean": shares.mean(), "split": np.minimum(shares, 1)}
    if method not in methods:
        raise ValueError(f"method must be one of {list(methods)}, not {method!r}")
    if np.any(methods[method] <= 0):
        raise ValueError(
            f"the diagonal is down to {floor:g}, the value of pure noise on {qubits} qubits, "
            "so there is no signal to restore"
        )
    return methods[method]


def mitigate(
    matrix: np.ndarray,
    qubits: int,
    share: float | np.ndarray,
    column_share: float | np.ndarray | None = None,
) -> np.ndarray:
    """K′ = (K - (1 - q)/d)/q, which undoes depolarizing and amplifies shot noise by 1/q.

    The training matrix's `share` also corrects test rows. With a share for each row, an entry has
    q = sᵢsⱼ, and a rectangular matrix needs its `column_share` too. The matrix and
    the result have the shape (rows, columns).

    >>> mitigate(np.array([[0.75, 0.5]]), qubits=1, share=0.5)
    array([[1. , 0.5]])
    """
    column_share = share if column_share is None else column_share
    kept = np.sqrt(np.outer(share, column_share))
    return (matrix - (1 - kept) * 0.5**qubits) / kept


def shift_spectrum(matrix: np.ndarray) -> np.ndarray:
    """Raise the diagonal of a matrix (rows, rows) until no eigenvalue is negative (Eq. 118).

    >>> shift_spectrum(np.array([[1.0, 2.0], [2.0, 1.0]])).round(6)
    array([[2., 2.],
           [2., 2.]])
    """
    return matrix - min(np.linalg.eigvalsh(matrix)[0], 0) * np.eye(len(matrix))


def clip_spectrum(matrix: np.ndarray) -> np.ndarray:
    """The nearest positive semidefinite matrix (rows, rows): negative eigenvalues become zero.

    >>> clip_spectrum(np.array([[1.0, 2.0], [2.0, 1.0]])).round(6)
    array([[1.5, 1.5],
           [1.5, 1.5]])
    """
    values, vectors = np.linalg.eigh(matrix)
    root = vectors * np.sqrt(np.maximum(values, 0))
    return root @ root.T
