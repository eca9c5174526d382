"""The estimators that learn which few measurements to make, and weigh every bit of them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pennylane as qml
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from shofar.checks import check_count, check_positive
from shofar.estimators.sequential import CertifyingClassifier, SequentialEstimator
from shofar.estimators.training import sample_weights, weigh_rows
from shofar.frugal.prediction import predict_intervals
from shofar.frugal.probabilities import calibrated, class_probabilities
from shofar.frugal.probe_reading import Reader
from shofar.frugal.probe_rules import certifying_cap, expectations, probe_rules, shots_to_resolve
from shofar.frugal.probe_training import Plan, default_budget, plan_training, train_probes
from shofar.frugal.probe_weights import Fit, Goal
from shofar.frugal.rule import Rule
from shofar.frugal.training import ConstantModelWarning
from shofar.kernels.base import Seed
from shofar.kernels.cost import Prices
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.meter import Meter
from shofar.kernels.probes import OverlapProbe, Probe
from shofar.notes import note
from shofar.svm.voting import pair_members, vote

_EXACT_ROWS = 2**15
# The default tolerance, in standard deviations of the targets.
_TOLERANCE = 0.1
# A point is in about this many rounds on a device.
_USUAL_ROUNDS = 2


class ProbeEstimator(SequentialEstimator):
    """g(x) = b + Σⱼ E[wⱼ·φ(s)], where s is what the j-th probe reads at x."""

    train_budget: int | str
    probes_: list[Probe]
    coef_: np.ndarray
    intercept_: np.ndarray

    def probe_circuit(self, x: ArrayLike, probe: int = 0) -> qml.tape.QuantumScript:
        """The circuit that measures `probes_[probe]` at one point x, of shape (features,)."""
        check_is_fitted(self)
        kernel = clone(self.kernel_).set_params(circuit="gates", readout=None)
        return kernel.tape(x, self.probes_[probe])

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.train_budget != "auto":
            check_count("train_budget, if not 'auto',", self.train_budget)

    def _train(self, X: np.ndarray, goal: Goal, finish: Callable[[Fit], Fit]) -> Fit:
        """Choose and weigh the probes. `finish` puts g in the units that users see."""
        prices = self._backend.prices if self._backend else Prices()
        limits, qubits = self._limits, self._qubits
        shots = None if self.max_shots == "auto" else int(self.max_shots)
        if shots is not None and shots < limits.least:
            raise ValueError(
                f"this device runs at least {limits.least:,} shots in a circuit, so max_shots must "
                f"be at least that, not {shots:,}"
            )
        goal = replace(
            goal,
            shots=shots,
            most_probes=shots and shots // limits.least,
            probe_cost=_USUAL_ROUNDS * (prices.overheads(limits)[0] + (limits.least - 1) / 2),
        )
        read = Reader(self.kernel_, qubits, self._rng)
        plan = self._plan(X, goal.classes, prices)
        self.probes_, fit, moments = train_probes(X, goal, plan, read)
        fit = finish(fit)
        self.coef_, self.intercept_ = fit.weights, fit.intercepts
        self.expectations_ = [list(own) for own in expectations(fit, moments, goal, qubits)]
        self.training_cost_, self.echo_ = read.spent, read.echo
        simulated = "exact" if plan.shots is None else "simulated"
        self.training_source_ = "device" if self._on_device else simulated
        return fit

    def _plan(self, X: np.ndarray, classes: int, prices: Prices) -> Plan:
        if self.train_budget == "auto" and not self._backend:
            return plan_training(len(X), self._qubits, classes, None, self._limits, prices)
        rows = len(np.unique(X, axis=0))
        if self._backend and self.train_budget == "auto":
            budget = default_budget(rows, self._limits, self._backend.budget)
        else:
            budget = int(self.train_budget)
        return plan_training(rows, self._qubits, classes, budget, self._limits, prices)

    @property
    def _qubits(self) -> int:
        return self.kernel_.noise(self.n_features_in_).qubits

    @property
    def _entries_a_point(self) -> int:
        # The shots of a wide circuit are held one by one.
        qubits = self._qubits
        return min(2**qubits, max(2**14, self.max_shots_ * qubits // 64))

    def _exact_decisions(self, X: np.ndarray) -> np.ndarray:
        parts = (X[first : first + _EXACT_ROWS] for first in range(0, len(X), _EXACT_ROWS))
        return np.concatenate([self._exact_block(part) for part in parts])

    def _exact_block(self, X: np.ndarray) -> np.ndarray:
        g = np.tile(self.intercept_, (len(X), 1))
        for probe, moments in enumerate(Reader(self.kernel_, self._qubits)(X, self.probes_)):
            g += moments.means @ self.coef_[:, probe].T
        return g

    def _rules(self) -> tuple[list[Rule], list[np.ndarray]]:
        return probe_rules(self.coef_, self.intercept_, self.expectations_, self._qubits)

    @property
    def _circuits_a_point(self) -> int:
        return len(self.probes_) * bool(self.coef_.any())

    def _meter(
        self, kernel: Any, X: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator
    ) -> AbstractContextManager[Meter]:
        return kernel.probe_meter(X, [*self.probes_, *map(OverlapProbe, landmarks)], rng)


class ProbeClassifier(ProbeEstimator, CertifyingClassifier):
    """A classifier that trains and predicts on a few circuits a point, and certifies its labels.

    A probe is a fixed rotation after the embedding, and then a measurement of every qubit. The
    model weighs all the bits of a few probes, and is a function in the kernel's function space.
    `measure` gives each point's `label`, its `shots` and `circuits`, whether it is `certified`,
    its `score`, and a `probability_<class>` for each class. The score is g for two classes, and
    for more the label's log odds against its closest rival.

    Parameters
    ----------
    kernel : FidelityKernel, optional
        Gives the embedding, its scale and the device. By default "angle", scaled to the data.
    delta : float, default=0.01
        δ bounds each point's chance of a certified label that differs from this model's label
        with infinitely many shots.
    max_shots : int or "auto", default="auto"
        The most shots for one point. Training aims at the best accuracy for that many. "auto"
        trades accuracy against shots, and settles about 98% of points.
    rounds : int, "auto" or None, default="auto"
        The most times that a batch goes to the device. "auto" is at most 4 on a device, and
        unlimited, like None, on the simulator.
    train_budget : int or "auto", default="auto"
        The most shots for training. "auto" is exact without a device, and with one it is 1,000
        shots a row, up to a million in all or half of the `Backend`'s budget.
    class_weight : dict or "balanced", optional
    random_state : int or Generator, optional
        Seeds simulated shots. A device has its own seed.

    `delta`, `max_shots` and `rounds` can be changed with `set_params` after `fit`.

    Attributes
    ----------
    probes_ : list of LocalProbe, OverlapProbe and BasisProbe
    coef_ : ndarray of shape (pairs of classes, probes, outcome features)
    intercept_ : ndarray of shape (pairs of classes,)
        With these weights, g is the log odds of the pair's later class.
    max_shots_ : int
    training_cost_ : Cost
        The shots, circuits and submissions that this fit paid for.
    training_source_ : {"exact", "simulated", "device"}

    Examples
    --------
    >>> X, y = [[0.0], [0.4], [2.6], [3.0]], ["low", "low", "high", "high"]
    >>> model = ProbeClassifier(FidelityKernel("angle"), random_state=0).fit(X, y)
    >>> model.measure([[0.2], [2.8]])[["label", "certified"]].to_numpy().tolist()
    [['low', True], ['high', True]]
    >>> model.predict_proba([[0.2], [2.8]]).shape
    (2, 2)
    """

    def __init__(
        self,
        kernel: FidelityKernel | None = None,
        delta: float = 0.01,
        max_shots: int | str = "auto",
        *,
        rounds: int | str | None = "auto",
        train_budget: int | str = "auto",
        class_weight: dict | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.delta = delta
        self.max_shots = max_shots
        self.rounds = rounds
        self.train_budget = train_budget
        self.class_weight = class_weight
        self.random_state = random_state

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities of shape (points, classes), calibrated on held-out training rows.

        They are exact if the kernel has no device, and measured if it has one.
        """
        return class_probabilities(self._decisions(X), len(self.classes_))

    def _fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> None:
        rows = weigh_rows(X, y, sample_weight, self.class_weight)
        self.classes_ = rows.classes
        goal = Goal(rows.codes, rows.weights, len(rows.classes))
        fit = self._train(X[rows.kept], goal, partial(calibrated, goal=goal))
        if goal.classes == 2 and np.ptp(np.sign(fit.fitted[0])) == 0:
            note(
                "the model gives every training row the same class, as no other was worth its "
                "shots on held-out rows. Standardise the features, try another scale, give a "
                "large max_shots, or set class_weight='balanced' if one class is rare",
                ConstantModelWarning,
            )

    def _default_cap(self) -> int:
        return certifying_cap(self._rules()[0], self.delta)

    def _columns(self, decisions: np.ndarray, others: dict) -> dict:
        classes, score = len(self.classes_), decisions[:, 0]
        if classes > 2:
            earlier, later = pair_members(classes)
            side = (later - earlier).T[vote(decisions, classes)]
            score = np.min(side * decisions, axis=1, where=side != 0, initial=np.inf)
        names = (f"probability_{label}" for label in self.classes_)
        chances = dict(zip(names, class_probabilities(decisions, classes).T, strict=True))
        return super()._columns(decisions, others) | {"score": score} | chances


class ProbeRegressor(RegressorMixin, ProbeEstimator):
    """A regressor on a few circuits a point, which measures until its interval is narrow enough.

    It learns as `ProbeClassifier` does, by least squares. `measure` gives each point's `value`, an
    interval from `low` to `high`, and its `shots` and `circuits`. The interval holds this model's
    value with infinitely many shots, and says nothing of the model's own error.

    Parameters
    ----------
    kernel, rounds, train_budget, random_state
        As in `ProbeClassifier`.
    delta : float, default=0.01
        δ bounds each point's chance that its interval misses.
    max_shots : int or "auto", default="auto"
        The most shots for one point. "auto" is three times what the tolerance usually takes.
    tolerance : float, optional
        The half-width at which to stop, in the targets' units. Without one, a number for
        `max_shots` is spent in full, and "auto" aims at a tenth of the targets' deviation.

    Attributes
    ----------
    tolerance_ : float
    probes_, coef_, intercept_, max_shots_, training_cost_, training_source_
        As in `ProbeClassifier`, with one function in place of the pairs of classes.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 20)[:, None]
    >>> model = ProbeRegressor(FidelityKernel("angle"), tolerance=0.05, random_state=0)
    >>> row = model.fit(X, np.sin(X[:, 0])).measure([[0.5]]).iloc[0]
    >>> print(row["low"] < np.sin(0.5) < row["high"], row["high"] - row["low"] <= 0.1)
    True True
    """

    def __init__(
        self,
        kernel: FidelityKernel | None = None,
        delta: float = 0.01,
        max_shots: int | str = "auto",
        *,
        tolerance: float | None = None,
        rounds: int | str | None = "auto",
        train_budget: int | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.delta = delta
        self.max_shots = max_shots
        self.tolerance = tolerance
        self.rounds = rounds
        self.train_budget = train_budget
        self.random_state = random_state

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Values of shape (points,): exact if the kernel has no device, and else measured."""
        return self._decisions(X)[:, 0]

    @property
    def tolerance_(self) -> float:
        check_is_fitted(self)
        if self.tolerance is not None:
            return float(self.tolerance)
        return _TOLERANCE * self.target_deviation_ * (self.max_shots == "auto")

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.tolerance is not None:
            check_positive("tolerance", self.tolerance)

    def _fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any) -> None:
        given = sample_weights(sample_weight, len(y))
        table = np.column_stack([X, y.astype(float)])[given > 0]
        table, merged = np.unique(table, axis=0, return_inverse=True)
        X, y, weights = table[:, :-1], table[:, -1], np.bincount(merged, given[given > 0])
        centre = np.average(y, weights=weights)
        deviation = np.sqrt(np.average((y - centre) ** 2, weights=weights)) if np.ptp(y) else 1.0
        self.target_deviation_ = float(deviation)
        tolerance = _TOLERANCE if self.tolerance is None else self.tolerance / deviation
        goal = Goal((y - centre) / deviation, weights, 0, tolerance=tolerance)
        self._train(X, goal, lambda fit: fit.rescaled(np.array([deviation]), centre))

    def _default_cap(self) -> int:
        [rule], _ = self._rules()
        return max(1, 3 * shots_to_resolve(rule, self.tolerance_, self.delta / 2))

    def _test(self) -> Callable:
        [rule], [columns] = self._rules()
        return partial(predict_intervals, rule=rule, columns=columns, tolerance=self.tolerance_)

    def _measure(self, X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
        if not self._circuits_a_point:
            value, nothing = self._exact_decisions(X), np.zeros(len(X), dtype=int)
            ends = dict.fromkeys(["low", "high"], value[:, 0])
            return value, ends | dict.fromkeys(["shots", "circuits"], nothing)
        columns = self._in_rounds(X, rng)
        return columns.pop("value")[:, None], columns

    def _allow_for_bias(self, columns: dict[str, np.ndarray], exact: np.ndarray) -> np.ndarray:
        low, high, value = columns["low"], columns["high"], exact[:, 0]
        columns["low"], columns["high"] = np.minimum(low, value), np.maximum(high, value)
        return (value < low) | (value > high)

    def _columns(self, decisions: np.ndarray, others: dict) -> dict:
        return {"value": decisions[:, 0], **others}
