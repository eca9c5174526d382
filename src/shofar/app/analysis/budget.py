"""How a budget of shots is divided between the training matrix and predictions."""

from dataclasses import asdict
from typing import Any

from shofar.app.analysis.rows import LEAST_PER_CLASS
from shofar.app.analysis.settings import Settings
from shofar.estimators.frugal import FrugalSVC
from shofar.kernels.cost import BudgetError, affordable_rows, matrix_cost

TRAINING_SHARE = 0.7
LEAST_TEST_ROWS = 10
# A frugal classifier's cap is to leave a point this many times the usual shots, if it can.
_HEADROOM = 3


def training_rows(settings: Settings, classes: int) -> int:
    """The most rows that a classifier trains on."""
    least = LEAST_PER_CLASS * classes
    if settings.max_rows < least:
        raise ValueError(f"{classes} classes need --max-rows {least} or more")
    if settings.budget is None or settings.train_shots is None:
        return settings.max_rows
    rows = affordable_rows(int(TRAINING_SHARE * settings.budget), settings.train_shots)
    if rows < least:
        needed = matrix_cost(least, shots=settings.train_shots).shots / TRAINING_SHARE
        raise BudgetError(
            f"{settings.budget:,} shots are too few: {least} training rows at "
            f"{settings.train_shots:,} shots an entry need a budget of {needed + 2:,.0f}; "
            "raise --budget or lower --train-shots"
        )
    return min(rows, settings.max_rows)


def plan_prediction(model: Any, rows: int, shots: int | None, usual: float) -> dict[str, Any]:
    """How many of `rows` the `shots` cover, and their usual and worst cost. May cap `model`.

    `usual` is the mean cost of one row, which only a frugal classifier does not know beforehand.
    """
    each = model.prediction_cost(1).shots
    usual = min(usual, each) if isinstance(model, FrugalSVC) else each
    if shots is not None:
        rows = min(rows, int(shots // max(1, min(each, _HEADROOM * usual))))
        cap_shots(model, shots, max(rows, 1))
    return {"rows": rows, "usual": round(rows * usual), "most": asdict(model.prediction_cost(rows))}


def cap_shots(model: Any, shots: int, rows: int) -> None:
    """Lower a frugal classifier's cap for each row until even its worst case fits `shots`."""
    if isinstance(model, FrugalSVC):
        model.set_params(max_shots=min(model.max_shots_, max(1, shots // rows)))
