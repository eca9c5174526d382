"""The paper's closed-form statements, evaluated directly."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from shofar.kernels.noise import NoiseModel
from shofar.reliability.bounds import bernoulli_proxy

_ROUND_OFF = 1e-9
# Columns of success chances against rows of tilts.
_CHANCES = np.arange(1, 100)[:, None] / 100
_TILTS = np.linspace(-10, 10, 400)


def identities(depolarizing: float) -> pd.DataFrame:
    """Each statement as `found ≤ at_most`, at the worst case found."""
    rows = [
        (
            "Fact 1",
            "A binomial's variance is a sub-Gaussian proxy",
            *_proxy_excess(_CHANCES * (1 - _CHANCES)),
        ),
        ("Eq. 26", "c²/4N is a sub-Gaussian proxy", *_proxy_excess(NoiseModel().sigma(1) ** 2)),
        (
            "Eq. 79",
            "Its formula is a sub-Gaussian proxy",
            *_proxy_excess(bernoulli_proxy(_CHANCES)),
        ),
        ("Eq. 77", "GATES never has more variance than SWAP", *_variance_ratio()),
        ("Theorem 5", "Eq. 108 suffices, with no factor 2 for two sides", *_two_sided_error()),
        ("Eq. 116", "It follows from Eq. 115", *_lost_signal(depolarizing)),
        (
            "Algorithm 1",
            "It stops only when failures are rarer than δ",
            *_reset_counter(),
        ),
    ]
    table = pd.DataFrame(rows, columns=["source", "statement", "quantity", "found", "at_most"])
    return table.assign(holds=table["found"] <= table["at_most"] + _ROUND_OFF)


def _proxy_excess(proxy: np.ndarray | float) -> tuple[str, float, float]:
    cumulant = np.log1p(_CHANCES * np.expm1(_TILTS)) - _CHANCES * _TILTS
    ratio = cumulant / (proxy * _TILTS**2 / 2)
    return "One shot's log moment generating function over Eq. 1's bound", ratio.max(), 1


def _variance_ratio() -> tuple[str, float, float]:
    def variance(noise: NoiseModel) -> np.ndarray:
        return noise.factor**2 * binom.var(1, noise.probability(_CHANCES))

    ratio = variance(NoiseModel("gates")) / variance(NoiseModel("swap"))
    return "Variance of GATES over that of SWAP", ratio.max(), 1


def _two_sided_error() -> tuple[str, float, float]:
    shots, precision = 3, 0.49
    errors = np.abs(np.arange(shots + 1) / shots - 0.5)
    chance = binom.pmf(np.flatnonzero(errors > precision), shots, 0.5).sum()
    quantity = f"Chance that one entry of ½ errs by over {precision} at N = {shots}"
    return quantity, chance, np.exp(-2 * shots * precision**2)


def _lost_signal(depolarizing: float) -> tuple[str, float, float]:
    orthogonal, equal = NoiseModel(depolarizing=depolarizing).depolarize([0.0, 1.0])
    quantity = f"Share of the signal that Eq. 115's channel removes at λ = {depolarizing}"
    return quantity, 1 - (equal - orthogonal), depolarizing**2


def _reset_counter() -> tuple[str, float, float]:
    """The printed loop, with its own constants, on a classifier that fails every trial."""
    delta, failed = 0.01, np.ones(200, dtype=bool)
    # The counter is zeroed in each trial, so only the last one counts.
    stops = failed[-1] / len(failed) < delta
    return "Failure rate at which the printed loop can stop", failed.mean() * stops, delta
