"""ShofaR: the support vector machine that is trained to withstand shot noise."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence

from shofar.checks import check_count
from shofar.estimators.nominal import train_nominal
from shofar.estimators.training import Training
from shofar.estimators.uniform import UniformShotClassifier
from shofar.kernels.fidelity import FidelityKernel, Seed
from shofar.kernels.noise import NoiseModel
from shofar.svm.model import KernelModel
from shofar.svm.program import Program, robust_program
from shofar.svm.solve import solve_sweep

# Powers of two in stages: a stage shares its solver's work, and later ones are seldom reached.
_STAGES = (range(9), range(9, 12), range(12, 16), range(16, 21))


class TooFewShotsWarning(UserWarning):
    """The protection against shot noise has cost the classifier its accuracy."""


class RobustSVC(UniformShotClassifier):
    """An SVM whose margin holds, with probability 1 - δ, under the noise of `shots` shots.

    `norm` "l2" gives program 47, or 57 with `train_shots`; "l1" gives 62, or 68.

    Parameters
    ----------
    kernel : FidelityKernel or "precomputed", default=FidelityKernel("angle")
    shots : int or "auto", default="auto"
        N, the shots for each support vector in a measured prediction. Too few give a constant
        classifier, so "auto" takes the least power of two that keeps the nominal SVM's training
        accuracy. If none up to 2²⁰ does, it takes the most accurate, and warns.
    norm : {"l2", "l1"}, default="l2"
        "l1" keeps fewer support vectors, and needs more shots for each.
    delta : float, default=0.01
        δ, the chance allowed for each of the program's constraints to fail.
    solver : {"auto", "cvxpy"}, default="auto"
    C, train_shots, class_weight, random_state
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
        if self.shots == "auto":
            self.shots_, models = self._fewest_shots(training)
            return models
        [(self.shots_, models)] = self._sweep(training, [int(self.shots)])
        if not all(model.support.size for model in models):
            self._warn(f"at {self.shots_:,} shots, the robust optimum is a constant classifier")
        return models

    def _fewest_shots(self, training: Training) -> tuple[int, list[KernelModel]]:
        target = training.accuracy(train_nominal(training, self.C, self.solver))
        best_accuracy = -1.0
        for stage in _STAGES:
            for shots, models in self._sweep(training, [2**exponent for exponent in stage]):
                accuracy = training.accuracy(models)
                if accuracy >= target - 1e-12:
                    return shots, models
                if accuracy > best_accuracy:
                    best_accuracy, best = accuracy, (shots, models)
        self._warn(
            f"no number of shots keeps the nominal training accuracy of {target:.1%}; the best is "
            f"{best_accuracy:.1%}, at {best[0]:,} shots"
        )
        return best

    def _sweep(
        self, training: Training, counts: Sequence[int]
    ) -> Iterator[tuple[int, list[KernelModel]]]:
        sweeps = []
        for pair in training.pairs:
            programs = [self._program(training.noise, len(pair.rows), shots) for shots in counts]
            sweeps.append(
                solve_sweep(programs, pair.matrix, pair.labels, pair.weights, self.solver)
            )
        for shots, *solutions in zip(counts, *sweeps, strict=True):
            yield shots, [solution.model for solution in solutions]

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
        warnings.warn(
            f"{finding}; {advice}, or try another scale", TooFewShotsWarning, stacklevel=5
        )
