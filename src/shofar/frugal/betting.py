"""The supermartingale behind every certificate. docs/proofs.md proves it."""

import math

import numba
import numpy as np

# A bettor whose log wealth is this low is given up. That is always valid, and saves most work.
_RUIN = -14.0


@numba.njit(cache=True)
def log_payoff(tilt: float, planned: float, shots: int, successes: int, forecast: float) -> float:
    """The log of a payoff on one circuit's shots, whose mean is at most exp(tilt · p).

    `planned` is the mean of `shots`. Each shot X pays 1 + λ(X - u), with the stake
    λ = tilt/planned, and the whole is multiplied by exp(tilt · u). That is valid for every pivot
    u that keeps the payoffs positive, so an error in u costs shots and never validity. The best
    u solves u + λu(1 - u) = `forecast`.
    """
    stake, mirror = abs(tilt) / planned, 0.0
    if tilt < 0:
        # Betting on failures keeps the stake positive, where the root below has no cancellation.
        mirror, successes, forecast = tilt, shots - successes, 1 - forecast
    pivot = 2 * forecast / (1 + stake + math.sqrt((1 - stake) ** 2 + 4 * stake * (1 - forecast)))
    won = successes * math.log1p(stake * (1 - pivot))
    lost = (shots - successes) * math.log1p(-stake * pivot)
    return won + lost + abs(tilt) * pivot + mirror


@numba.njit(cache=True)
def settle_bets(
    log_wealth: np.ndarray,
    bets: np.ndarray,
    weights: np.ndarray,
    offset: float,
    margin: float,
    planned: np.ndarray,
    shots: np.ndarray,
    successes: np.ndarray,
    forecast: np.ndarray,
) -> np.ndarray:
    """Add one round to `log_wealth`, in place, and return the log of each side's total wealth.

    With g = weights·p + offset, side 0 bets against g ≥ margin and side 1 against g ≤ -margin.
    `log_wealth` has the shape (points, 2, bettors), the positive `bets` θ have (points, bettors),
    and the last four arguments have (points, circuits).
    """
    totals = np.empty((len(log_wealth), 2))
    for i in range(len(log_wealth)):
        for side in range(2):
            wealth = log_wealth[i, side]
            for bettor in range(len(wealth)):
                if wealth[bettor] < _RUIN:
                    wealth[bettor] = -np.inf
                    continue
                bet = (2 * side - 1) * bets[i, bettor]
                wealth[bettor] += bet * offset + abs(bet) * margin
                for j in range(len(weights)):
                    wealth[bettor] += log_payoff(
                        bet * weights[j],
                        planned[i, j],
                        shots[i, j],
                        successes[i, j],
                        forecast[i, j],
                    )
            totals[i, side] = _log_sum(wealth)
    return totals


@numba.njit(cache=True)
def _log_sum(logs: np.ndarray) -> float:
    largest, total = logs.max(), 0.0
    if largest == -np.inf:
        return largest
    for value in logs:
        total += math.exp(value - largest)
    return largest + math.log(total)
