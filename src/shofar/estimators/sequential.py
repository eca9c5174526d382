"""What the estimators that measure in rounds share: caps, costs, controls and certificates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from shofar.checks import check_chance, check_count
from shofar.estimators.base import Classifier, MeasuringEstimator
from shofar.frugal.controls import Controls
from shofar.frugal.prediction import DEVICE_ROUNDS, predict, probe_count
from shofar.frugal.rule import Rule
from shofar.frugal.sequential import most_rounds
from shofar.kernels.cost import BudgetError, Cost
from shofar.kernels.meter import Meter
from shofar.notes import note

# Beyond this, round-off in the wealth would no longer be negligible.
MOST_SHOTS = 10**12
_CONTROL_CIRCUITS = 6
_ADVICE = {
    "bias": "the device gave another label than the simulator that the model was trained on. "
    "Train on the device, or calibrate the kernel with check_bias",
    "drift": "the device's noise changed, during the call or since training, by enough to have "
    "changed the result. Repeat the call once the device is steady, or train again in a new folder",
    "replay": "the device repeats its random numbers, so its shots are not independent. "
    "Remove the simulator's fixed seed",
}


class CertificateWarning(UserWarning):
    """The device's counts contradict what a certificate or an interval rests on."""


class SequentialEstimator(MeasuringEstimator):
    """Measures each point in rounds, until a test is done with it.

    A subclass gives its `_rules`, its `_meter` and its `_default_cap`. After training on a device
    it sets `echo_`: a training point, and what `read_echoes` gave for it.
    """

    delta: float
    max_shots: int | str
    rounds: int | str | None
    echo_: tuple[np.ndarray, Any] | None = None

    @property
    def max_shots_(self) -> int:
        check_is_fitted(self)
        if self.max_shots != "auto":
            return int(self.max_shots)
        # Twice the least that the device takes leaves room for the controls.
        least = 2 * self._limits.least * self._circuits_a_point if self._on_device else 1
        return min(max(self._default_cap(), least), MOST_SHOTS)

    def prediction_cost(self, n_points: int) -> Cost:
        """The most that measuring so many points can take. `dry_run` gives the usual cost."""
        check_is_fitted(self)
        self._check_parameters()
        limits, probes = self._limits, self._circuits_a_point
        shots = n_points * self.max_shots_ * bool(probes)
        rounds = DEVICE_ROUNDS if self.rounds == "auto" and self._on_device else self.rounds
        if rounds in ("auto", None):
            rounds = most_rounds(self.max_shots_) * len(self._rules()[0])
        requests = int(rounds) * (n_points * probes + _CONTROL_CIRCUITS)
        circuits = min(shots // limits.least, limits.most_circuits(requests, shots))
        jobs = int(rounds) + circuits // limits.batch + 2 * shots // limits.job_shots
        return Cost(shots, circuits, min(circuits, jobs))

    def _rules(self) -> tuple[Sequence[Rule], Sequence[np.ndarray]]:
        """Each rule, and the places of its probes in the meter, which are numbered from 0."""
        raise NotImplementedError

    def _meter(
        self, kernel: Any, X: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator
    ) -> AbstractContextManager[Meter]:
        """`kernel`'s meter for X under the model's probes, then the overlaps with `landmarks`."""
        raise NotImplementedError

    def _default_cap(self) -> int:
        raise NotImplementedError

    @property
    def _circuits_a_point(self) -> int:
        return probe_count(self._rules()[1])

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_chance("delta", self.delta)
        cap = 1 if self.max_shots == "auto" else self.max_shots
        if check_count("max_shots, if not 'auto',", cap) > MOST_SHOTS:
            raise ValueError(f"max_shots must be at most 10**12, not {self.max_shots!r}")
        if self.rounds not in ("auto", None):
            check_count("rounds, if not 'auto' or None,", self.rounds)

    def _in_rounds(self, X: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Each field of `_test`'s result that has a value for every point."""
        self._check_parameters()
        parts = [X] if self._on_device else self._blocks(X)
        results = [self._run(part, rng)[0] for part in parts]
        names = [field.name for field in fields(results[0]) if field.name != "rounds"]
        columns = {name: np.concatenate([getattr(r, name) for r in results]) for name in names}
        if not self._on_device:
            del columns["withheld"]
            return columns
        if self.training_source_ != "device":
            # The result that the model was trained to give is the simulator's, which is at hand.
            columns["withheld"][self._allow_for_bias(columns, self._exact_decisions(X))] = "bias"
        for reason, advice in _ADVICE.items():
            if count := int(np.sum(columns["withheld"] == reason)):
                message = f"{count:,} of {len(X):,} results are not certified: {advice}"
                note(message, CertificateWarning)
        return columns

    def _run(
        self, X: np.ndarray, rng: np.random.Generator, rehearse: bool = False
    ) -> tuple[Any, Cost]:
        cap = self.max_shots_
        test = partial(
            self._test(), points=len(X), delta=self.delta, max_shots=cap, rounds=self.rounds
        )
        if not self._circuits_a_point:
            return test(Meter(None)), Cost()
        if not self._on_device:
            with self._meter(self.kernel_, X, X[:0], rng) as meter:
                return test(meter), meter.spent
        point, trained = self.echo_ or (X[0], None)
        kernel = clone(self.kernel_).set_params(device=None) if rehearse else self.kernel_
        with self._meter(kernel, np.vstack([X, point]), point[None], rng) as meter:
            if rehearse:
                meter.adopt(self.kernel_.backend)
            try:
                meter.require(len(X) * cap)
            except BudgetError as error:
                worst = f"that is {len(X):,} points at a max_shots of {cap:,}, which you can lower"
                raise BudgetError(f"{error}; {worst}") from None
            controls = Controls(meter, len(X), cap, (len(X), self._circuits_a_point), trained)
            return test(meter, controls=controls), meter.spent

    def _expected_cost(self, X: np.ndarray) -> Cost:
        return self._run(X, np.random.default_rng(0), rehearse=True)[1]

    def _sample_meter(self, X: np.ndarray) -> AbstractContextManager[Meter]:
        return self._meter(self.kernel_, X[:1], X[:0], self._rng)

    def _test(self) -> Callable:
        """A function of `shofar.frugal.prediction`, given all but its meter, points and terms."""
        raise NotImplementedError

    def _allow_for_bias(self, columns: dict[str, np.ndarray], exact: np.ndarray) -> np.ndarray:
        """Take back what `columns` promise against the `exact` g, and say for which points."""
        raise NotImplementedError


class CertifyingClassifier(SequentialEstimator, Classifier):
    """Its `_measure` gives the columns shots, circuits, settled, certified and withheld."""

    guarantee = "any"

    def _test(self) -> Callable:
        rules, columns = self._rules()
        return partial(predict, rules=rules, columns=columns, guarantee=self.guarantee)

    def _measure(self, X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
        columns = self._in_rounds(X, rng)
        if self.guarantee == "any":
            del columns["settled"]
        return columns.pop("decisions"), columns

    def _allow_for_bias(self, columns: dict[str, np.ndarray], exact: np.ndarray) -> np.ndarray:
        other = self._labels(columns["decisions"]) != self._labels(exact)
        biased = other & columns["certified"]
        columns["certified"] &= ~biased
        return biased
