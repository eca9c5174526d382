"""The classifier that spends only the shots that each point needs, and certifies its labels."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shofar.checks import check_count, check_positive
from shofar.devices.executor import Limits
from shofar.estimators.base import KernelClassifier
from shofar.estimators.training import Training
from shofar.frugal.prediction import pair_delta, predict
from shofar.frugal.rule import Rule, make_rule
from shofar.frugal.sequential import GUARANTEES, default_cap, most_rounds
from shofar.frugal.training import train_frugal
from shofar.kernels.cost import Cost
from shofar.kernels.fidelity import FidelityKernel, Seed
from shofar.kernels.noise import NoiseModel
from shofar.kernels.repair import clip_spectrum
from shofar.svm.model import KernelModel

# Beyond this, round-off in the wealth would no longer be negligible.
_MOST_SHOTS = 10**12


class FrugalSVC(KernelClassifier):
    """A kernel classifier that measures each point only until its label is settled.

    Training minimises ‖β‖₁ + C Σξ, as total shots grow with ‖β‖₁². Prediction divides shots among
    the support vectors by |βⱼ|, in rounds, and stops on a sequential test. `measure` gives each
    point's `label`, the `shots` spent and whether the label is `certified`.

    Parameters
    ----------
    kernel : FidelityKernel or "precomputed", default=FidelityKernel("angle")
        With "precomputed" the model fits and predicts, but has no circuit to `measure`.
    delta : float, default=0.01
        δ bounds each point's chance of a certified label that differs from this model's label
        with infinitely many shots on the same device.
    guarantee : {"any", "margin"}, default="any"
        "any" holds for every point. "margin" is cheaper, and holds only for points with
        |g| ≥ `margin_`. It certifies points inside the margin too, and promises them nothing.
    max_shots : int or "auto", default="auto"
        The most shots for one point, over all pairs of classes. A point that is still open then
        gets the best guess, not certified. "auto" settles points down to a fifth of the margin.
    C : float or "auto", default="auto"
        The price of slack, on another scale than the nominal SVM's. "auto" trades training loss
        against shots.
    solver : {"auto", "cvxpy"}, default="auto"
    train_shots, class_weight, random_state
        As in `NominalSVC`.
    circuit : {"gates", "swap"}, optional
        Overrides the kernel's. "precomputed" requires it, and then it may be a `NoiseModel`.

    `delta`, `guarantee` and `max_shots` can be changed with `set_params` after `fit`, though a
    model is cheapest under the guarantee that it was trained for.

    Attributes
    ----------
    margin_ : float, or one for each pair of classes
        γ: the least training margin, or the 10% quantile of the training |g| if classes overlap.
    allocation_ : ndarray shaped like `beta_`
        |βⱼ|/‖β‖₁, each training row's share of the shots before variances adjust it.
    max_shots_ : int
    beta_, intercept_, support_, training_matrix_, training_source_, training_cost_
        As in `NominalSVC`.

    Examples
    --------
    >>> X, y = [[0.0], [0.4], [2.6], [3.0]], ["low", "low", "high", "high"]
    >>> model = FrugalSVC(FidelityKernel("angle"), random_state=0).fit(X, y)
    >>> model.measure([[0.2], [2.8]])[["label", "certified"]].to_numpy().tolist()
    [['low', True], ['high', True]]
    """

    def __init__(
        self,
        kernel: FidelityKernel | str | None = None,
        delta: float = 0.01,
        guarantee: str = "any",
        max_shots: int | str = "auto",
        *,
        C: float | str = "auto",
        solver: str = "auto",
        train_shots: int | None = None,
        circuit: str | NoiseModel | None = None,
        class_weight: dict | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.delta = delta
        self.guarantee = guarantee
        self.max_shots = max_shots
        self.C = C
        self.solver = solver
        self.train_shots = train_shots
        self.circuit = circuit
        self.class_weight = class_weight
        self.random_state = random_state

    @property
    def allocation_(self) -> np.ndarray:
        sizes = np.abs(self.beta_)
        return sizes / np.maximum(sizes.sum(axis=-1, keepdims=True), np.finfo(float).tiny)

    @property
    def max_shots_(self) -> int:
        check_is_fitted(self)
        if self.max_shots != "auto":
            return int(self.max_shots)
        rules = self._rules()
        delta = pair_delta(self.delta, rules)
        return min(max(default_cap(rule, delta) for rule in rules), _MOST_SHOTS)

    def prediction_cost(self, n_points: int) -> Cost:
        """The most that measuring so many points can take. The usual cost is far lower."""
        check_is_fitted(self)
        self._check_parameters()
        backend = None if self._precomputed else self.kernel_.backend
        limits = backend.limits if backend else Limits()
        batch, longest = limits.batch, limits.circuit_shots
        sizes = np.count_nonzero(self.support_beta_, axis=1)
        shots = n_points * self.max_shots_ * bool(sizes.any())
        rounds = most_rounds(self.max_shots_)
        circuits = min(shots, n_points * rounds * int(sizes.sum()) + shots // longest)
        calls = rounds * np.count_nonzero(sizes)
        return Cost(shots, circuits, min(circuits, int(calls) + math.ceil(circuits / batch)))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not (isinstance(self.delta, Real) and 0 < float(self.delta) < 1):
            raise ValueError(f"delta must be between 0 and 1, not {self.delta!r}")
        if self.guarantee not in GUARANTEES:
            raise ValueError(f"guarantee must be 'any' or 'margin', not {self.guarantee!r}")
        cap = 1 if self.max_shots == "auto" else self.max_shots
        if check_count("max_shots, if not 'auto',", cap) > _MOST_SHOTS:
            raise ValueError(f"max_shots must be at most 10**12, not {self.max_shots!r}")

    def _check_cost(self) -> None:
        if self.C != "auto":
            check_positive("C, if not 'auto',", self.C)

    def _train(self, training: Training) -> list[KernelModel]:
        cost = None if self.C == "auto" else float(self.C)
        models, rules = [], []
        for pair in training.pairs:
            # Negative eigenvalues are pure shot noise, which the program would gladly fit.
            matrix = pair.matrix if self.train_shots is None else clip_spectrum(pair.matrix)
            model = train_frugal(
                matrix, pair.labels, pair.weights, cost, self.solver, self.guarantee
            )
            models.append(model)
            rules.append(make_rule(model, matrix, pair.labels, training.noise, pair.weights))
        margins = np.array([rule.margin for rule in rules])
        self.margin_ = float(margins[0]) if len(margins) == 1 else margins
        self.typical_margin_ = np.array([rule.typical for rule in rules])
        self.prior_mean_ = [rule.prior_mean for rule in rules]
        self.prior_strength_ = [rule.prior_strength for rule in rules]
        return models

    def _measure(self, X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
        self._check_parameters()
        if self._precomputed:
            raise ValueError(
                "FrugalSVC chooses its shots as it measures, so it needs a FidelityKernel and not "
                "a precomputed matrix; allocation_ gives each training row's share of the shots"
            )
        start = rng.bit_generator.state
        try:
            parts = [X] if self._on_device else self._blocks(X)
            results = zip(*(self._measure_block(part, rng) for part in parts), strict=True)
            decisions, shots, certified = map(np.concatenate, results)
        except BaseException:
            # A second try then plans the same rounds, and so finds the counts that were paid for.
            rng.bit_generator.state = start
            raise
        return decisions, {"shots": shots, "certified": certified}

    def _measure_block(self, X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        if not self.support_.size:
            return self._decide(X[:, :0]), np.zeros(len(X), dtype=int), np.ones(len(X), dtype=bool)
        with self.kernel_.meter(X, self.support_vectors_, rng) as meter:
            meter.require(len(X) * self.max_shots_)
            result = predict(
                meter,
                len(X),
                self._rules(),
                [np.flatnonzero(beta) for beta in self.support_beta_],
                delta=self.delta,
                guarantee=self.guarantee,
                max_shots=self.max_shots_,
                rng=rng,
            )
        return result.decisions, result.shots, result.certified

    def _rules(self) -> list[Rule]:
        pairs = zip(
            self.support_beta_,
            np.atleast_1d(self.intercept_),
            np.atleast_1d(self.margin_),
            self.typical_margin_,
            self.prior_mean_,
            self.prior_strength_,
            strict=True,
        )
        return [
            Rule(*self.noise_.outcome_weights(beta[beta != 0], intercept), *expectations)
            for beta, intercept, *expectations in pairs
        ]
