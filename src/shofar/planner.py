"""How many shots the paper's classifiers need, and at what margin, from training data alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtr
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import check_X_y

from shofar.checks import check_count
from shofar.estimators.training import symmetric_training_matrix
from shofar.kernels.base import Seed
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel
from shofar.svm.program import Program, nominal_program, robust_program
from shofar.svm.solve import solve_sweep
from shofar.svm.variants import NOMINAL, PROGRAMS

MAX_ROWS = 5000
_COUNTS = ["shots", "support_vectors", "total_shots"]
_COLUMNS = ["classifier", "margin", *_COUNTS, "reliability", "floor", "accuracy"]
# Powers of two in stages: a stage shares its solver's work, and later ones are seldom reached.
_STAGES = (range(8), range(8, 11), range(11, 14), range(14, 18), range(18, 24), range(24, 35))
_ACCURACY_SLACK = 0.01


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
        return kernel.noise(X.shape[1]), kernel.exact(X), estimate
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


@dataclass(frozen=True)
class Forecast:
    """One classifier at one N.

    Attributes
    ----------
    model : trained on all rows.
    margins : each row's y·g while it was held out.
    reliability : the expected share of measured labels that equal the infinite-shot ones.
    floor : a lower confidence bound on that.
    accuracy : the expected share of measured labels that are right.
    """

    shots: int
    model: KernelModel
    margins: np.ndarray
    reliability: float
    floor: float
    accuracy: float

    @property
    def total_shots(self) -> int:
        return self.shots * len(self.model.support)

    @property
    def exact_accuracy(self) -> float:
        return float(np.mean(self.margins > 0))

    def margin(self, reliability: float) -> float:
        """The largest γ whose held-out margin error is within 1 - `reliability` of the error."""
        right = np.sort(self.margins[self.margins > 0])
        allowed = int((1 - reliability) * len(self.margins) + 1e-9)
        return float(right[min(allowed, len(right) - 1)]) if right.size else 0.0


@dataclass(frozen=True)
class CrossValidation:
    """Trains `program(rows, shots)` on `training_kernel`, and predicts from shots on `kernel`."""

    program: Callable[..., Program]
    kernel: np.ndarray
    training_kernel: np.ndarray
    labels: np.ndarray
    noise: NoiseModel
    splits: list[tuple[np.ndarray, np.ndarray]]
    confidence: float

    def for_targets(self, targets: Sequence[float], accuracy: float) -> list[Forecast | None]:
        """For each reliability target, the least power of two whose floor reaches it.

        Too few shots make a robust classifier constant, and so perfectly reliable. So N must also
        keep the given exact `accuracy` or, if none does, the best that the program reaches.
        """
        curve: list[Forecast] = []
        for forecast in self._sweep():
            curve.append(forecast)
            accurate = _from_first_accurate(curve, accuracy)
            if any(entry.floor >= max(targets) for entry in accurate):
                break
        accurate = accurate or _from_first_accurate(curve, max(f.exact_accuracy for f in curve))
        return [next((f for f in accurate if f.floor >= target), None) for target in targets]

    def for_budget(self, budget: int) -> Forecast | None:
        """The largest N found whose classifier is not constant and takes at most `budget` shots."""
        best = None
        for forecast in self._sweep():
            if forecast.shots > budget:
                break
            if 0 < forecast.total_shots <= budget:
                best = forecast
        if best is None:
            return None
        [filled] = self.forecasts([budget // len(best.model.support)])
        return filled if 0 < filled.total_shots <= budget else best

    def forecasts(self, counts: Sequence[int]) -> list[Forecast]:
        everyone = np.arange(len(self.labels))
        margins, scores = np.empty((2, len(counts), len(everyone)))
        for kept, held in self.splits:
            _, margins[:, held], scores[:, held] = self._try(counts, kept, held)
        # A fold's model has not had to fit the hardest rows, so the final one is judged as well.
        models, _, final_scores = self._try(counts, everyone, everyone)
        return [
            Forecast(
                shots,
                model,
                margin,
                reliability=float(ndtr(np.abs(score)).mean()),
                floor=min(reliability_floor(z, self.confidence) for z in (score, final_score)),
                accuracy=float(ndtr(score).mean()),
            )
            for shots, model, margin, score, final_score in zip(
                counts, models, margins, scores, final_scores, strict=True
            )
        ]

    def _sweep(self) -> Iterator[Forecast]:
        for stage in _STAGES:
            yield from self.forecasts([2**power for power in stage])

    def _try(
        self, counts: Sequence[int], kept: np.ndarray, held: np.ndarray
    ) -> tuple[list[KernelModel], np.ndarray, np.ndarray]:
        """At each N: the model of the `kept` rows, and the `held` rows' y·g, plain and in σ."""
        programs = [self.program(len(kept), shots=shots) for shots in counts]
        distinct = list(dict.fromkeys(programs))
        solved = solve_sweep(distinct, self.training_kernel[np.ix_(kept, kept)], self.labels[kept])
        models = [solved[distinct.index(program)].model for program in programs]
        rows = self.kernel[np.ix_(held, kept)]
        chances = self.noise.probability(rows)
        spread = self.noise.factor**2 * chances * (1 - chances)
        margins = np.array([self.labels[held] * model.decision(rows) for model in models])
        variances = np.array([spread @ m.beta**2 / n for m, n in zip(models, counts, strict=True)])
        return models, margins, margins / np.sqrt(variances + 1e-30)


def cross_validations(
    kernel: np.ndarray,
    labels: np.ndarray,
    noise: NoiseModel,
    estimates: Mapping[str, tuple[Any, int]],
    *,
    C: float,
    delta: float,
    folds: int,
    confidence: float,
    rng: np.random.Generator,
) -> dict[str, CrossValidation]:
    """Each of the paper's programs by its number, on the same folds.

    `estimates` gives a norm's estimated training matrix and its T, which 57 and 68 need.
    """
    splitter = StratifiedKFold(folds, shuffle=True, random_state=rng.integers(2**32))
    splits = list(splitter.split(labels, labels))
    nominal = CrossValidation(
        lambda rows, shots: nominal_program(C), kernel, kernel, labels, noise, splits, confidence
    )
    trials = {NOMINAL: nominal}
    for name, (norm, estimated, _) in PROGRAMS.items():
        if not estimated or norm in estimates:
            matrix, count = estimates[norm] if estimated else (kernel, None)
            program = partial(robust_program, noise, C=C, norm=norm, delta=delta, train_shots=count)
            trials[name] = replace(nominal, program=program, training_kernel=matrix)
    return trials


def reliability_floor(scores: np.ndarray, confidence: float) -> float:
    """A lower bound on the mean of Φ(|z|) over the population that gave the sample `scores`.

    The share of the population below the i-th smallest of n values has a Beta(i, n + 1 - i) law.
    Each share is set at its upper `confidence` limit, and spread evenly down to the value before.
    So points nearer the boundary than any seen are allowed for, though few rows show none.
    """
    sizes = np.sort(np.abs(scores))
    ranks = np.arange(1, len(sizes) + 1)
    shares = np.diff(betaincinv(ranks, ranks[::-1], confidence), prepend=0)
    # ∫Φ(-z)dz = zΦ(-z) - φ(z), which gives the mean chance of a flip between neighbours.
    edges = np.r_[0, sizes]
    integral = edges * ndtr(-edges) - np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
    widths = np.diff(edges)
    flips = np.divide(np.diff(integral), widths, out=ndtr(-sizes), where=widths > 1e-6)
    return float(1 - shares @ flips)


def _from_first_accurate(curve: list[Forecast], accuracy: float) -> list[Forecast]:
    for index, forecast in enumerate(curve):
        if forecast.exact_accuracy >= accuracy - _ACCURACY_SLACK - 1e-9:
            return curve[index:]
    return []
