"""What it takes to make programs 57 and 68 convex."""

import math

import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.store import Arrays
from shofar.svm.program import implied_delta
from shofar.svm.variants import PROGRAMS


def convexity_cost(arrays: Arrays, delta: float) -> pd.DataFrame:
    """The δ′₂ that each estimated program's shift implies at the largest N, where it is least."""
    rows = []
    for name, variant in PROGRAMS.items():
        if variant.estimated:
            shots, shift = arrays["shots"][-1], arrays[f"{name}/gates/shift"][-1]
            train_shots = int(arrays[f"train_shots/{variant.norm}"])
            implied = implied_delta(
                NoiseModel(), shift, shots=shots, train_shots=train_shots, delta=delta
            )
            rows.append((name, train_shots, implied, not math.isclose(implied, delta)))
    return pd.DataFrame(rows, columns=["program", "train_shots", "implied_delta", "shift_raised"])
