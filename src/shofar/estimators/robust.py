"""ShofaR: the support vector machine that is trained to withstand shot noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shofar.checks import check_count
from shofar.estimators.nominal import chosen_cost, nominal_models
from shofar.estimators.training import Training
from shofar.estimators.uniform import UniformShotClassifier
from shofar.kernels.base import Seed
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.noise import NoiseModel
from shofar.notes import note
from shofar.svm.folds import held_out_folds
from shofar.svm.model import KernelModel
from shofar.svm.program import Program, robust_program
from shofar.svm.solve import solve_sweep

# Powers of two in stages: a stage shares its solver's work, and later ones are seldom reached.
_STAGES = (range(9), range(9, 12), range(12, 16), range(16, 21))
# Twice the shots must win back this much held-out accuracy. A larger shortfall is announced.
_PRICE_OF_DOUBLING, _FAR_BELOW = 0.005, 0.05


class TooFewShotsWarning(UserWarning):
    """The protection against shot noise has cost the classifier its accuracy."""


class RobustSVC(UniformShotClassifier):
    """An SVM whose margin holds, with probability 1 - δ, under the noise of `shots` shots.

    `norm` "l2" gives program 47, or 57 with `train_shots`; "l1" gives 62, or 68.

    Parameters
    ----------
    kernel : FidelityKernel or "precomputed", optional
        By default the "angle" embedding, at a scale chosen from the data.
    shots : int or "auto", default="auto"
        N, the shots for each support vector in a measured prediction. Too few give a constant
        classifier, so "auto" doubles N, up to 2²⁰, for as long as each doubling wins back half a
        point of the nominal SVM's cross-validated accuracy. It warns if five points are missing.
    norm : {"l2", "l1"}, default="l2"
        "l1" keeps fewer support vectors, and needs more shots for each.
    delta : float, default=0.01
        δ, the chance allowed for each of the program's constraints to fail.
    solver : {"auto", "cvxpy"}, default="auto"
    C : float, default=100.0
        The price of a margin violation. It matters little, as the protection keeps β short.
    train_shots, class_weight, random_state
        As in `NominalSVC`.
    circuit : {"gates", "swap"}, optional
        Overrides the kernel's. "precomputed" requires it, and then it may be a `NoiseModel`.

    Attributes
    ----------
    beta_, intercept_, support_, shots_, training_matrix_, training_source_, training_cost_
        As in `NominalSVC`.

    Examples
    --------
    >>> X, y = [[0.0], [0.4], [2.6], [3.0]], ["low", "low", "high", "high"]
    >>> model = RobustSVC(FidelityKernel("angle"), random_state=0).fit(X, y)
    >>> model.shots_, model.measure([[0.2], [2.8]])["label"].tolist()
    (4, ['low', 'high'])
    """

    def __init__(
        self,
        kernel: FidelityKernel | str | None = None,
        shots: int | str = "auto",
        norm: str = "l2",
        delta: float = 0.01,
        solver: str = "auto",
        *,
        C: float = 100.0,
        train_shots: int | None = None,
        circuit: str | NoiseModel | None = None,
        class_weight: dict | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.shots = shots
        self.norm = norm
        self.delta = delta
        self.solver = solver
        self.C = C
        self.train_shots = train_shots
        self.circuit = circuit
        self.class_weight = class_weight
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.shots != "auto":
            check_count("shots, if not 'auto',", self.shots)
        self._program(NoiseModel(), rows=1, shots=1)

    def _train(self, training: Training) -> list[KernelModel]:
        self.shots_ = self._chosen_shots(training) if self.shots == "auto" else int(self.shots)
        [models] = self._sweep(training, [self.shots_])
        if not all(model.support.size for model in models):
            self._warn(f"at {self.shots_:,} shots, the robust optimum is a constant classifier")
        return models

    def _chosen_shots(self, training: Training) -> int:
        """The N that best trades the held-out accuracy still missing against its doublings."""
        folds = held_out_folds(training.codes, training.weights)
        fits = [replace(training, weights=fold.fitted) for fold in folds]
        judges = [replace(training, weights=fold.judged) for fold in folds]

        def accuracy(models: Sequence[list[KernelModel]]) -> float:
            scores = [judge.accuracy(own) for judge, own in zip(judges, models, strict=True)]
            return round(np.average(scores, weights=[fold.judged.sum() for fold in folds]), 9)

        cost = chosen_cost(training)
        target = accuracy([nominal_models(fit, cost, self.solver) for fit in fits])
        missing: dict[int, float] = {}
        for stage in _STAGES:
            sweeps = [self._sweep(fit, [2**power for power in stage]) for fit in fits]
            for power, *models in zip(stage, *sweeps, strict=True):
                # A constant classifier is the last resort, however hard the classes are to split.
                constant = not all(model.support.size for own in models for model in own)
                missing[power] = max(target - accuracy(models), 0) + constant
            best = min(missing, key=lambda k: round(missing[k] + _PRICE_OF_DOUBLING * k, 9))
            if missing[best] <= _PRICE_OF_DOUBLING * (stage.stop - best):
                break
        if _FAR_BELOW < missing[best] < 1:
            self._warn(
                f"the held-out accuracy at {2**best:,} shots is {target - missing[best]:.1%}, "
                f"against the nominal SVM's {target:.1%}"
            )
        return 2**best

    def _sweep(self, training: Training, counts: Sequence[int]) -> list[list[KernelModel]]:
        """At each N, a model for each pair of classes."""
        sweeps = []
        for pair in training.pairs:
            programs = [self._program(training.noise, len(pair.rows), shots) for shots in counts]
            sweeps.append(
                solve_sweep(programs, pair.matrix, pair.labels, pair.weights, self.solver)
            )
        return [[fit.model for fit in fits] for fits in zip(*sweeps, strict=True)]

    def _program(self, noise: NoiseModel, rows: int, shots: int) -> Program:
        return robust_program(
            noise,
            rows,
            C=self.C,
            shots=shots,
            norm=self.norm,
            delta=self.delta,
            train_shots=self.train_shots,
        )

    def _warn(self, finding: str) -> None:
        advice = "raise train_shots or shots" if self.train_shots else "raise shots"
        note(f"{finding}; {advice}, or try another scale", TooFewShotsWarning)
