"""A whole `FrugalSVC.fit` beside just its linear programs in cvxpy."""

from functools import partial
from unittest.mock import patch

from benchmarks.inputs import training_set
from benchmarks.race import against_cvxpy
from benchmarks.timing import timed
from shofar import FrugalSVC
from shofar.svm import solve

# The likely winner goes first, as it sets the time limit of the next.
SOLVERS = {"rank 9": ["HIGHS", "CLARABEL"], "full rank": ["CLARABEL", "HIGHS"]}


def measure():
    for matrix, solvers in SOLVERS.items():
        for C in "auto", 10:
            model = FrugalSVC("precomputed", C=C, circuit="gates")
            fit = partial(model.fit, *training_set(matrix, 1000))
            seconds, _ = timed(fit)
            problems, objectives = programs_of(fit)
            case = f"1,000 points, {matrix}, C = {C}, programs: {len(problems)}"
            yield against_cvxpy(case, seconds, problems, objectives, 20, solvers)


def programs_of(fit):
    """The problems that `fit` solves, and the objectives that it reaches."""
    optimum = solve._certified_optimum
    with patch.object(solve, "_certified_optimum", wraps=optimum) as spy:
        fit()
    calls = [call.args for call in spy.call_args_list]
    return [problem for problem, *_ in calls], [optimum(*call)[1] for call in calls]
