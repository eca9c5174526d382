"""Accuracy and reliability against N, by Monte Carlo (Tables 2, 3 and 5, Figures 1, 4 and 5)."""

import numpy as np
import pandas as pd

from shofar.kernels.noise import CIRCUIT_FACTORS, NoiseModel
from shofar.reliability.flips import flip_tails
from shofar.reliability.simulation import Trials, relative_accuracy, simulate
from shofar.streams import stream
from shofar.studies.fits import nominal_model, robust_models
from shofar.studies.store import Arrays
from shofar.svm.variants import NOMINAL, PROGRAMS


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


def reliability_curves(arrays: Arrays, seed: int, dataset: str, trials: int) -> pd.DataFrame:
    """A row for each set of points, circuit, program and N that the paper shows."""
    return pd.concat(
        _sweep(arrays, points, circuit, trials, stream(seed, dataset, "curves", points, circuit))
        for points in ("train", "test")
        for circuit in CIRCUIT_FACTORS
    )


def _sweep(
    arrays: Arrays, points: str, circuit: str, trials: int, rng: np.random.Generator
) -> pd.DataFrame:
    kernel, truth, noise = arrays[points], arrays[f"{points}_labels"], NoiseModel(circuit)
    nominal = nominal_model(arrays)
    nominal_labels, nominal_tails = nominal.labels(kernel), flip_tails(kernel, nominal, noise)
    names = list(PROGRAMS) if (points, circuit) == ("test", "gates") else ["47"]
    fits = [robust_models(arrays, name, circuit) for name in names]
    rows = []
    for shots, draws in zip(fits[0], rng.spawn(len(fits[0])), strict=True):
        robust = [models[shots] for models in fits]
        tails = [nominal_tails, *(flip_tails(kernel, model, noise) for model in robust)]
        models = [nominal, *robust]
        outcomes = simulate(kernel, models, noise, shots, trials, draws, tails)
        for name, model, outcome in zip([NOMINAL, *names], models, outcomes, strict=True):
            row = {"program": name, "shots": shots, "support_vectors": len(model.support)}
            rows.append(row | scores(outcome, model.labels(kernel), nominal_labels, truth))
    return pd.DataFrame(rows).assign(points=points, circuit=circuit)
