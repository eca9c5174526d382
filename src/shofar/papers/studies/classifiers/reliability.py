"""How reliably each program gives the exact labels (Tables 2, 3 and 5; Figures 1, 4 and 5)."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from shofar.kernels.noise import CIRCUIT_FACTORS, NoiseModel
from shofar.papers.studies.fits import nominal_model, robust_models
from shofar.papers.studies.store import Arrays
from shofar.reliability.flips import flip_tails
from shofar.reliability.simulation import Trials, batch_sizes, relative_accuracy, simulate
from shofar.streams import stream
from shofar.svm.model import KernelModel
from shofar.svm.variants import NOMINAL, PROGRAMS


def pruned(model: KernelModel, level: float) -> KernelModel:
    """The authors' support vectors: weights above `level` times the largest. b stays as it is."""
    sizes = np.abs(model.beta)
    return KernelModel(np.where(sizes > level * sizes.max(), model.beta, 0), model.intercept)


def _pruned_models(
    arrays: Arrays, program: str, circuit: str, level: float
) -> dict[int, KernelModel]:
    models = robust_models(arrays, program, circuit)
    return {shots: pruned(model, level) for shots, model in models.items()}


def perfect_shots(
    arrays: Arrays, seed: int, dataset: str, trials: int, pruning: float
) -> pd.DataFrame:
    """A row for each set of points, circuit and program. N is infinite if none was enough."""
    nominal, rows = nominal_model(arrays), []
    for points in ("train", "test"):
        for circuit in CIRCUIT_FACTORS:
            names = list(PROGRAMS) if (points, circuit) == ("test", "gates") else ["47"]
            fits = {NOMINAL: dict.fromkeys(arrays["shots"].tolist(), nominal)}
            fits |= {name: _pruned_models(arrays, name, circuit, pruning) for name in names}
            kernel, rng = arrays[points], stream(seed, dataset, "perfect", points, circuit)
            found = dict(
                first_perfect(
                    kernel, nominal.labels(kernel), fits, NoiseModel(circuit), trials, rng
                )
            )
            for name, models in fits.items():
                support = models[found.get(name, max(models))].support
                rows.append((points, circuit, name, found.get(name, math.inf), len(support)))
    return pd.DataFrame(rows, columns=["points", "circuit", "program", "shots", "support_vectors"])


def first_perfect(
    kernel: np.ndarray,
    wanted: np.ndarray,
    fits: Mapping[str, Mapping[int, KernelModel]],
    noise: NoiseModel,
    trials: int,
    rng: np.random.Generator,
) -> Iterator[tuple[str, int]]:
    """Each classifier's first N at which all `trials` give the `wanted` labels, on shared draws."""
    sweep, pending = list(next(iter(fits.values()))), list(fits)
    for shots, draws in zip(sweep, rng.spawn(len(sweep)), strict=True):
        tails = {name: flip_tails(kernel, fits[name][shots], noise) for name in pending}
        # One wrong label settles an N, so each batch is only for those that are still right.
        for size in batch_sizes(trials):
            if tails:
                models = [fits[name][shots] for name in tails]
                outcomes = simulate(kernel, models, noise, shots, size, draws, list(tails.values()))
                tails = {
                    name: tails[name]
                    for name, outcome in zip(tails, outcomes, strict=True)
                    if outcome.reliability(wanted) == 1
                }
        yield from ((name, shots) for name in tails)
        pending = [name for name in pending if name not in tails]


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


def reliability_curves(
    arrays: Arrays, seed: int, trials: int, pruning: float, point_sets: Sequence[str]
) -> pd.DataFrame:
    """A row for each of `point_sets`, and each program and N that the figures show, with GATES."""
    noise, nominal, rows = NoiseModel(), nominal_model(arrays), []
    for points in point_sets:
        names = ["47"] if points == "train" else ["47", "57"]
        kernel, truth = arrays[points], arrays[f"{points}_labels"]
        fits = [_pruned_models(arrays, name, "gates", pruning) for name in names]
        for shots in fits[0]:
            models = [nominal, *(fit[shots] for fit in fits)]
            rng = stream(seed, "curves", points, shots)
            outcomes = simulate(kernel, models, noise, shots, trials, rng)
            for name, model, outcome in zip([NOMINAL, *names], models, outcomes, strict=True):
                measured = scores(outcome, model.labels(kernel), nominal.labels(kernel), truth)
                rows.append({"points": points, "program": name, "shots": shots} | measured)
    return pd.DataFrame(rows)
