"""Tell a device's bias from its shot noise, and calibrate it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shofar.checks import check_count
from shofar.kernels.noise import NoiseModel

SIGNIFICANCE = 0.01
_REPLICAS = 599


@dataclass(frozen=True)
class BiasReport:
    """How measured overlaps relate to exact ones.

    Attributes
    ----------
    slope, offset, slope_error : the line measured ≈ slope · exact + offset through the pairs of
        different points, and the standard error of its slope.
    diagonal : the mean estimate for a point against itself, or None. It is left out of the line,
        since a compiler can cancel such a circuit and its noise altogether.
    p_value : the chance that shot noise alone would stray as far from the exact overlaps.
    shot_noise, residual : the root mean square of an entry's shot noise, and of what else is left
        around the line. No calibration removes the residual.

    Examples
    --------
    >>> exact = np.linspace(0, 0.9, 10)
    >>> np.round(check_bias(0.6 * exact + 0.1, exact, 10_000, "gates").calibration, 3)
    array([0.6, 0.1])
    """

    slope: float
    offset: float
    slope_error: float
    diagonal: float | None
    p_value: float
    shot_noise: float
    residual: float

    @property
    def biased(self) -> bool:
        """An unbiased device is called biased at most once in a hundred checks."""
        return self.p_value <= SIGNIFICANCE

    @property
    def calibration(self) -> tuple[float, float]:
        """(slope, offset), for `FidelityKernel(calibration=...)`."""
        if not self.slope > 3 * self.slope_error:
            raise ValueError(
                f"cannot calibrate: the slope, {self.slope:.3f} ± {self.slope_error:.3f}, is not "
                "clearly positive; measure more shots, or pairs whose overlaps differ more"
            )
        return self.slope, self.offset

    def __str__(self) -> str:
        verdict = "Biased" if self.biased else "Consistent with shot noise"
        diagonal = "" if self.diagonal is None else f", diagonal {self.diagonal:.3f}"
        return (
            f"{verdict} (p ≤ {self.p_value:.2g}): measured = {self.slope:.3f} × exact "
            f"{self.offset:+.3f}{diagonal}; shot noise {self.shot_noise:.3f}, other scatter "
            f"{self.residual:.3f}"
        )


def check_bias(measured: ArrayLike, exact: ArrayLike, shots: int, circuit: str) -> BiasReport:
    """Compare uncorrected estimates from `shots` shots each with the exact overlaps.

    The two arrays have one shape: a list of pairs or a matrix. The mirrored entries of a symmetric
    matrix count once.

    >>> exact = np.linspace(0, 0.9, 10)
    >>> [check_bias(slope * exact, exact, 1000, "gates").biased for slope in (1.0, 0.8)]
    [False, True]
    """
    noise, shots = NoiseModel(circuit), check_count("shots", shots)
    measured, exact = _entries(measured, exact)
    same = exact > 1 - 1e-9
    diagonal = float(measured[same].mean()) if same.any() else None
    p_value = _p_value(measured, exact, shots, noise)
    measured, exact = measured[~same], exact[~same]
    if len(exact) < 3 or np.ptp(exact) < 1e-9:
        raise ValueError("the check needs at least 3 pairs of different points, of unequal overlap")
    centred = exact - exact.mean()
    leverage = centred / (centred @ centred)
    slope = leverage @ measured
    offset = measured.mean() - slope * exact.mean()
    line = slope * exact + offset
    chance = noise.probability(line)
    variance = noise.factor**2 * chance * (1 - chance) / shots
    excess = max(0, ((measured - line) ** 2).sum() / (len(exact) - 2) - variance.mean())
    slope_error = np.sqrt(leverage**2 @ (variance + excess))
    spreads = float(np.sqrt(variance.mean())), float(np.sqrt(excess))
    return BiasReport(float(slope), float(offset), float(slope_error), diagonal, p_value, *spreads)


def _entries(measured: ArrayLike, exact: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    measured, exact = np.asarray(measured, dtype=float), np.asarray(exact, dtype=float)
    if measured.shape != exact.shape:
        raise ValueError(f"measured has shape {measured.shape}, but exact has {exact.shape}")
    if not (np.isfinite(measured).all() and np.isfinite(exact).all()):
        raise ValueError("the overlaps contain NaN or infinity")
    if measured.ndim == 2 and np.array_equal(measured, measured.T):
        upper = np.triu_indices(len(measured))
        return measured[upper], exact[upper]
    return measured.ravel(), exact.ravel()


def _p_value(measured: np.ndarray, exact: np.ndarray, shots: int, noise: NoiseModel) -> float:
    """A Monte Carlo test, which stays valid at few shots and at overlaps near 0 and 1.

    It looks for a shift, a tilt and excess scatter, and allows for having looked three times.
    """
    chance = noise.probability(exact)
    # One count's worth of spread keeps rounded input from looking impossible where none is due.
    spread = noise.factor * np.sqrt((chance * (1 - chance) + 1 / shots) / shots)
    directions = np.array([np.ones_like(exact), exact - exact.mean()])

    def statistics(estimates: np.ndarray) -> np.ndarray:
        errors = (estimates - exact) / spread
        return np.append(np.abs(directions @ errors), errors @ errors)

    rng = np.random.default_rng(0)
    seen = statistics(measured)
    as_far = sum(statistics(noise.sample(exact, shots, rng)) >= seen for _ in range(_REPLICAS))
    return min(1.0, len(seen) * (1 + int(np.min(as_far))) / (1 + _REPLICAS))
