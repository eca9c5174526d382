"""Accuracy and reliability against total shots, for the classifiers that know the exact matrix."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from shofar.frugal.prediction import predict_simulated
from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.errors import expected_with_error, mean_with_error
from shofar.papers.studies.fits import nominal_model, robust_models
from shofar.papers.studies.frugal.savings import frugal_fit
from shofar.papers.studies.store import Arrays
from shofar.reliability.flips import flip_probability
from shofar.streams import stream
from shofar.svm.model import signs

_CAPS = [4**power for power in range(1, 10)]


def curves(arrays: Arrays, seed: int, dataset: str, delta: float) -> pd.DataFrame:
    """A row for each classifier and `setting`, which is N or the frugal classifier's `max_shots`.

    Reliability is agreement with the exact nominal SVM, so that a constant classifier earns none.
    """
    references = {
        "accuracy": arrays["test_labels"],
        "reliability": nominal_model(arrays).labels(arrays["test"]),
    }
    frugal = _frugal_rows(arrays, references, seed, dataset, delta)
    return pd.DataFrame([*frugal, *_fixed_rows(arrays, references)])


def _fixed_rows(arrays: Arrays, references: Mapping[str, np.ndarray]) -> Iterator[dict]:
    """Expected values, which need no sampling."""
    sweeps = [("nominal SVM", nominal_model(arrays), arrays["shots"].tolist())]
    for program in ("47", "62"):
        models = robust_models(arrays, program)
        sweeps += [(f"ShofaR {program}", model, [shots]) for shots, model in models.items()]
    for name, model, counts in sweeps:
        flips = flip_probability(arrays["test"], model, NoiseModel(), counts)
        exact = model.labels(arrays["test"])
        for shots, chances in zip(counts, flips, strict=True):
            row: dict = {
                "classifier": name,
                "setting": shots,
                "constant": int(not model.support.size),
                "total_shots": shots * len(model.support),
            }
            for measure, labels in references.items():
                row |= expected_with_error(measure, np.where(exact == labels, 1 - chances, chances))
            yield row


def _frugal_rows(
    arrays: Arrays, references: Mapping[str, np.ndarray], seed: int, dataset: str, delta: float
) -> Iterator[dict]:
    model, rule = frugal_fit(arrays, "any")
    overlaps = arrays["test"][:, model.support]
    for cap in _CAPS:
        rng = stream(seed, dataset, "frugal curve", cap)
        result = predict_simulated(
            overlaps, rule, NoiseModel(), rng, delta=delta, guarantee="any", max_shots=cap
        )
        row = {"classifier": "FrugalSVC", "setting": cap, "constant": int(not model.support.size)}
        row |= mean_with_error("total_shots", result.shots)
        for measure, labels in references.items():
            row |= mean_with_error(measure, signs(result.decisions[:, 0]) == labels)
        yield row
