"""The supermartingale behind every certificate and interval. docs/proofs.md proves it."""

import math

import numpy as np

from shofar.compiling import compiled

# So many factors are multiplied in less time than a logarithm takes.
_MULTIPLIED = 8


@compiled
def _pivot(stake: float, forecast: float, variance: float) -> float:
    """The best u for a positive stake, were X either 0 or one value, of that mean and variance.

    No law of X is harsher. The root is written so that it has no cancellation.
    """
    spread = stake * variance / forecast
    reach = stake * forecast + spread
    return 2 * forecast / (1 + reach + math.sqrt((1 - reach) ** 2 + 4 * spread))


@compiled
def settle_bets(
    log_wealth: np.ndarray,
    bets: np.ndarray,
    weights: np.ndarray,
    offset: float,
    margin: float,
    planned: np.ndarray,
    shots: np.ndarray,
    forecast: np.ndarray,
    variance: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add one round to `log_wealth`, of shape (points, 2, bettors), in place.

    With g = weights·E[X] + offset, side 0 bets against g ≥ margin and side 1 against g ≤ -margin.
    The positive `bets` θ have the shape (points, bettors), and the four arrays after `margin`
    (points, circuits). `shots`, of mean `planned`, were asked for. `starts` cuts the `values` in
    [0, 1] that came back, and their `counts`, into those circuits' histograms.

    With the stake λ = θw/planned, a shot pays 1 + λ(X - u), and a circuit exp(θwu) besides. That is
    fair for every pivot u that keeps the payoffs positive, so an error in X's `forecast` or
    `variance` costs shots and never validity.
    """
    # Both sides' bettors lie in one row, so that the work on each outcome is vectorised.
    wealth, bettors = log_wealth.reshape(len(bets), -1), bets.shape[1]
    live = np.empty(2 * bettors, dtype=np.int64)
    bet, total, product, stake, mirror, slope, u = np.empty((7, 2 * bettors))
    for i in range(len(bets)):
        alive = 0
        for side in range(2):
            for bettor in range(bettors):
                live[alive], bet[alive] = side * bettors + bettor, (2 * side - 1) * bets[i, bettor]
                alive += wealth[i, live[alive]] > -np.inf
        for k in range(alive):
            total[k], product[k] = bet[k] * offset + abs(bet[k]) * margin, 1.0
        for j in range(len(weights)):
            first, last = starts[i * len(weights) + j], starts[i * len(weights) + j + 1]
            returned = 0
            for entry in range(first, last):
                returned += counts[entry]
            for k in range(alive):
                tilt = bet[k] * weights[j]
                # A bet against X is one on 1 - X.
                mirror[k], slope[k] = (0.0, 1.0) if tilt > 0 else (1.0, -1.0)
                stake[k] = abs(tilt) / planned[i, j]
                u[k] = _pivot(stake[k], mirror[k] + slope[k] * forecast[i, j], variance[i, j])
                total[k] += abs(tilt) * u[k] + mirror[k] * tilt
                if returned < shots[i, j]:
                    total[k] += (shots[i, j] - returned) * math.log1p(-stake[k] * u[k])
            share = shots[i, j] / returned if returned > shots[i, j] else 1.0
            for entry in range(first, last):
                value, extreme = values[entry], False
                if counts[entry] > _MULTIPLIED or share < 1:
                    for k in range(alive):
                        gain = stake[k] * (mirror[k] + slope[k] * value - u[k])
                        total[k] += share * counts[entry] * math.log1p(gain)
                    continue
                for _ in range(counts[entry]):
                    for k in range(alive):
                        product[k] *= 1 + stake[k] * (mirror[k] + slope[k] * value - u[k])
                        extreme |= (product[k] < 1e-100) | (product[k] > 1e100)
                for k in range(alive * extreme):
                    total[k], product[k] = total[k] + math.log(product[k]), 1.0
        for k in range(alive):
            wealth[i, live[k]] += total[k] + math.log(product[k])


@compiled
def total_wealth(log_wealth: np.ndarray) -> np.ndarray:
    """The log of each side's total, of shape (points, 2)."""
    totals = np.full((len(log_wealth), 2), -np.inf)
    for i in range(len(log_wealth)):
        for side in range(2):
            largest, total = -np.inf, 0.0
            for bettor in range(log_wealth.shape[2]):
                largest = max(largest, log_wealth[i, side, bettor])
            for bettor in range(log_wealth.shape[2]):
                if log_wealth[i, side, bettor] > -np.inf:
                    total += math.exp(log_wealth[i, side, bettor] - largest)
            if total:
                totals[i, side] = largest + math.log(total)
    return totals
