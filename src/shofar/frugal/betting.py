"""The supermartingale behind every certificate and interval. docs/proofs.md proves it."""

import math

import numpy as np

from shofar.compiling import compiled

# So many factors are multiplied in less time than a logarithm takes.
_MULTIPLIED = 8


@compiled
def log_payoff(
    tilt: float,
    planned: float,
    shots: int,
    values: np.ndarray,
    counts: np.ndarray,
    forecast: float,
    variance: float,
) -> float:
    """The log of a payoff on one circuit's shots, whose mean is at most exp(tilt · E[X]).

    `shots`, of mean `planned`, were asked for, and `counts` of them came back with `values` in
    [0, 1]. Each pays 1 + λ(X - u), with the stake λ = tilt/planned, and the whole is multiplied by
    exp(tilt · u). That is valid for every pivot u that keeps the payoffs positive, so an error in
    X's `forecast` or `variance` costs shots and never validity.
    """
    stake, mirror, slope = abs(tilt) / planned, 0.0, 1.0
    if tilt < 0:
        # Betting on 1 - X keeps the stake positive, where the root below has no cancellation.
        mirror, slope, forecast = 1.0, -1.0, 1 - forecast
    # The best pivot if X were either 0 or `top`, the harshest law of that mean and variance.
    top = forecast + variance / forecast
    reach = stake * top
    root = math.sqrt((1 - reach) ** 2 + 4 * stake * variance / forecast)
    pivot = 2 * forecast / (1 + reach + root)
    total, product, returned = 0.0, 1.0, 0
    for entry in range(len(values)):
        gain, times = stake * (mirror + slope * values[entry] - pivot), counts[entry]
        returned += times
        if times > _MULTIPLIED:
            total += times * math.log1p(gain)
            continue
        for _ in range(times):
            product *= 1 + gain
        if not 1e-100 < product < 1e100:
            total, product = total + math.log(product), 1.0
    total += math.log(product)
    if returned < shots:
        total += (shots - returned) * math.log1p(-stake * pivot)
    elif returned > shots:
        total *= shots / returned
    return total + abs(tilt) * pivot + mirror * tilt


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
    (points, circuits). `starts` cuts `values` and `counts` into those circuits' histograms.
    """
    for i in range(len(log_wealth)):
        for side in range(2):
            wealth = log_wealth[i, side]
            for bettor in range(len(wealth)):
                if wealth[bettor] == -np.inf:
                    continue
                bet = (2 * side - 1) * bets[i, bettor]
                wealth[bettor] += bet * offset + abs(bet) * margin
                for j in range(len(weights)):
                    own = slice(starts[i * len(weights) + j], starts[i * len(weights) + j + 1])
                    wealth[bettor] += log_payoff(
                        bet * weights[j],
                        planned[i, j],
                        shots[i, j],
                        values[own],
                        counts[own],
                        forecast[i, j],
                        variance[i, j],
                    )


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
