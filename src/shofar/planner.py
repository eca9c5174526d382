"""How many shots the paper's classifiers need, and at what margin, from training data alone."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_X_y

from shofar.estimators.matrices import symmetric_training_matrix
from shofar.frugal.holdout import Forecast, cross_validations
from shofar.kernels.checks import check_count
from shofar.kernels.fidelity import FidelityKernel, Seed
from shofar.kernels.noise import NoiseModel
from shofar.svm.variants import NOMINAL, PROGRAMS

MAX_ROWS = 5000
_COUNTS = ["shots", "support_vectors", "total_shots"]
_COLUMNS = ["classifier", "margin", *_COUNTS, "reliability", "floor", "accuracy"]


def plan_shots(
    X: ArrayLike,
    y: ArrayLike,
    kernel: FidelityKernel | str,
    *,
    reliability: float | None = None,
    budget: int | None = None,
    train_shots: int | None = None,
    circuit: str | NoiseModel | None = None,
    C: float = 100.0,
    delta: float = 0.01,
    folds: int = 5,
    confidence: float = 0.95,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Choose N and γ for `NominalSVC` and each `RobustSVC` by cross-validation, on the simulator.

    Parameters
    ----------
    X, y : training points of two classes or, with "precomputed", their kernel matrix.
    kernel : FidelityKernel or "precomputed"
        Its device, if any, is not used.
    reliability : float, optional
        The target share of measured labels that equal the classifier's infinite-shot ones.
        N is the least power of two that reaches it and keeps the nominal SVM's accuracy.
    budget : int, optional
        In place of a target: the total shots for one prediction.
    train_shots : int, optional
        T. It adds programs 57 and 68, which for a precomputed matrix replace 47 and 62.
    circuit, C, delta : as in `RobustSVC`.
    folds : int, default=5
    confidence : float, default=0.95
        How sure the plan is to reach the target, given that the rows are only a sample.

    Returns
    -------
    DataFrame
        A row for each program, with its `classifier`, `shots` (N), `margin` (γ),
        `support_vectors`, `total_shots`, expected `reliability`, a lower bound on that, the
        `floor`, and expected `accuracy`. A program that cannot meet the request has NaN there.

    Examples
    --------
    >>> X, y = np.r_[0:1:20j, 2:3:20j][:, None], [0] * 20 + [1] * 20
    >>> plan = plan_shots(X, y, FidelityKernel("angle"), reliability=0.99, random_state=0)
    >>> plan.index.tolist(), bool((plan["floor"] >= 0.99).all())
    (['8', '47', '62'], True)
    """
    _check_request(reliability, budget, confidence)
    points, classes = check_X_y(X, y, dtype=float)
    labels = _signs(classes, check_count("folds", folds, least=2))
    shots = None if train_shots is None else check_count("train_shots", train_shots)
    rng = np.random.default_rng(random_state)
    noise, matrix, estimate = _matrices(points, kernel, circuit, shots, rng)
    estimates = {} if shots is None else dict.fromkeys(("l2", "l1"), (estimate, shots))
    settings: dict[str, Any] = {"C": C, "delta": delta, "folds": folds, "confidence": confidence}
    trials = cross_validations(matrix, labels, noise, estimates, rng=rng, **settings)
    [nominal] = trials[NOMINAL].forecasts([1])
    rows = {}
    for name, trial in trials.items():
        variant = PROGRAMS.get(name)
        if variant and not variant.estimated and estimate is matrix:
            continue
        if reliability is not None:
            [forecast] = trial.for_targets([reliability], nominal.exact_accuracy)
        elif budget is not None:
            forecast = trial.for_budget(int(budget))
        rows[name] = {"classifier": _call(name, shots), **_describe(forecast, reliability)}
    plan = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=_COLUMNS)
    return plan.astype(dict.fromkeys(_COUNTS, "Int64")).rename_axis("program")


def _check_request(reliability: float | None, budget: int | None, confidence: float) -> None:
    if (reliability is None) == (budget is None):
        raise ValueError("give either a reliability target or a budget of shots for a prediction")
    if budget is not None:
        check_count("budget", budget)
    for name, value in {"reliability": reliability, "confidence": confidence}.items():
        if value is not None and not 0.5 <= value < 1:
            raise ValueError(f"{name} must be at least 0.5 and below 1, not {value!r}")


def _signs(y: np.ndarray, folds: int) -> np.ndarray:
    classes, counts = np.unique(y, return_counts=True)
    if len(y) > MAX_ROWS:
        raise ValueError(f"the planner takes at most {MAX_ROWS:,} rows, not {len(y):,}")
    if len(classes) != 2:
        raise ValueError(f"the planner needs two classes, not {len(classes)}; plan each pair")
    if counts.min() < folds:
        raise ValueError(
            f"{folds} folds need {folds} rows of each class, but "
            f"{classes.tolist()[counts.argmin()]!r} has {counts.min()}"
        )
    return np.where(y == classes[1], 1, -1)


def _matrices(
    X: np.ndarray, kernel: Any, circuit: Any, train_shots: int | None, rng: np.random.Generator
) -> tuple[NoiseModel, np.ndarray, np.ndarray | None]:
    """The noise, the best known matrix and, given `train_shots`, the estimated one."""
    if isinstance(kernel, FidelityKernel):
        kernel = clone(kernel).set_params(device=None, circuit=circuit or kernel.circuit)
        estimate = kernel(X, shots=train_shots, random_state=rng) if train_shots else None
        return kernel.noise(X.shape[1]), kernel(X), estimate
    if kernel != "precomputed":
        raise ValueError(f"kernel must be a FidelityKernel or 'precomputed', not {kernel!r}")
    if circuit is None:
        raise ValueError("a precomputed matrix needs circuit='gates' or 'swap'")
    noise = circuit if isinstance(circuit, NoiseModel) else NoiseModel(circuit)
    matrix = symmetric_training_matrix(X, noise, train_shots)
    return noise, matrix, matrix if train_shots else None


def _call(program: str, train_shots: int | None) -> str:
    if program == NOMINAL:
        return "NominalSVC()"
    norm, estimated, _ = PROGRAMS[program]
    return f"RobustSVC(norm={norm!r}{f', train_shots={train_shots}' if estimated else ''})"


def _describe(forecast: Forecast | None, target: float | None) -> dict[str, float]:
    if forecast is None:
        return {}
    return {
        "shots": forecast.shots,
        "margin": forecast.margin(target or forecast.reliability),
        "support_vectors": len(forecast.model.support),
        "total_shots": forecast.total_shots,
        "reliability": forecast.reliability,
        "floor": forecast.floor,
        "accuracy": forecast.accuracy,
    }
