"""Ten times the other stages' sizes. Each case has a process of its own, for its peak memory."""

import sys

import shofar
from benchmarks.inputs import points, table
from benchmarks.timing import Row, run_process


def robust_fit():
    X, labels = points(10_000, 8)
    model = shofar.RobustSVC(shofar.FidelityKernel("iqp", scale=0.4), shots=2**12, C=10)
    assert len(model.fit(X, labels).support_)


def gram_matrix():
    assert shofar.FidelityKernel("iqp", scale=0.2)(points(200, 20)[0]).shape == (200, 200)


def selection():
    assert shofar.IsingSelector(20).fit(*table(10_000, 2000)).get_support().sum() == 20


CASES = {
    "`RobustSVC.fit`, 10,000 points, full rank": robust_fit,
    "IQP Gram matrix, 20 qubits × 200 points": gram_matrix,
    "`IsingSelector.fit`, 10,000 rows × 2,000 columns": selection,
}


def measure():
    for case in CASES:
        seconds, gigabytes = run_process([sys.executable, "-m", __name__, case])
        yield Row(case, seconds, gigabytes=gigabytes, target=6)


if __name__ == "__main__":
    CASES[sys.argv[1]]()
