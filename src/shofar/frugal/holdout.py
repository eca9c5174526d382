"""What a classifier with N shots an entry will do on unseen points, by cross-validation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtr
from sklearn.model_selection import StratifiedKFold

from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel
from shofar.svm.program import Program, nominal_program, robust_program
from shofar.svm.solve import solve_sweep
from shofar.svm.variants import NOMINAL, PROGRAMS

# Powers of two in stages: a stage shares its solver's work, and later ones are seldom reached.
_STAGES = (range(8), range(8, 11), range(11, 14), range(14, 18), range(18, 24), range(24, 35))
_ACCURACY_SLACK = 0.01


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
