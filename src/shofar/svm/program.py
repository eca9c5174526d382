"""One description of every training program."""

import math
from dataclasses import dataclass

import numpy as np

from shofar.checks import check_chance
from shofar.kernels.noise import NoiseModel

NORM_ORDERS = {"l1": 1, "l2": 2}
# The nominal SVM's choices of C, from overlapping classes to a nearly hard margin.
NOMINAL_COSTS = (1.0, 10.0, 100.0)


@dataclass(frozen=True)
class Program:
    """Minimise ½βᵀ(K + σI)β + C Σᵢ wᵢξᵢ, with ξᵢ ≥ max(0, 1 + ρ‖β‖ - yᵢ(Kβ + b)ᵢ).

    Parameters
    ----------
    C : the price of a unit of slack.
    norm : "l2" (programs 47 and 57) or "l1" (62 and 68).
    radius : ρ, the weight of ‖β‖ in Eqs. 49, 59, 64 and 70.
    shift : σ, the diagonal shift in Eqs. 50, 60, 66 and 71.
    linear : whether ‖β‖₁ replaces the quadratic term, which makes it a linear program.

    Examples
    --------
    >>> Program(10, "l1", radius=0.1, shift=0.05).size(np.array([3.0, -4.0]))
    7.0
    """

    C: float
    norm: str = "l2"
    radius: float = 0.0
    shift: float = 0.0
    linear: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.C < math.inf:
            raise ValueError(f"C must be positive and finite, not {self.C!r}")
        if self.norm not in NORM_ORDERS:
            raise ValueError(f"norm must be 'l2' or 'l1', not {self.norm!r}")
        if not (self.radius == self.shift == 0 or (self.radius > 0 and self.shift > 0)):
            raise ValueError(
                "radius and shift must be both zero or both positive, "
                f"not {self.radius!r} and {self.shift!r}"
            )
        if self.linear and (self.norm != "l1" or self.radius):
            raise ValueError("the linear program takes norm='l1' and no radius")

    @property
    def nominal(self) -> bool:
        return not (self.radius or self.linear)

    def size(self, beta: np.ndarray) -> float:
        """‖β‖ in this program's norm."""
        return float(np.linalg.norm(beta, NORM_ORDERS[self.norm]))


def nominal_program(C: float) -> Program:
    """The ordinary soft-margin SVM, program 8.

    >>> nominal_program(10).nominal
    True
    """
    return Program(C)


def robust_program(
    noise: NoiseModel,
    rows: int,
    *,
    C: float,
    shots: float,
    norm: str = "l2",
    delta: float = 0.01,
    train_shots: float | None = None,
) -> Program:
    """ShofaR for `rows` training points (m) and `shots` (N) per entry at prediction.

    On an exact training matrix this is program 47 ("l2") or 62 ("l1"). On one estimated from
    `train_shots` (T) it is 57 or 68. `delta` stands for each of δ₁, δ₂, δ′₁ and δ′₂.

    >>> program = robust_program(NoiseModel("gates"), 40, C=1000, shots=1024)
    >>> print(f"{program.radius:.3f} {program.shift:.3f}")
    0.064 0.047
    """
    check_chance("delta", delta)
    counts = [shots] if train_shots is None else [shots, train_shots]
    if not all(count > 0 for count in counts):
        raise ValueError(f"shots and train_shots must be positive, not {shots!r}, {train_shots!r}")
    radius = sum(noise.deviation(count, delta / rows) for count in counts)
    shift = sum(noise.deviation(count, delta) for count in counts)
    return Program(C, norm, radius, shift)


def implied_delta(
    noise: NoiseModel, shift: float, *, shots: float, train_shots: float, delta: float = 0.01
) -> float:
    """The δ′₂ at which the diagonal term of Eq. 60 equals `shift`, such as a `Solution`'s.

    >>> counts = {"shots": 1024, "train_shots": 400}
    >>> shift = robust_program(NoiseModel(), 40, C=1000, **counts).shift
    >>> round(implied_delta(NoiseModel(), shift, **counts), 6)
    0.01
    """
    estimation_part = shift - noise.deviation(shots, delta)
    return math.exp(-((estimation_part / noise.sigma(train_shots)) ** 2) / 2)
