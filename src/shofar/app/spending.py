"""What an analysis would spend on training and testing its model, and the spending itself."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shofar.app.settings import Settings
from shofar.app.training import (
    Allowance,
    Choice,
    Points,
    allowance,
    train,
)
from shofar.app.workers import Workers
from shofar.estimators.saving import export, restore
from shofar.frugal.probe_training import plan_training
from shofar.kernels.backend import Backend
from shofar.kernels.bias import check_bias
from shofar.kernels.cost import BudgetError, Cost, matrix_cost
from shofar.kernels.fidelity import FidelityKernel
from shofar.notes import note


@dataclass(frozen=True)
class Spending:
    """The chosen model's shots: on a device that users know as `device_name`, or else simulated."""

    choice: Choice
    points: Points
    settings: Settings
    min_shots: int
    device_name: str | None

    @cached_property
    def allowed(self) -> Allowance:
        return allowance(self.choice.classifier, self.points, self.settings, self.min_shots)

    def planned_training(self, model: Any, device: Backend | None) -> str:
        """The cost of training `model`, which the simulator has done."""
        start = f"Training, {self.allowed.rows:,} rows"
        if self.points.gram:
            return f"{start}: your matrix, of {self.allowed.entry:,} shots an entry"
        if not model.training_cost_.shots:
            return f"{start}: the exact simulator, no shots"
        cost = (
            device.prices.describe(self._training_cost(device)) if device else model.training_cost_
        )
        return f"{start}, {self._where}: {cost}"

    def planned_test(self, model: Any, device: Backend | None) -> list[str]:
        """The cost of testing `model`. A budget that cannot test one row is refused."""
        budget = self.settings.budget
        if device:
            model = restore(export(model), device, allow_import=True)
        left = budget and budget - self.allowed.shots
        if not (rows := self._test_rows(model, left)):
            raise BudgetError(
                f"the {left:,} shots left after training test no row, at up to "
                f"{model.prediction_cost(1).shots:,} each; raise --budget"
            )
        lines = model.dry_run(self.points.held[:rows]).lines(f"Test, {rows:,} rows, {self._where}")
        return lines + ([f"Budget: {budget:,} shots"] if budget else [])

    def run(self, device: Backend, workers: Workers) -> tuple[Any, pd.DataFrame | None, list[str]]:
        """The model as trained on the device, its test there, and what they cost."""
        allowed, where, priced = self.allowed, self._where, device.prices.describe
        kernel, start, checks = self.choice.kernel(self.settings, device), device.spent, []
        with device.transaction():
            workers.report(f"Training {where}", 0, 1)
            if allowed.entry:
                rows = self.points.train[: allowed.rows]
                kernel, verdict = _calibrated(kernel, rows, allowed.entry)
                checks = [f"Bias check on the training matrix. {verdict}."]
            model = train(self.choice, self.points, self.settings, self.min_shots, kernel)
            trained = device.spent
            workers.report(f"Testing {where}", 0, 1)
            trial = self._test(model, device)
        costs = [f"Training, {allowed.rows:,} rows, {where}: {priced(trained - start)}"]
        if (trained - start).shots < 0.9 * allowed.shots and start.shots:
            costs[0] += ", beside counts that were paid for earlier"
        if trial is None:
            note("the budget left after training covers no test row, so all scores are simulated")
        else:
            costs.append(f"Test, {len(trial):,} rows, {where}: {priced(device.spent - trained)}")
        costs += [f"Budget: {self.settings.budget:,} shots", *checks]
        costs.append("Tuning, and every score not marked as on the device, used simulated shots.")
        return model, trial, costs

    @property
    def _where(self) -> str:
        return f"on {self.device_name}" if self.device_name else "simulated"

    def _training_cost(self, device: Backend) -> Cost:
        """What training would ask of the device, if none of its counts were paid for yet."""
        points, allowed, limits = self.points, self.allowed, device.limits
        rows, qubits = np.unique(points.train[: allowed.rows], axis=0).shape
        if allowed.entry:
            return matrix_cost(rows, shots=allowed.entry, limits=limits)
        classes = 0 if points.continuous else points.classes
        plan = plan_training(rows, qubits, classes, allowed.shots, limits, device.prices)
        return plan.cost(rows, limits)

    def _test(self, model: Any, device: Backend) -> pd.DataFrame | None:
        points, before = self.points, device.spent
        # The planned rows come first, since an attempt that failed may have left their counts.
        for left in (self.settings.budget or 0) - self.allowed.shots, device.remaining:
            if not (rows := self._test_rows(model, left)):
                break
            try:
                return model.measure(points.held[:rows]).assign(truth=points.truth[:rows])
            except BudgetError:
                if device.spent != before:
                    raise
        return None

    def _test_rows(self, model: Any, shots: int | None) -> int:
        """How many rows the shots cover at worst."""
        rows, each = len(self.points.held), model.prediction_cost(1).shots
        return rows if shots is None or not each else min(rows, shots // each)


def _calibrated(kernel: FidelityKernel, X: np.ndarray, shots: int) -> tuple[FidelityKernel, str]:
    """The kernel, corrected if its device is biased, by counts that training then uses again."""
    X = np.unique(X, axis=0)
    measured, _ = kernel.estimate(X, None, shots, training=True)
    try:
        bias = check_bias(measured, kernel.exact(X), shots, kernel.circuit)
        if bias.biased:
            kernel.set_params(calibration=bias.calibration)
    except ValueError as error:
        note(f"the training matrix is not calibrated: {error}")
        return kernel, "It was inconclusive"
    return kernel, f"{bias}{'. Estimates are calibrated by this line' * bias.biased}"
