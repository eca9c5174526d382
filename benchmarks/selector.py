"""`IsingSelector.fit` beside fast-select's mRMR, in a warm process and in new ones."""

import sys
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import quantile_codes, table
from benchmarks.timing import Row, agreement, run_process, timed, versioned

FEATURES = 20


def with_shofar(X, y):
    from shofar import IsingSelector

    return IsingSelector(FEATURES).fit(X, y)


def with_fast_select(codes, y):
    from fast_select import mRMR

    return mRMR(FEATURES, backend="cpu").fit(codes, y)


def prepared(name):
    """fast-select takes only discrete columns, and its binning is not timed."""
    X, y = table(5000, 200)
    if name == "shofar":
        return partial(with_shofar, X, y)
    return partial(with_fast_select, quantile_codes(X), y)


def measure():
    peer, names = versioned("fast-select"), ("shofar", "peer")
    for name in names:
        prepared(name)()
    (seconds, ours), (peer_seconds, theirs) = (timed(prepared(name)) for name in names)
    # One optimises and the other is greedy, so compare what they choose by: MI, in nats.
    errors = ours.redundancy_ - np.log(2) * theirs.redundancy_matrix_
    difference = agreement("selection", np.abs(np.triu(errors, 1)).max(), 1e-6)
    yield Row("Warm", seconds, peer, peer_seconds, difference, target=2)
    with TemporaryDirectory() as cache:
        for case, target in ("Cold: nothing compiled yet", 2), ("New process, compiled", None):
            seconds, peer_seconds = (
                run_process([sys.executable, "-m", __name__, name], NUMBA_CACHE_DIR=cache)[0]
                for name in names
            )
            yield Row(case, seconds, peer, peer_seconds, difference, target=target)


if __name__ == "__main__":
    prepared(sys.argv[1])()
