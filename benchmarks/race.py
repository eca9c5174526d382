"""The training programs beside the same programs in cvxpy."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.inputs import TRAIN_SHOTS, training_set
from benchmarks.timing import Row, agreement, timed, versioned
from shofar.kernels.noise import NoiseModel
from shofar.svm.convexity import TrainingSet
from shofar.svm.instance import Instance
from shofar.svm.program import robust_program
from shofar.svm.reference import solve_in_cvxpy
from shofar.svm.solve import solve

TOLERANCE = 1e-5
NUMBERS = {"l2": (47, 57), "l1": (62, 68)}
SHOTS = {"l2": 2**12, "l1": 2**16}
THREAD_OPTIONS = {"CLARABEL": {"max_threads": 1}, "HIGHS": {"threads": 1}}


def robust_row(
    norm: str, matrix: str, rows: int, C: float, target: float, solvers: Sequence[str]
) -> Row:
    kernel, labels = training_set(matrix, rows)
    estimated = matrix == "estimated"
    train_shots = TRAIN_SHOTS if estimated else None
    program = robust_program(
        NoiseModel(), rows, C=C, shots=SHOTS[norm], norm=norm, train_shots=train_shots
    )
    seconds, solution = timed(lambda: solve(program, kernel, labels))
    assert len(solution.model.support), "a constant classifier would be too easy to find"
    instance, _ = TrainingSet(kernel, labels, np.ones(rows)).pose(program)
    case = f"Program {NUMBERS[norm][estimated]}, {rows:,} points, {matrix}, C = {C}"
    return against_cvxpy(case, seconds, [instance], [solution.objective], target, solvers)


def against_cvxpy(
    case: str,
    seconds: float,
    instances: list[Instance],
    objectives: list[float],
    target: float,
    solvers: Sequence[str],
) -> Row:
    """Each instance goes to the solver that is quickest to reach our objective."""
    results = [_quickest(*pair, solvers) for pair in zip(instances, objectives, strict=True)]
    times, names, differences = zip(*results, strict=True)
    peer = f"{versioned('cvxpy')}, {' or '.join(sorted(set(names)))}"
    difference = agreement(case, max(differences), TOLERANCE)
    return Row(case, seconds, peer, sum(times), difference, target=target)


def _quickest(
    instance: Instance, objective: float, solvers: Sequence[str]
) -> tuple[float, str, float]:
    best = math.inf, "", math.inf
    for solver in solvers:
        # A solver that has lost the race need not finish it.
        settings = {"solver": solver, "time_limit": min(best[0], 60), **THREAD_OPTIONS[solver]}
        seconds, answer = timed(partial(solve_in_cvxpy, instance, settings))
        difference = abs(instance.evaluate(answer.beta)[0] / objective - 1) if answer else math.inf
        if difference <= TOLERANCE:
            best = min(best, (seconds, solver, difference))
    return best
