"""The paper's programs: their training matrices, and their models as the workflow stores them."""

from collections.abc import Mapping, Sequence
from typing import Any

from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.store import Arrays
from shofar.reliability.bounds import shots_for_deviation
from shofar.streams import stream
from shofar.svm.model import KernelModel
from shofar.svm.program import nominal_program, robust_program
from shofar.svm.solve import solve, solve_sweep
from shofar.svm.variants import PROGRAMS


def estimated_matrices(
    arrays: Arrays, seed: int, dataset: str, intervals: Mapping[str, float], delta: float
) -> dict[str, Any]:
    """For each norm, a GATES estimate with the least T at which Δ(δ/m, T) is its interval."""
    exact, noise = arrays["train"], NoiseModel()
    estimates: dict[str, Any] = {}
    for norm, interval in intervals.items():
        shots = int(shots_for_deviation(noise, interval, delta / len(exact)))
        rng = stream(seed, dataset, "estimate", norm)
        estimates[f"estimate/{norm}"] = noise.sample_symmetric(exact, shots, rng)
        estimates[f"train_shots/{norm}"] = shots
    return estimates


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


def shot_sweep(max_log2_shots: int) -> list[int]:
    return [2**power for power in range(max_log2_shots + 1)]


def nominal_model(arrays: Arrays) -> KernelModel:
    return KernelModel(arrays["nominal/beta"], float(arrays["nominal/intercept"]))


def robust_models(arrays: Arrays, program: str, circuit: str = "gates") -> dict[int, KernelModel]:
    """The program's model at each N."""
    fits = arrays["shots"], *(arrays[f"{program}/{circuit}/{key}"] for key in ("beta", "intercept"))
    return {
        int(shots): KernelModel(beta, float(intercept))
        for shots, beta, intercept in zip(*fits, strict=True)
    }
