"""What a measurement costs, known before it starts."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass
from numbers import Real

import numpy as np

from shofar.devices.executor import CircuitSize, Limits


class BudgetError(ValueError):
    """A measurement would take more shots than the budget has left.

    >>> from shofar import Backend, FidelityKernel
    >>> FidelityKernel(device=Backend("default.qubit", budget=50))([[0.1]], shots=100)
    Traceback (most recent call last):
    shofar.kernels.cost.BudgetError: this measurement needs 100 shots, and the budget of 50 has...
    """


@dataclass(frozen=True)
class Cost:
    """Shots, circuits and submissions, which are what the vendor counts as jobs.

    >>> print(Cost(1000, 10, 1) + Cost(500, 5, 0))
    1,500 shots, 15 circuits, 1 submission
    """

    shots: int = 0
    circuits: int = 0
    submissions: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: Cost) -> Cost:
        return Cost(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return ", ".join(
            f"{count:,} {unit.removesuffix('s') if count == 1 else unit}"
            for unit, count in vars(self).items()
        )


@dataclass(frozen=True)
class Prices:
    """What a shot, a circuit and a job each cost, in one `unit`: money, or the device's seconds.

    >>> Prices(shot=0.08, circuit=0.3, unit="USD").of(Cost(1000, 10, 10))
    83.0
    """

    shot: float = 0.0
    circuit: float = 0.0
    job: float = 0.0
    unit: str = ""

    def __post_init__(self) -> None:
        for price in (self.shot, self.circuit, self.job):
            if not (isinstance(price, Real) and 0 <= float(price) < math.inf):
                raise ValueError(f"a price must be a finite number of at least 0, not {price!r}")

    def of(self, cost: Cost) -> float:
        """The price of `cost`."""
        return self.shot * cost.shots + self.circuit * cost.circuits + self.job * cost.submissions

    def describe(self, cost: Cost) -> str:
        """`cost` in words, with its price if it has one."""
        price = self.of(cost)
        return f"{cost}, for {price:,.2f} {self.unit}".rstrip() if price else str(cost)

    def overheads(self, limits: Limits) -> tuple[float, float]:
        """The price of one more circuit and of one more job, each as a number of shots."""
        shot = max(self.shot, 1e-6 * (self.circuit + self.job)) or 1.0
        return (self.circuit + self.job / limits.batch) / shot, self.job / shot


@dataclass(frozen=True)
class DryRun:
    """What a call would cost, found without sending a job.

    `expected` comes from a rehearsal on the simulator, and is None past its reach. `size` is the
    largest circuit's depth and two-qubit gates on the device.

    >>> print(DryRun(Cost(900, 9, 2), Cost(5000, 12, 4), None, Prices(0.01, unit="USD")))
    expected: 900 shots, 9 circuits, 2 submissions, for 9.00 USD
    at worst: 5,000 shots, 12 circuits, 4 submissions, for 50.00 USD
    """

    expected: Cost | None
    worst: Cost
    size: CircuitSize | None
    prices: Prices

    def lines(self, title: str) -> list[str]:
        return [f"{title}, {line}" for line in str(self).splitlines()]

    def __str__(self) -> str:
        costs = {"expected": self.expected, "at worst": self.worst}
        lines = [f"{name}: {self.prices.describe(cost)}" for name, cost in costs.items() if cost]
        if self.size is not None:
            lines.append("largest circuit: depth {:,}, {:,} two-qubit gates".format(*self.size))
        return "\n".join(lines)


def request_cost(shots: np.ndarray, limits: Limits) -> Cost:
    """What it takes to give each of some circuits its `shots`, of shape (circuits,).

    >>> request_cost(np.array([30, 5050]), Limits(min_shots=100, circuit_shots=5000))
    Cost(shots=5150, circuits=3, submissions=1)
    """
    _, pieces = limits.cut(np.asarray(shots, dtype=np.int64))
    return Cost(int(pieces.sum()), len(pieces), sum(1 for _ in limits.jobs(pieces)))


def matrix_cost(
    rows: int, columns: int | None = None, *, shots: int, limits: Limits | None = None
) -> Cost:
    """`shots` on each entry. Without `columns`: each pair of rows once, and the diagonal.

    >>> matrix_cost(12, shots=2000)
    Cost(shots=156000, circuits=78, submissions=1)
    """
    limits = limits or Limits()
    entries = rows * (rows + 1) // 2 if columns is None else rows * columns
    _, pieces = limits.cut(np.array([shots]))
    circuits, job = entries * len(pieces), min(limits.batch, limits.job_shots // int(pieces.max()))
    return Cost(int(entries * pieces.sum()), int(circuits), math.ceil(circuits / job))


def affordable_rows(budget: int, shots: int) -> int:
    """The most rows whose training matrix, at `shots` an entry, costs at most `budget`.

    >>> affordable_rows(1_000_000, 100)
    140
    """
    return (math.isqrt(8 * int(budget // shots) + 1) - 1) // 2
