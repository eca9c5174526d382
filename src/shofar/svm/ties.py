"""One answer where many β are equally good, so that round-off never chooses.

For the linear program, each row's coefficient has a fixed price near 1, drawn once at random.
Of the tied β, one vertex is then the cheapest, and its support vectors are linearly independent.
"""

import numpy as np
from scipy.linalg import orth, qr
from scipy.optimize import Bounds, LinearConstraint, milp

from shofar.svm.convexity import shifted
from shofar.svm.instance import Instance
from shofar.svm.model import KernelModel

_PRICE_SPREAD = 0.01
# A multiplier or a column's worth is at its bound if it is this close.
_AT_BOUND, _FULL_WORTH = 1e-6, 1 - 1e-5
_DEPENDENT, _SATISFIED = 1e-11, 1e-9
_CORRECTIONS = 8
_FEW_ROWS = 64
# Past these sizes, settling a tie takes longer than training did.
_MOST_COLUMNS, _HIGHEST_RANK = 2000, 300


def chosen_optimum(instance: Instance, alpha: np.ndarray) -> np.ndarray | None:
    """The cheapest optimum of the linear program, or None if it has only one.

    Any optimal `alpha` describes them all, by complementary slackness: it says which columns may
    be used, with which sign, and which rows lie inside, on and outside the margin.
    """
    labels = instance.labels
    pull = instance.kernel @ (labels * alpha)
    columns = np.flatnonzero(np.abs(pull) >= _FULL_WORTH)
    outside, inside = alpha <= _AT_BOUND * alpha.max(), alpha >= (1 - _AT_BOUND) * instance.costs
    signs = np.sign(pull[columns])
    scores = np.column_stack([instance.kernel[columns].T * signs, np.ones(len(labels))])
    fixed = scores[~(inside | outside)]
    if len(fixed) > len(columns):
        pivots = np.abs(qr(fixed, mode="r", check_finite=False)[0].diagonal())
        if pivots.min() > _DEPENDENT * pivots.max():
            return None
    margins, prices = labels[:, None] * scores, np.r_[_prices(columns), 0]
    low, high = np.where(inside, -np.inf, 1), np.where(outside, np.inf, 1)
    bounds = Bounds(np.r_[np.zeros(len(columns)), -np.inf])
    # The rows on the margin mostly fix the function, so others are added only if they are broken.
    rows = ~(inside | outside) | (len(labels) <= _FEW_ROWS)
    while True:
        kept = LinearConstraint(margins[rows], low[rows], high[rows])
        # The matrix is dense, and presolving it takes longer than solving.
        sizes = milp(prices, constraints=kept, bounds=bounds, options={"presolve": False}).x
        if sizes is None:
            return None
        faults = np.maximum(low - margins @ sizes, margins @ sizes - high) * ~rows
        if faults.max() <= _SATISFIED:
            return np.bincount(columns, signs * sizes[:-1], len(labels))
        rows[np.argsort(-faults)[: max(rows.sum(), _FEW_ROWS)]] = True


def sharpened_optimum(instance: Instance, beta: np.ndarray, alpha: np.ndarray) -> np.ndarray | None:
    """A robust L1 program's optimum to round-off, or None if it is not found near `beta`.

    The optimum is unique, but so flat that a gap of 1e-10 can leave β open by 1e-4. Once the
    support and the rows on the margin are known, linear equations fix it.
    """
    kernel, labels, costs = instance.kernel, instance.labels, instance.costs
    program = instance.program
    signs = np.sign(beta) * (np.abs(beta) > _AT_BOUND * np.abs(beta).max())
    scores = kernel @ beta + instance.evaluate(beta)[1]
    slack = 1 + program.radius * program.size(beta) - labels * scores
    on_margin = np.minimum(alpha / alpha.max(), 1 - alpha / costs) > np.abs(slack)
    on_margin[np.abs(slack).argmin()] = True
    inside = (slack > 0) & ~on_margin
    for _ in range(_CORRECTIONS):
        support = np.flatnonzero(signs)
        size = len(support) + 1
        if size + on_margin.sum() > _HIGHEST_RANK:
            return None
        margins = labels[:, None] * kernel[support].T - program.radius * signs[support]
        margins = np.column_stack([margins, labels])
        system = np.zeros((size + on_margin.sum(),) * 2)
        system[: size - 1, : size - 1] = shifted(kernel[np.ix_(support, support)], program.shift)
        system[size:, :size], system[:size, size:] = margins[on_margin], -margins[on_margin].T
        wanted = np.r_[costs[inside] @ margins[inside], np.ones(on_margin.sum())]
        solved = np.linalg.lstsq(system, wanted)[0]
        beta, alpha = np.bincount(support, solved[: size - 1], len(labels)), costs * inside
        alpha[on_margin], slack = solved[size:], 1 - margins @ solved[:size]
        pull = kernel @ (labels * alpha - beta) - program.shift * beta
        columns = np.where(signs, -signs * beta, np.abs(pull) / (program.radius * alpha.sum()) - 1)
        rows = np.where(inside, -slack, slack)
        rows[on_margin] = np.maximum(-alpha / alpha.max(), alpha / costs - 1)[on_margin]
        if max(columns.max(), rows.max()) <= _SATISFIED:
            return beta
        # Mend the worst of the conditions for an optimum.
        if columns.max() > rows.max():
            column = columns.argmax()
            signs[column] = 0 if signs[column] else np.sign(pull[column])
        else:
            row = rows.argmax()
            inside[row], on_margin[row] = on_margin[row] and alpha[row] > 0, not on_margin[row]
    return None


def without_redundant_support(model: KernelModel, kernel: np.ndarray) -> KernelModel:
    """The same function of every point, on linearly independent support vectors.

    >>> twice = KernelModel(np.array([1.0, 2.0]), 0.0)
    >>> without_redundant_support(twice, np.ones((2, 2))).beta.round(9)
    array([0., 3.])
    """
    support = model.support
    if not 1 < len(support) <= _MOST_COLUMNS:
        return model
    basis = orth(kernel[np.ix_(support, support)], _DEPENDENT).T
    if len(basis) == len(support) or len(basis) > _HIGHEST_RANK:
        return model
    function = basis @ model.beta[support]
    same = LinearConstraint(np.hstack([basis, -basis]), function, function)
    parts = milp(np.tile(_prices(support), 2), constraints=same).x
    if parts is None:
        return model
    beta = np.subtract(*parts.reshape(2, -1))
    beta[np.abs(beta) < 1e-9 * np.abs(beta).max()] = 0
    return KernelModel(np.bincount(support, beta, len(kernel)), model.intercept)


def _prices(rows: np.ndarray) -> np.ndarray:
    return 1 + _PRICE_SPREAD * np.random.default_rng(0).random(rows.max(initial=0) + 1)[rows]
