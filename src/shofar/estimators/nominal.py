"""The ordinary support vector machine on a quantum kernel."""

from __future__ import annotations

import numpy as np
from sklearn.svm import SVC

from shofar.checks import check_count
from shofar.estimators.training import Training
from shofar.estimators.uniform import UniformShotClassifier, label_flips
from shofar.kernels.base import Seed
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel
from shofar.svm.folds import held_out_folds
from shofar.svm.model import KernelModel
from shofar.svm.program import NOMINAL_COSTS, nominal_program
from shofar.svm.solve import solve

# The floor is for new points, which can fall inside the margin that training points keep.
_SHOT_CHOICES = 2 ** np.arange(10, 17)
_TOLERATED_FLIPS = 0.01
_JUDGED_ROWS = 200


class NominalSVC(UniformShotClassifier):
    """The soft-margin SVM (program 8), trained as if predictions had no shot noise.

    Parameters
    ----------
    kernel : FidelityKernel or "precomputed", optional
        By default the "angle" embedding, at a scale chosen from the data.
    shots : int, optional
        N, the shots for each support vector in a measured prediction. By default, the least power
        of two from 2¹⁰ to 2¹⁶ at which at most 1% of the training labels are expected to flip.
    C : float or "auto", default="auto"
        The price of a margin violation. "auto" takes 1, 10 or 100 by three-fold cross-validation
        on the training matrix, and the highest if they tie.
    train_shots : int, optional
        T, the shots for each entry of the training matrix, which is exact by default. With
        "precomputed", it says how the matrix was measured.
    circuit : {"gates", "swap"}, optional
        Overrides the kernel's. With "precomputed" it may be a `NoiseModel`.
    class_weight : dict or "balanced", optional
        Multiplies C for each class.
    solver : {"auto", "cvxpy"}, default="auto"
    random_state : int or Generator, optional
        Seeds simulated shots.

    Attributes
    ----------
    beta_ : ndarray of shape (rows,), or (pairs of classes, rows) for more than two classes
    intercept_ : float, or ndarray of shape (pairs of classes,)
    support_ : the indices of the training rows that a prediction measures
    C_ : float
    shots_ : int
    training_matrix_, training_source_, training_cost_ : the matrix; "exact", "simulated",
        "device" or "precomputed"; and the shots, circuits and submissions behind it

    Examples
    --------
    >>> X, y = [[0.0], [0.4], [2.6], [3.0]], ["low", "low", "high", "high"]
    >>> model = NominalSVC(FidelityKernel("angle"), shots=100, random_state=0).fit(X, y)
    >>> model.measure([[0.2], [2.8]])
      label  shots
    0   low    200
    1  high    200
    """

    _needs_circuit = False

    def __init__(
        self,
        kernel: FidelityKernel | str | None = None,
        shots: int | None = None,
        *,
        C: float | str = "auto",
        train_shots: int | None = None,
        circuit: str | NoiseModel | None = None,
        class_weight: dict | str | None = None,
        solver: str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.shots = shots
        self.C = C
        self.train_shots = train_shots
        self.circuit = circuit
        self.class_weight = class_weight
        self.solver = solver
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.shots is not None:
            check_count("shots", self.shots)

    def _check_cost(self) -> None:
        if self.C != "auto":
            super()._check_cost()

    def _train(self, training: Training) -> list[KernelModel]:
        self.C_ = chosen_cost(training) if self.C == "auto" else float(self.C)
        models = nominal_models(training, self.C_, self.solver)
        self.shots_ = _reliable_shots(training, models) if self.shots is None else int(self.shots)
        return models


def chosen_cost(training: Training) -> float:
    """The C of the best held-out accuracy. libsvm's rough answers are enough to rank them."""
    right = dict.fromkeys(NOMINAL_COSTS[::-1], 0.0)
    for fitted, judged in held_out_folds(training.codes, training.weights):
        rows, held = np.flatnonzero(fitted), np.flatnonzero(judged)
        matrix, test = (training.matrix[np.ix_(some, rows)] for some in (rows, held))
        for C in right:
            model = SVC(kernel="precomputed", C=C).fit(matrix, training.codes[rows], fitted[rows])
            right[C] += judged[held] @ (model.predict(test) == training.codes[held])
    return max(right, key=lambda C: round(right[C] / training.weights.sum(), 9))


def nominal_models(training: Training, C: float, solver: str) -> list[KernelModel]:
    return [
        solve(nominal_program(C), pair.matrix, pair.labels, pair.weights, solver).model
        for pair in training.pairs
    ]


def _reliable_shots(training: Training, models: list[KernelModel]) -> int:
    rows = slice(None, None, 1 + len(training.codes) // _JUDGED_ROWS)
    beta, intercepts = training.coefficients(models)
    flips = label_flips(training.matrix[rows], beta, intercepts, training.noise, _SHOT_CHOICES)
    enough = np.average(flips, axis=1, weights=training.weights[rows]) <= _TOLERATED_FLIPS
    return int(_SHOT_CHOICES[enough].min(initial=_SHOT_CHOICES[-1]))
