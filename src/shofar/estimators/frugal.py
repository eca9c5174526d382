"""The classifier that spends only the shots that each point needs, and certifies its labels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from shofar.checks import check_positive
from shofar.estimators.kernel import KernelClassifier
from shofar.estimators.sequential import CertifyingClassifier
from shofar.estimators.training import Training
from shofar.frugal.controls import read_echoes
from shofar.frugal.prediction import pair_delta
from shofar.frugal.rule import Rule, make_rule
from shofar.frugal.sequential import GUARANTEES, default_cap
from shofar.frugal.training import train_frugal
from shofar.kernels.base import Seed
from shofar.kernels.cost import BudgetError
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.meter import Meter, SimulatedMeter, overlap_sampler
from shofar.kernels.noise import NoiseModel
from shofar.kernels.repair import clip_spectrum
from shofar.svm.model import KernelModel


class FrugalSVC(CertifyingClassifier, KernelClassifier):
    """A kernel classifier that measures each point only until its label is settled.

    Training minimises ‖β‖₁ + C Σξ, as total shots grow with ‖β‖₁². Prediction divides shots among
    the support vectors by |βⱼ|, in rounds, and stops on a sequential test. `measure` gives each
    point's `label`, the `shots` spent and whether the label is `certified`.

    Parameters
    ----------
    kernel : FidelityKernel or "precomputed", optional
        By default the "angle" embedding, at a scale chosen from the data. With "precomputed",
        `measure` simulates shots around the overlaps that it is given.
    delta : float, default=0.01
        δ bounds each point's chance of a certified label that differs from this model's label
        with infinitely many shots, on the simulator or device that it was trained on.
    guarantee : {"any", "margin"}, default="any"
        "any" holds for every point. "margin" stops sooner, at a label that is `settled`: right
        but for δ if |g| ≥ `margin_`. Only some of those are also `certified`.
    max_shots : int or "auto", default="auto"
        The most shots for one point, over all pairs of classes. A point that is still open then
        gets the best guess, not certified. "auto" settles points down to a fifth of the margin.
    rounds : int, "auto" or None, default="auto"
        The most times that a batch goes to the device. "auto" is the cheapest number up to 4 on a
        device, and like None sets no limit on the simulator.
    C : float or "auto", default="auto"
        The price of slack, on another scale than the nominal SVM's. "auto" trades training loss
        against shots.
    solver : {"auto", "cvxpy"}, default="auto"
    train_shots, class_weight, random_state
        As in `NominalSVC`.
    circuit : {"gates", "swap"}, optional
        Overrides the kernel's. "precomputed" requires it, and then it may be a `NoiseModel`.

    `delta`, `guarantee`, `max_shots` and `rounds` can be changed after `fit`, though a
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
        rounds: int | str | None = "auto",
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
        self.rounds = rounds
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

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.guarantee not in GUARANTEES:
            raise ValueError(f"guarantee must be 'any' or 'margin', not {self.guarantee!r}")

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

    def _fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> None:
        super()._fit(X, y, sample_weight)
        self.echo_ = None
        if self.training_source_ == "device" and self.support_.size:
            # The plain echo is on the matrix's diagonal, and so is paid for already.
            point = self.support_vectors_[:1]
            with suppress(BudgetError), self.kernel_.meter(point, point, training=True) as meter:
                counts = meter.histograms(*meter.controls(0, 0).echoes(self.train_shots or 0))
                self.echo_ = point[0], read_echoes(counts, 0)
                self.training_cost_ += meter.spent

    def _columns(self, decisions: np.ndarray, others: dict) -> dict:
        del others["circuits"]
        return super()._columns(decisions, others)

    def _shot_value(self, probes: np.ndarray, bits: np.ndarray) -> np.ndarray:
        return self.noise_.value(bits)

    def _default_cap(self) -> int:
        rules, _ = self._rules()
        return max(default_cap(rule, pair_delta(self.delta, rules)) for rule in rules)

    @contextmanager
    def _meter(
        self, kernel: Any, X: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator
    ) -> Iterator[Meter]:
        if self._precomputed:
            yield SimulatedMeter(overlap_sampler(self._overlaps(X), self.noise_), rng)
            return
        with kernel.meter(X, np.vstack([self.support_vectors_, landmarks]), rng) as meter:
            yield meter

    def _rules(self) -> tuple[list[Rule], list[np.ndarray]]:
        pairs = zip(
            self.support_beta_,
            np.atleast_1d(self.intercept_),
            np.atleast_1d(self.margin_),
            self.typical_margin_,
            self.prior_mean_,
            self.prior_strength_,
            strict=True,
        )
        rules = [
            Rule(
                *self.noise_.outcome_weights(beta[beta != 0], intercept),
                margin,
                typical,
                mean,
                strength,
                value=self._shot_value,
            )
            for beta, intercept, margin, typical, mean, strength in pairs
        ]
        return rules, [np.flatnonzero(beta) for beta in self.support_beta_]
