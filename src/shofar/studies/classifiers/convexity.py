"""What it takes to make programs 57 and 68 convex."""

import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.studies.fits import PROGRAMS
from shofar.studies.store import Arrays
from shofar.svm.program import implied_delta


def convexity_cost(arrays: Arrays, delta: float) -> pd.DataFrame:
    """Each estimated program's T, and the least δ′₂ that its diagonal shift implies at any N."""
    rows = []
    for name, variant in PROGRAMS.items():
        if variant.estimated:
            train_shots = int(arrays[f"train_shots/{variant.norm}"])
            least = min(
                implied_delta(
                    NoiseModel(), shift, shots=shots, train_shots=train_shots, delta=delta
                )
                for shots, shift in zip(arrays["shots"], arrays[f"{name}/gates/shift"], strict=True)
            )
            rows.append((name, train_shots, least))
    return pd.DataFrame(rows, columns=["program", "train_shots", "implied_delta"])
