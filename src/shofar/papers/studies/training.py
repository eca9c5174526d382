"""Trains the nominal SVM, and each ShofaR program over a sweep of N."""

from collections.abc import Sequence
from typing import Any

from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.store import Arrays
from shofar.svm.program import nominal_program, robust_program
from shofar.svm.solve import solve, solve_sweep
from shofar.svm.variants import PROGRAMS


def train_nominal(arrays: Arrays, C: float) -> dict[str, Any]:
    model = solve(nominal_program(C), arrays["train"], arrays["train_labels"]).model
    return {"nominal/beta": model.beta, "nominal/intercept": model.intercept}


def train_robust(arrays: Arrays, sweep: Sequence[int], C: float, delta: float) -> dict[str, Any]:
    labels = arrays["train_labels"]
    fits: dict[str, Any] = {"shots": sweep}
    for name, (norm, estimated, circuits) in PROGRAMS.items():
        kernel = arrays[f"estimate/{norm}" if estimated else "train"]
        train_shots = int(arrays[f"train_shots/{norm}"]) if estimated else None
        for circuit in circuits:
            programs = [
                robust_program(
                    NoiseModel(circuit),
                    len(labels),
                    C=C,
                    shots=shots,
                    norm=norm,
                    delta=delta,
                    train_shots=train_shots,
                )
                for shots in sweep
            ]
            solutions = solve_sweep(programs, kernel, labels)
            fits[f"{name}/{circuit}/beta"] = [fit.model.beta for fit in solutions]
            fits[f"{name}/{circuit}/intercept"] = [fit.model.intercept for fit in solutions]
            fits[f"{name}/{circuit}/shift"] = [fit.shift for fit in solutions]
    return fits
