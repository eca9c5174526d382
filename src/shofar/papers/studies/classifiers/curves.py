"""Accuracy and reliability against N, by Monte Carlo (Figures 1, 4 and 5)."""

import numpy as np
import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.fits import nominal_model, robust_models
from shofar.papers.studies.store import Arrays
from shofar.reliability.simulation import Trials, relative_accuracy, simulate
from shofar.streams import stream
from shofar.svm.variants import NOMINAL


def scores(
    outcome: Trials, ideal: np.ndarray, nominal: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    """`reliability` is against the model's own `ideal` labels, `agreement` against `nominal`'s."""
    accuracy = outcome.accuracy(truth)
    return {
        "accuracy": accuracy.mean(),
        "worst_accuracy": accuracy.min(),
        "best_accuracy": accuracy.max(),
        "ideal_accuracy": np.mean(ideal == truth),
        "relative_accuracy": relative_accuracy(ideal, nominal, truth),
        "reliability": outcome.reliability(ideal),
        "agreement": outcome.reliability(nominal),
    }


def reliability_curves(arrays: Arrays, seed: int, trials: int) -> pd.DataFrame:
    """A row for each set of points, program and N that the figures show, with GATES."""
    noise, nominal, rows = NoiseModel(), nominal_model(arrays), []
    for points, names in (("train", ["47"]), ("test", ["47", "57"])):
        kernel, truth = arrays[points], arrays[f"{points}_labels"]
        fits = [robust_models(arrays, name) for name in names]
        for shots in fits[0]:
            models = [nominal, *(fit[shots] for fit in fits)]
            rng = stream(seed, "curves", points, shots)
            outcomes = simulate(kernel, models, noise, shots, trials, rng)
            for name, model, outcome in zip([NOMINAL, *names], models, outcomes, strict=True):
                measured = scores(outcome, model.labels(kernel), nominal.labels(kernel), truth)
                rows.append({"points": points, "program": name, "shots": shots} | measured)
    return pd.DataFrame(rows)
