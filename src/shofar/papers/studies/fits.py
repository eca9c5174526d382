"""The paper's fitted models, as the workflow stores them."""

from shofar.papers.studies.store import Arrays
from shofar.svm.model import KernelModel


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
