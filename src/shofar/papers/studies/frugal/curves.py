"""Accuracy and reliability against total shots, for every classifier."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shofar.frugal.prediction import predict_simulated
from shofar.frugal.sequential import GUARANTEES
from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.fits import nominal_model, robust_models
from shofar.papers.studies.frugal.savings import frugal_fit
from shofar.papers.studies.store import Arrays
from shofar.reliability.flips import flip_probability
from shofar.streams import stream
from shofar.svm.model import KernelModel
from shofar.svm.variants import PROGRAMS

_CAPS = [4**power for power in range(1, 10)]


def curves(arrays: Arrays, seed: int, dataset: str, delta: float) -> pd.DataFrame:
    """A row for each classifier and `setting`, which is N or the frugal classifier's `max_shots`.

    Reliability is agreement with the exact nominal SVM, so that a constant classifier earns none.
    """
    references = {
        "accuracy": arrays["test_labels"],
        "reliability": nominal_model(arrays).labels(arrays["test"]),
    }
    points = (*_frugal_points(arrays, seed, dataset, delta), *_fixed_points(arrays))
    return pd.DataFrame(
        {"classifier": name, "setting": setting, "total_shots": total}
        | {
            measure: np.where(labels > 0, positive, 1 - positive).mean()
            for measure, labels in references.items()
        }
        for name, setting, total, positive in points
    )


# A classifier, its setting, its total shots, and each test point's chance of the label +1.
Point = tuple[str, int, float, np.ndarray]


def _fixed_points(arrays: Arrays) -> Iterator[Point]:
    def points(name: str, model: KernelModel, counts: list[int]) -> Iterator[Point]:
        flips = flip_probability(arrays["test"], model, NoiseModel(), counts)
        chances = np.where(model.labels(arrays["test"]) > 0, 1 - flips, flips)
        for shots, positive in zip(counts, chances, strict=True):
            yield name, shots, shots * len(model.support), positive

    yield from points("nominal SVM", nominal_model(arrays), arrays["shots"].tolist())
    for program in PROGRAMS:
        for shots, model in robust_models(arrays, program).items():
            yield from points(f"ShofaR {program}", model, [shots])


def _frugal_points(arrays: Arrays, seed: int, dataset: str, delta: float) -> Iterator[Point]:
    for guarantee in GUARANTEES:
        model, rule = frugal_fit(arrays, guarantee)
        overlaps = arrays["test"][:, model.support]
        for cap in _CAPS:
            rng = stream(seed, dataset, "frugal curve", guarantee, cap)
            result = predict_simulated(
                overlaps,
                rule,
                NoiseModel(),
                rng,
                delta=delta,
                guarantee=guarantee,
                max_shots=cap,
            )
            yield f'frugal "{guarantee}"', cap, result.shots.mean(), result.decisions[:, 0] > 0
