"""Noise in training: depolarizing (Appendix G, Table 6, Figure 7), and few shots (Figure 8)."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.kernels.repair import mitigate, shift_spectrum, signal_share
from shofar.papers.studies.classifiers.reliability import pruned, scores
from shofar.papers.studies.fits import nominal_model
from shofar.papers.studies.store import Arrays
from shofar.reliability.bounds import shots_for_deviation
from shofar.reliability.flips import flip_tails
from shofar.reliability.simulation import simulate
from shofar.streams import stream
from shofar.svm.model import KernelModel
from shofar.svm.program import nominal_program, robust_program
from shofar.svm.solve import solve, solve_sweep


def device_model(channel: str, depolarizing: float, qubits: int) -> NoiseModel:
    """Eq. 115's channel, at the rate that keeps as much of the signal as `channel` does."""
    kept = {
        "eq_115": (1 - depolarizing) ** 2,
        "eq_116": 1 - depolarizing**2,
        "each_qubit": (1 - depolarizing) ** (2 * qubits),
    }
    return NoiseModel(depolarizing=1 - math.sqrt(kept[channel]), qubits=qubits)


def device_noise_curves(
    arrays: Arrays,
    seed: int,
    *,
    sweep: Sequence[int],
    C: float,
    delta: float,
    interval: float,
    pruning: float,
    channel: str,
    depolarizing: float,
    amplified: bool,
    train_shots: int,
    trials: int,
) -> pd.DataFrame:
    """Each noisy classifier against its own labels under the ideal kernel, on the training set.

    Program 57 has the confidence `interval` whatever the matrix, as in the paper. If `amplified`,
    it allows for the noise that mitigation adds, as the library does.
    """
    exact, truth, qubits = arrays["train"], arrays["train_labels"], int(arrays["qubits"])
    device, plain = device_model(channel, depolarizing, qubits), NoiseModel()
    overlaps = device.depolarize(exact)
    estimate = device.sample_symmetric(overlaps, train_shots, stream(seed, "device matrix"))
    share = float(signal_share(estimate, qubits, "mean"))
    treatments = {
        "unmitigated": (estimate, plain),
        "mitigated": (
            mitigate(estimate, qubits, share),
            NoiseModel(slope=share, offset=(1 - share) / 2**qubits),
        ),
    }
    # For each classifier, the correction that it applies to raw estimates, and its model at each N.
    classifiers: dict[str, tuple[NoiseModel, list[KernelModel]]] = {}
    for name, (matrix, correction) in treatments.items():
        model = solve(nominal_program(C), shift_spectrum(matrix), truth).model
        classifiers[f"{name} nominal"] = correction, [model] * len(sweep)
    assumed = shots_for_deviation(plain, interval, delta / len(truth))
    for name, (matrix, correction) in treatments.items():
        noise = correction if amplified else plain
        programs = [
            robust_program(noise, len(truth), C=C, shots=n, delta=delta, train_shots=assumed)
            for n in sweep
        ]
        fits = solve_sweep(programs, matrix, truth)
        classifiers[f"{name} robust"] = correction, [pruned(fit.model, pruning) for fit in fits]

    nominal = nominal_model(arrays).labels(exact)
    rows: list[dict[str, Any]] = []
    for index, shots in enumerate(sweep):
        on_raw_estimates = [
            KernelModel(*correction.outcome_weights(models[index].beta, models[index].intercept))
            for correction, models in classifiers.values()
        ]
        rng = stream(seed, "device noise", shots)
        outcomes = simulate(overlaps, on_raw_estimates, device, shots, trials, rng)
        for (name, (_, models)), outcome in zip(classifiers.items(), outcomes, strict=True):
            measured = scores(outcome, models[index].labels(exact), nominal, truth)
            rows.append({"classifier": name, "shots": shots} | measured)
    return pd.DataFrame(rows)


def training_noise_curves(
    arrays: Arrays,
    seed: int,
    sweep: Sequence[int],
    C: float,
    train_shots: Sequence[int],
    trials: int,
) -> pd.DataFrame:
    """The nominal SVM trained on T shots an entry, and tested on N."""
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
