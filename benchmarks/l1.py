"""Programs 62 and 68 beside the quickest of cvxpy's open solvers."""

from benchmarks.inputs import MATRICES
from benchmarks.race import robust_row

SOLVERS = ["CLARABEL", "HIGHS"]


def measure():
    for matrix in MATRICES:
        yield robust_row("l1", matrix, 1000, 1000, 20, SOLVERS)
    for matrix in "rank 9", "estimated":
        yield robust_row("l1", matrix, 40, 1000, 1, SOLVERS)
