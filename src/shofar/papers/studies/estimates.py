"""The estimated training matrices of programs 57 and 68 (Definition 13)."""

from collections.abc import Mapping
from typing import Any

from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.store import Arrays
from shofar.reliability.bounds import shots_for_deviation
from shofar.streams import stream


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
