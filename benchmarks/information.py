"""Pairwise mutual information beside scikit-learn's."""

from itertools import combinations

import numpy as np
from sklearn.metrics import mutual_info_score

from benchmarks.inputs import quantile_codes, table
from benchmarks.timing import Row, agreement, timed, versioned
from shofar.selection.information import pairwise_information


def measure():
    case = "5,000 rows × 200 columns, 5 bins"
    codes = np.ascontiguousarray(quantile_codes(table(5000, 200)[0]).T)
    seconds, ours = timed(lambda: pairwise_information(codes))
    peer_seconds, theirs = timed(
        lambda: [mutual_info_score(*two) for two in combinations(codes, 2)]
    )
    difference = agreement(case, np.abs(ours[np.triu_indices(len(codes), 1)] - theirs).max(), 1e-9)
    yield Row(case, seconds, versioned("scikit-learn"), peer_seconds, difference, target=500)
