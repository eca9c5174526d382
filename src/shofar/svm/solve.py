"""Training: solve a program, certify the answer by its duality gap, and prune it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shofar.svm.convexity import TrainingSet
from shofar.svm.instance import Answer, Instance, constant_objective
from shofar.svm.model import KernelModel
from shofar.svm.program import Program
from shofar.svm.rounds import answers
from shofar.svm.ties import chosen_optimum, sharpened_optimum

SOLVERS = ("auto", "cvxpy")
MAX_ROWS = 20_000
# Beyond this, cvxpy takes many minutes and gigabytes.
MAX_FALLBACK_ROWS = 2_000
SOUGHT_GAP = 1e-7
ACCEPTED_GAP = 1e-6
PRUNING_LEVEL = 1e-6
_SHARP_GAP = 1e-13
_BAND = 64


class SolverError(RuntimeError):
    """No solver reached a certified optimum.

    >>> issubclass(SolverError, RuntimeError)
    True
    """


@dataclass(frozen=True)
class Solution:
    """A certified optimum.

    Attributes
    ----------
    model : the pruned classifier. Its support is empty in the constant regime.
    objective : the program's optimal value, taken before pruning.
    gap : the optimum is proved to be at least (1 - gap) × objective.
    shift : the diagonal shift that was used, which is raised if convexity needs it.

    Examples
    --------
    >>> solution = solve(Program(10), np.eye(2), np.array([1, -1]))
    >>> round(solution.objective, 6), solution.gap < 1e-6
    (1.0, True)
    """

    model: KernelModel
    objective: float
    gap: float
    shift: float


def solve(
    program: Program,
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    solver: str = "auto",
) -> Solution:
    """Train `program` on a symmetric (rows, rows) kernel matrix and (rows,) labels of ±1.

    `weights` multiply each row's C, and a row of weight 0 is left out. `solver` is "auto" or
    "cvxpy", the reference. Raises `SolverError` rather than return an uncertified answer.

    >>> from shofar.svm.program import nominal_program
    >>> solve(nominal_program(10), np.eye(2), np.array([1, -1])).model.beta.round(6)
    array([ 1., -1.])
    """
    return solve_sweep([program], kernel, labels, weights, solver)[0]


def solve_sweep(
    programs: Iterable[Program],
    kernel: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    solver: str = "auto",
    *,
    hint: Sequence[int] | np.ndarray = (),
) -> list[Solution]:
    """`solve` for each program. They share work, most of all if neighbours are alike.

    A `hint` of the rows that an L1 program is likely to keep saves time, and changes no answer.

    >>> fits = solve_sweep([Program(0.5), Program(10)], np.eye(2), np.array([1, -1]))
    >>> [fit.model.beta.round(6) for fit in fits]
    [array([ 0.5, -0.5]), array([ 1., -1.])]
    """
    if solver not in SOLVERS:
        raise ValueError(f"solver must be 'auto' or 'cvxpy', not {solver!r}")
    kernel, labels = np.asarray(kernel, dtype=float), np.asarray(labels, dtype=float)
    weights = np.ones(labels.shape) if weights is None else np.asarray(weights, dtype=float)
    _check(kernel, labels, weights)
    used = np.flatnonzero(weights)
    if len(used) < len(labels):
        kernel = kernel[np.ix_(used, used)]
    training_set = TrainingSet(np.ascontiguousarray(kernel), labels[used], weights[used])
    solutions, start = [], np.flatnonzero(np.isin(used, hint))
    for program in programs:
        instance, shift = training_set.pose(program)
        beta, objective, bound = _certified_optimum(instance, solver, start)
        beta = _prune(instance, beta, bound)
        start = np.flatnonzero(beta) if program.norm == "l1" else used[:0]
        model = KernelModel(np.bincount(used, beta, len(labels)), instance.evaluate(beta)[1])
        solutions.append(Solution(model, objective, max(0.0, 1 - bound / objective), shift))
    return solutions


def _check(kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
    rows = labels.size
    if rows > MAX_ROWS:
        raise ValueError(f"training takes at most {MAX_ROWS:,} rows, not {rows:,}")
    if (kernel.shape, labels.shape, weights.shape) != ((rows, rows), (rows,), (rows,)):
        raise ValueError(
            f"{rows} labels need a {rows}×{rows} kernel matrix and {rows} weights, "
            f"not shapes {kernel.shape} and {weights.shape}"
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise ValueError("weights must be finite and not negative")
    if set(labels[weights > 0]) != {-1, 1}:
        raise ValueError("labels must be +1 or -1, and each class needs a row of positive weight")
    if not np.isfinite(kernel).all():
        raise ValueError("the kernel matrix holds NaN or infinity")
    # A transpose is several times quicker in bands that fit the processor's cache.
    bands = (slice(first, first + _BAND) for first in range(0, rows, _BAND))
    skew = max(np.abs(kernel[b, : b.stop] - kernel[: b.stop, b].T).max() for b in bands)
    if skew > 1e-9 * max(kernel.max(), -kernel.min()):
        raise ValueError(f"the kernel matrix is not symmetric: off by {skew:.2g}")


def _certified_optimum(
    instance: Instance, solver: str, start: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """An optimal β, its objective, and the lower bound that proves it optimal."""
    attempts = [answers(instance, start)] if solver == "auto" else []
    if solver == "cvxpy" or len(instance.labels) <= MAX_FALLBACK_ROWS:
        attempts.append(_reference_answers(instance))
    constant = constant_objective(instance.labels, instance.costs)
    best, objective = np.zeros(len(instance.labels)), constant
    # Where the constant classifier is optimal, its own multipliers often prove it at once.
    alpha = instance.costs
    bound = max(0.0, instance.lower_bound(Answer(best, alpha)))
    if bound >= (1 - SOUGHT_GAP) * constant:
        return best, constant, bound
    for attempt in attempts:
        for answer in attempt:
            if (proved := instance.lower_bound(answer)) > bound:
                bound, alpha = proved, answer.alpha
            if bound >= (1 - SOUGHT_GAP) * constant:
                return np.zeros_like(best), constant, bound
            beta, value = _stretch(instance, answer.beta, bound)
            if value < objective:
                best, objective = beta, value
            if bound >= (1 - SOUGHT_GAP) * objective:
                break
        if bound >= (1 - ACCEPTED_GAP) * objective:
            if (chosen := _untied(instance, best, alpha, 1 - bound / objective)) is not None:
                beta, value = _stretch(instance, chosen, bound)
                if bound >= (1 - ACCEPTED_GAP) * value:
                    return beta, value, bound
            return best, objective, bound
    raise SolverError(
        f"no solver closed the duality gap, which stays at {1 - bound / objective:.1g}: "
        f"C = {instance.program.C:g} may be too large for so ill-conditioned a kernel matrix"
    )


def _untied(
    instance: Instance, beta: np.ndarray, alpha: np.ndarray, gap: float
) -> np.ndarray | None:
    """The one answer of an L1 program, if `beta` may be another."""
    if instance.program.linear:
        return chosen_optimum(instance, alpha)
    if (
        instance.program.norm == "l1"
        and instance.program.radius
        and gap > _SHARP_GAP
        and beta.any()
    ):
        return sharpened_optimum(instance, beta, alpha)
    return None


def _reference_answers(instance: Instance) -> Iterator[Answer]:
    from shofar.svm.reference import reference_answers  # cvxpy takes a second to import

    yield from reference_answers(instance)


def _prune(instance: Instance, beta: np.ndarray, bound: float) -> np.ndarray:
    negligible = np.abs(beta) < PRUNING_LEVEL * np.abs(beta).max()
    return (
        _stretch(instance, np.where(negligible, 0.0, beta), bound)[0] if negligible.any() else beta
    )


def _stretch(instance: Instance, beta: np.ndarray, bound: float) -> tuple[np.ndarray, float]:
    """β and its objective, lengthened by a hair if that helps.

    Round-off and pruning leave margins just short of 1, and a large C magnifies that.
    """
    best, objective = beta, instance.evaluate(beta)[0]
    for excess in 10.0 ** np.arange(-10, -3):
        if bound >= (1 - SOUGHT_GAP) * objective:
            break
        value = instance.evaluate((1 + excess) * beta)[0]
        if not value < objective:
            break
        best, objective = (1 + excess) * beta, value
    return best, objective
