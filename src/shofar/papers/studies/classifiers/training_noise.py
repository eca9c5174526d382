"""The nominal SVM trained on T shots an entry, and tested on N (Appendix H, Figure 8)."""

from collections.abc import Sequence

import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.kernels.repair import shift_spectrum
from shofar.papers.studies.classifiers.curves import scores
from shofar.papers.studies.fits import nominal_model
from shofar.papers.studies.store import Arrays
from shofar.reliability.flips import flip_tails
from shofar.reliability.simulation import simulate
from shofar.streams import stream
from shofar.svm.program import nominal_program
from shofar.svm.solve import solve


def training_noise_curves(
    arrays: Arrays,
    seed: int,
    sweep: Sequence[int],
    C: float,
    train_shots: Sequence[int],
    trials: int,
) -> pd.DataFrame:
    noise, kernel, truth = NoiseModel(), arrays["test"], arrays["test_labels"]
    models = []
    for count in train_shots:
        rng = stream(seed, "training matrix", count)
        matrix = shift_spectrum(noise.sample_symmetric(arrays["train"], count, rng))
        models.append(solve(nominal_program(C), matrix, arrays["train_labels"]).model)
    tails = [flip_tails(kernel, model, noise) for model in models]
    nominal = nominal_model(arrays).labels(kernel)
    rows = []
    for shots in sweep:
        rng = stream(seed, "training noise", shots)
        outcomes = simulate(kernel, models, noise, shots, trials, rng, tails)
        for count, model, outcome in zip(train_shots, models, outcomes, strict=True):
            row = {"train_shots": count, "shots": shots}
            rows.append(row | scores(outcome, model.labels(kernel), nominal, truth))
    return pd.DataFrame(rows)
