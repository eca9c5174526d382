"""Programs 47 and 57 beside cvxpy with Clarabel."""

from benchmarks.inputs import MATRICES
from benchmarks.race import robust_row


def measure():
    for matrix in MATRICES:
        for C in 10, 1000:
            target = 100 if matrix.startswith("rank") else 25
            yield robust_row("l2", matrix, 1000, C, target, ["CLARABEL"])
    yield robust_row("l2", "near identity", 1000, 1000, 25, ["CLARABEL"])
    for matrix in "rank 9", "estimated":
        yield robust_row("l2", matrix, 40, 1000, 1, ["CLARABEL"])
