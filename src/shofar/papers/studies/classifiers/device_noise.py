"""Depolarizing noise in training and prediction (Appendix G, Table 6, Figure 7)."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.kernels.repair import mitigate, shift_spectrum, signal_share
from shofar.papers.studies.classifiers.curves import scores
from shofar.papers.studies.fits import nominal_model
from shofar.papers.studies.store import Arrays
from shofar.reliability.simulation import simulate
from shofar.streams import stream
from shofar.svm.model import KernelModel
from shofar.svm.program import nominal_program, robust_program
from shofar.svm.solve import solve, solve_sweep

# A classifier's name, the correction that it applies to raw estimates, and its model at each N.
Classifier = tuple[str, NoiseModel, list[KernelModel]]


def device_noise_curves(
    arrays: Arrays,
    seed: int,
    *,
    sweep: Sequence[int],
    C: float,
    delta: float,
    depolarizing: float,
    train_shots: int,
    trials: int,
) -> pd.DataFrame:
    """Each noisy classifier against its own labels under the ideal kernel, on the training set."""
    exact, truth, qubits = arrays["train"], arrays["train_labels"], int(arrays["qubits"])
    nominal = nominal_model(arrays)
    # Eq. 116 keeps 1 − λ² of the signal, as a much weaker channel would.
    channels = {"Eq. 115": depolarizing, "Eq. 116": 1 - math.sqrt(1 - depolarizing**2)}
    rows: list[dict[str, Any]] = []
    for channel, rate in channels.items():
        device = NoiseModel(depolarizing=rate, qubits=qubits)
        overlaps = device.depolarize(exact)
        estimate = device.sample_symmetric(overlaps, train_shots, stream(seed, channel))
        classifiers = [
            *_train(arrays | {"estimate": estimate}, sweep, C, delta, train_shots),
            ("exact nominal", NoiseModel(), [nominal] * len(sweep)),
        ]
        for index, shots in enumerate(sweep):
            on_raw_estimates = [
                KernelModel(
                    *correction.outcome_weights(models[index].beta, models[index].intercept)
                )
                for _, correction, models in classifiers
            ]
            rng = stream(seed, channel, shots)
            outcomes = simulate(overlaps, on_raw_estimates, device, shots, trials, rng)
            for (name, _, models), outcome in zip(classifiers, outcomes, strict=True):
                measured = scores(
                    outcome, models[index].labels(exact), nominal.labels(exact), truth
                )
                rows.append({"channel": channel, "classifier": name, "shots": shots} | measured)
    return pd.DataFrame(rows)


def _train(
    arrays: Arrays, sweep: Sequence[int], C: float, delta: float, train_shots: int
) -> Iterator[Classifier]:
    estimate, labels, qubits = arrays["estimate"], arrays["train_labels"], int(arrays["qubits"])
    share = float(signal_share(estimate, qubits, "mean"))
    readings = {
        "unmitigated": (estimate, NoiseModel()),
        "mitigated": (
            mitigate(estimate, qubits, share),
            NoiseModel(slope=share, offset=(1 - share) / 2**qubits),
        ),
    }
    for name, (matrix, noise) in readings.items():
        model = solve(nominal_program(C), shift_spectrum(matrix), labels).model
        yield f"{name} nominal", noise, [model] * len(sweep)
    for name, (matrix, noise) in readings.items():
        programs = [
            robust_program(noise, len(labels), C=C, shots=n, delta=delta, train_shots=train_shots)
            for n in sweep
        ]
        yield f"{name} robust", noise, [fit.model for fit in solve_sweep(programs, matrix, labels)]
