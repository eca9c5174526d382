"""`IsingSelector.fit` beside fast-select's mRMR, in a warm process and in new ones."""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import quantile_codes, table
from benchmarks.timing import Row, agreement, run_process, timed, versioned

FEATURES = 20


def with_shofar(X, y, conditional):
    from shofar import IsingSelector

    return IsingSelector(FEATURES, conditional=conditional).fit(X, y)


def with_fast_select(codes, y):
    from fast_select import mRMR

    return mRMR(FEATURES, backend="cpu").fit(codes, y)


def prepared(name):
    """fast-select takes only discrete columns, and its binning is not timed."""
    X, y = table(5000, 200)
    if name == "peer":
        return partial(with_fast_select, quantile_codes(X), y)
    # The fixed model is mRMR's own objective. The default also counts synergy, and tunes.
    return partial(with_shofar, X, y, "auto" if name == "default" else False)


def new_process(name, cache):
    """The whole process's seconds, and those after scikit-learn made the table."""
    report = Path(cache) / "seconds"
    command = [sys.executable, "-m", __name__, name, report]
    return run_process(command, NUMBA_CACHE_DIR=cache)[0], float(report.read_text())


def measure():
    names = "default", "fixed", "peer"
    for name in names:
        prepared(name)()
    warm, fits = zip(*(timed(prepared(name)) for name in names), strict=True)
    # One optimises and the other is greedy, so compare what they choose by: MI, in nats.
    errors = [fit.redundancy_ - np.log(2) * fits[-1].redundancy_matrix_ for fit in fits[:2]]
    difference = agreement("selection", np.abs(np.triu(errors, 1)).max(), 1e-6)
    with TemporaryDirectory() as cache:
        cold = [new_process(name, cache)[0] for name in names]
        runs = [[new_process(name, cache) for name in names] for _ in range(3)]
    whole, own = np.min(runs, axis=0).T
    for case, (default, fixed, peer) in {
        "Warm": warm,
        "Cold: nothing compiled yet": cold,
        "New process, compiled": whole,
        "New process, after scikit-learn's import": own,
    }.items():
        for model, seconds in ("`conditional=False`", fixed), ("default", default):
            yield Row(
                f"{case}; {model}", seconds, versioned("fast-select"), peer, difference, target=2
            )


if __name__ == "__main__":
    job = prepared(sys.argv[1])
    start = time.perf_counter()
    job()
    Path(sys.argv[2]).write_text(str(time.perf_counter() - start))
