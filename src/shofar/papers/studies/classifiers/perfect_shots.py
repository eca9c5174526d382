"""The least N at which a classifier always gives the exact nominal labels (Tables 2, 3 and 5)."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from shofar.kernels.noise import CIRCUIT_FACTORS, NoiseModel
from shofar.papers.studies.fits import nominal_model, robust_models
from shofar.papers.studies.store import Arrays
from shofar.reliability.flips import flip_tails
from shofar.reliability.simulation import simulate
from shofar.streams import stream
from shofar.svm.model import KernelModel
from shofar.svm.variants import NOMINAL, PROGRAMS

# One wrong label settles an N, so the trials come in growing batches, each for those still right.
_BATCH_ENDS = (4, 24)


def perfect_shots(arrays: Arrays, seed: int, dataset: str, trials: int) -> pd.DataFrame:
    """A row for each set of points, circuit and program. N is infinite if none was enough."""
    nominal, rows = nominal_model(arrays), []
    for points in ("train", "test"):
        for circuit in CIRCUIT_FACTORS:
            names = list(PROGRAMS) if (points, circuit) == ("test", "gates") else ["47"]
            fits = {NOMINAL: dict.fromkeys(arrays["shots"].tolist(), nominal)}
            fits |= {name: robust_models(arrays, name, circuit) for name in names}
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
    batches = [size for size in np.diff(np.minimum([0, *_BATCH_ENDS, trials], trials)) if size]
    sweep, pending = list(next(iter(fits.values()))), list(fits)
    for shots, draws in zip(sweep, rng.spawn(len(sweep)), strict=True):
        tails = {name: flip_tails(kernel, fits[name][shots], noise) for name in pending}
        for size in batches:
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
