"""What a measurement costs, known before it starts."""

import math
from dataclasses import astuple, dataclass

BATCH = 300
CIRCUIT_SHOTS = 100_000


class BudgetError(ValueError):
    """A measurement would take more shots than the budget has left."""


@dataclass(frozen=True)
class Cost:
    shots: int = 0
    circuits: int = 0
    submissions: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return ", ".join(
            f"{count:,} {unit.removesuffix('s') if count == 1 else unit}"
            for unit, count in vars(self).items()
        )


def matrix_cost(
    rows: int,
    columns: int | None = None,
    *,
    shots: int,
    batch: int = BATCH,
    circuit_shots: int = CIRCUIT_SHOTS,
) -> Cost:
    """`shots` on each entry. Without `columns`: each pair of rows once, and the diagonal."""
    entries = rows * (rows + 1) // 2 if columns is None else rows * columns
    circuits = entries * math.ceil(shots / circuit_shots)
    return Cost(int(entries * shots), circuits, math.ceil(circuits / batch))


def affordable_rows(budget: int, shots: int) -> int:
    """The most rows whose training matrix, at `shots` an entry, costs at most `budget`."""
    return (math.isqrt(8 * int(budget // shots) + 1) - 1) // 2
