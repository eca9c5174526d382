"""From labelled points to a scaled training and test set."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler


@dataclass(frozen=True)
class Split:
    """Points ready to embed, one column for each qubit, with labels of ±1."""

    train_x: np.ndarray
    train_y: np.ndarray
    test_x: np.ndarray
    test_y: np.ndarray


def split_points(
    points: np.ndarray,
    labels: np.ndarray,
    seed: int,
    *,
    train: int,
    test: int,
    standardise: str = "none",
    components: int | None = None,
    scale: float = 1.0,
    repeat: int = 1,
) -> Split:
    """Make a stratified split, then standardise, project, scale and repeat the columns.

    `standardise` is "none", "train", or "all" where scaling is part of a synthetic dataset's
    definition. `components` keeps that many whitened principal components of the training rows.
    `points` has shape (rows, columns), and `labels` (rows,).

    >>> points, labels = np.arange(20.0).reshape(10, 2), np.resize([1, -1], 10)
    >>> split_points(points, labels, 0, train=6, test=4, repeat=2).test_x.shape
    (4, 4)
    """
    if train + test > len(points):
        raise ValueError(f"train + test is {train + test}, but there are {len(points)} rows")
    train_rows, test_rows = train_test_split(
        np.arange(len(points)), train_size=train, test_size=test, stratify=labels, random_state=seed
    )
    if standardise != "none":
        reference = points if standardise == "all" else points[train_rows]
        points = StandardScaler().fit(reference).transform(points)
    if components is not None:
        projection = PCA(components, whiten=True, svd_solver="full")
        points = projection.fit(points[train_rows]).transform(points)
    points = np.tile(scale * points, repeat)
    return Split(points[train_rows], labels[train_rows], points[test_rows], labels[test_rows])
