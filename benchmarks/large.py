"""Ten times the other stages' sizes. Each case has a process of its own, for its peak memory."""

import sys
from functools import partial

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


def frugal_fit(rows):
    assert len(shofar.FrugalSVC(shofar.FidelityKernel("iqp", 0.4)).fit(*points(rows, 8)).support_)


def probes(rows):
    X, labels = points(rows, 8)
    model = shofar.ProbeClassifier(shofar.FidelityKernel("iqp", 0.4)).fit(X, labels)
    assert model.measure(X)["certified"].mean() > 0.9


def probes_from_counts(rows):
    model = shofar.ProbeClassifier(shofar.FidelityKernel("iqp", 0.4), train_budget=200 * rows)
    assert model.fit(*points(rows, 8)).probes_


def regression(rows):
    X, _ = points(rows, 8)
    model = shofar.ProbeRegressor(shofar.FidelityKernel("iqp", 0.4)).fit(X, X[:, 0] + X[:, 1])
    assert model.measure(X)["shots"].all()


def on_a_device(rows):
    kernel = shofar.FidelityKernel("iqp", 0.4, device="lightning.qubit")
    model = shofar.ProbeClassifier(kernel, max_shots=1000).fit(*points(rows, 8))
    assert model.measure(points(rows, 8)[0])["shots"].all()


def choose_embedding(rows):
    kernel, data = shofar.FidelityKernel("iqp", 0.4), points(rows, 8)
    assert shofar.assess_kernel(kernel, *data).verdict
    assert shofar.train_for_shots(shofar.align(kernel, *data), *data).scale.any()


def chain_matrix():
    assert shofar.FidelityKernel("chain", 0.1)(points(2000, 100)[0]).shape == (2000, 2000)


def projected_matrix():
    assert shofar.ProjectedKernel("iqp", 0.4)(points(5000, 10)[0]).shape == (5000, 5000)


CASES = {
    **{
        f"{case}, 8 qubits × {rows:,} points": partial(job, rows)
        for case, job, usual in [
            ("`ProbeClassifier.fit` and `measure`", probes, 10_000),
            ("`ProbeClassifier.fit` on 200 shots a row", probes_from_counts, 10_000),
            ("`ProbeClassifier.fit` and `measure` on `lightning.qubit`", on_a_device, 100),
            ("`ProbeRegressor.fit` and `measure`", regression, 1000),
            ("`assess_kernel`, `align` and `train_for_shots`", choose_embedding, 100),
            ("`FrugalSVC.fit`", frugal_fit, 1000),
        ]
        for rows in (usual, 10 * usual)
    },
    "`chain` Gram matrix, 100 qubits × 2,000 points": chain_matrix,
    "`ProjectedKernel`, 10 qubits × 5,000 points": projected_matrix,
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
