"""How a model is applied to new rows, within a budget."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from shofar.app.encoding import Category, Number, encode
from shofar.app.training import adaptive, capped, least_cap
from shofar.app.workers import Workers
from shofar.files import checksum
from shofar.kernels.backend import Backend, as_backend
from shofar.kernels.cost import BudgetError
from shofar.notes import note
from shofar.streams import stream
from shofar.tables.read import DETECT, Format, Source, read_columns

if TYPE_CHECKING:
    from shofar.app.model import Model

_REHEARSED_ROWS = 500
# Fewer rows than this are done before a second process has started.
_ROWS_A_TASK = 100_000


class PredictionPlan:
    """New rows, made ready and fitted into a budget. Only `run` spends shots."""

    def __init__(
        self,
        model: Model,
        table: Source,
        *,
        classifier: str | None = None,
        embedding: str | None = None,
        device: Any = None,
        device_name: str | None = None,
        budget: int | None = None,
        max_shots: int | None = None,
        rounds: int | None = None,
        scores: bool = False,
        seed: int = 0,
        keep: Sequence[str] = (),
        form: Format = DETECT,
    ) -> None:
        self.device = device = None if device is None else as_backend(device)
        self.where = device_name or (device and device.name)
        self.budget = budget or (device and device.remaining)
        self.scores, self.seed = scores, seed
        elsewhere = device is not None and model.device != self.where
        self._restore = partial(model.classifier, classifier, embedding, calibrated=not elsewhere)
        estimator = self._restore(device)
        if elsewhere or (device and estimator.training_source_ in ("exact", "simulated")):
            note(
                f"this model was not trained on {self.where}, whose bias may change its labels; "
                "`shofar analyze --device` trains it there"
            )
        if scores and not hasattr(estimator, "probes_"):
            raise ValueError("only probes give scores and probabilities; try --classifier probe")
        if (max_shots or rounds) and not adaptive(estimator):
            raise ValueError(
                "this classifier's shots were fixed in training; pass --max-shots to `analyze`, "
                "or try --classifier probe or frugal"
            )
        self._cap, self._rounds = max_shots, rounds

        numbers, text = (
            [feature.name for feature in model.features if isinstance(feature, kind)]
            for kind in (Number, Category)
        )
        table, self.kept = read_columns(table, numbers=numbers, text=text, verbatim=keep, form=form)
        self.points = encode(model.features, table)
        strangers = [feature.strangers(table[feature.name]) for feature in model.features]
        self._strange = np.any(strangers, axis=0)
        # As the first release knew a request, so that its unfinished counts are found.
        weights = getattr(estimator, "support_beta_", None)
        self._weights = (
            model.classifiers[classifier or model.recommended]
            if weights is None
            else weights.tolist()
        )
        if self.budget is not None:
            self._fit_into(self.budget)

    def digest(self) -> str:
        """The same for the same rows, model and device."""
        return checksum([self.where, self.points.tolist(), self._weights])[:12]

    def plan(self) -> list[str]:
        """What `run` would spend."""
        where = f"on {self.where}" if self.device else "simulated"
        dry_run = self._estimator(self.device).dry_run(self.points)
        lines = dry_run.lines(f"Plan for {len(self.points):,} rows, {where}")
        return lines + ([f"Budget: {self.budget:,} shots"] if self.budget else [])

    def run(self, device: Backend | None, workers: Workers) -> pd.DataFrame:
        """The results by line number. `device` is the planned one, perhaps with another folder."""
        estimator, size = self._estimator(device), len(self.points) if device else _ROWS_A_TASK
        tasks = [
            partial(_measured, estimator, self.points[first : first + size], self.seed, first)
            for first in range(0, len(self.points), size)
        ]
        measured = pd.concat(workers.run("Predicting", tasks)).set_axis(self.kept.index)
        if "value" in measured:
            measured.loc[self._strange, ["low", "high"]] = np.nan
            return measured[["value", "low", "high", "shots"]]
        table = measured.reindex(columns=["label", "shots", "certified"], fill_value=False)
        table["certified"] &= ~self._strange
        return table.join(measured.filter(regex="^(score$|probability_)")) if self.scores else table

    def _estimator(self, device: Backend | None) -> Any:
        estimator = self._restore(device)
        if self._rounds:
            estimator.set_params(rounds=self._rounds)
        return capped(estimator, self._cap) if self._cap else estimator

    def _fit_into(self, budget: int) -> None:
        """Lower the cap for each row until the worst case fits, unless labels would be guesses."""
        estimator, rows = self._estimator(self.device), len(self.points)
        least = most = estimator.prediction_cost(1).shots
        if rows * most <= budget:
            return
        if adaptive(estimator):
            rng = stream(self.seed, "rehearsal")
            sample = self.points[rng.permutation(rows)[:_REHEARSED_ROWS]]
            usual = self._estimator(None).measure(sample, random_state=rng)["shots"].median()
            floor = least_cap(estimator, self.device.limits.least) if self.device else 1
            least = min(most, max(floor, math.ceil(usual / 4)))
        if rows * least > budget:
            other = "" if adaptive(estimator) else ", try --classifier probe or frugal"
            raise BudgetError(
                f"{budget:,} shots are too few: for {rows:,} rows, the least useful budget is "
                f"{rows * least:,}; raise --budget{other} or predict fewer rows"
            )
        self._cap = budget // rows


def _measured(estimator: Any, points: np.ndarray, seed: int, first: int) -> pd.DataFrame:
    return estimator.measure(points, random_state=stream(seed, "predict", first))
