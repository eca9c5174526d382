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
    for i, side, bettor in np.ndindex(log_wealth.shape):
        if log_wealth[i, side, bettor] == -np.inf:
            continue
        bet = (2 * side - 1) * bets[i, bettor]
        total, product = bet * offset + abs(bet) * margin, 1.0
        for j in range(len(weights)):
            tilt, circuit = bet * weights[j], i * len(weights) + j
            # A bet against X is one on 1 - X.
            mirror, slope = (0.0, 1.0) if tilt > 0 else (1.0, -1.0)
            stake = abs(tilt) / planned[i, j]
            u = _pivot(stake, mirror + slope * forecast[i, j], variance[i, j])
            total += abs(tilt) * u + mirror * tilt
            returned = 0
            for entry in range(starts[circuit], starts[circuit + 1]):
                returned += counts[entry]
            if returned < shots[i, j]:
                total += (shots[i, j] - returned) * math.log1p(-stake * u)
            share = shots[i, j] / returned if returned > shots[i, j] else 1.0
            for entry in range(starts[circuit], starts[circuit + 1]):
                gain = stake * (mirror + slope * values[entry] - u)
                if counts[entry] > _MULTIPLIED or share < 1:
                    total += share * counts[entry] * math.log1p(gain)
                    continue
                for _ in range(counts[entry]):
                    product *= 1 + gain
                if not 1e-100 < product < 1e100:
                    total, product = total + math.log(product), 1.0
        log_wealth[i, side, bettor] += total + math.log(product)


@compiled
def total_wealth(log_wealth: np.ndarray) -> np.ndarray:
    """The log of each side's total, of shape (points, 2)."""
    totals = np.full((len(log_wealth), 2), -np.inf)
    for i in range(len(log_wealth)):
        for side in range(2):
            largest, total = log_wealth[i, side].max(), 0.0
            if largest > -np.inf:
                for value in log_wealth[i, side]:
                    total += math.exp(value - largest)
                totals[i, side] = largest + math.log(total)
    return totals
