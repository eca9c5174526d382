"""Two-class versions of the UCI datasets that scikit-learn bundles."""

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_wine


def load_real(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Unscaled points and ±1 labels.

    "breast_cancer" is benign against malignant, "wine" the first cultivar against the rest,
    and "digits" 8 against 3.
    """
    if name == "breast_cancer":
        points, classes = load_breast_cancer(return_X_y=True)
        return points, np.where(classes == 1, 1, -1)
    if name == "wine":
        points, classes = load_wine(return_X_y=True)
        return points, np.where(classes == 0, 1, -1)
    if name == "digits":
        points, classes = load_digits(return_X_y=True)
        pair = np.isin(classes, (3, 8))
        return points[pair], np.where(classes[pair] == 8, 1, -1)
    raise ValueError(f"name must be 'breast_cancer', 'wine' or 'digits', not {name!r}")
