"""Both papers together: k selected features are k qubits, and cost so many shots a prediction."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import StandardScaler

from shofar.datasets.real import load_real
from shofar.datasets.split import Split
from shofar.estimators.frugal import FrugalSVC
from shofar.estimators.nominal import NominalSVC
from shofar.estimators.robust import RobustSVC, TooFewShotsWarning
from shofar.kernels.fidelity import FidelityKernel
from shofar.papers.studies.selection.rivals import choices
from shofar.reliability.bounds import shots_for_point
from shofar.streams import stream

# Classes overlap, so the margin is this quantile of the training |g|, as for FrugalSVC.
_MARGIN_QUANTILE = 0.1


def one_fold(
    seed: int,
    dataset: str,
    k: Sequence[int],
    folds: int,
    train: int,
    embedding: str,
    spread: float,
    C: float,
    delta: float,
) -> pd.DataFrame:
    """Seed i is the i-th fold of a repeated cross-validation.

    Selection and scaling see the fold's training rows, and the classifiers `train` of those.
    """
    points, labels = load_real(dataset)
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=seed // folds + 1, random_state=0)
    known, held_out = next(islice(splitter.split(points, labels), seed, None))
    scaled = StandardScaler().fit(points[known]).transform(points)
    rows = stream(seed, "selection", "shots", dataset).permutation(known)[:train]
    records = []
    for count in k:
        rng = stream(seed, "selection", "shots", dataset, count)
        chosen = choices(points[known], labels[known], count, rng)
        # Squared distances grow as k, so this keeps the overlaps alike for every k.
        kernel = FidelityKernel(embedding, scale=spread / np.sqrt(count))
        results = {}
        for columns in set(chosen.values()):
            kept = scaled[:, columns]
            split = Split(kept[rows], labels[rows], kept[held_out], labels[held_out])
            draws = stream(seed, "selection", "shots", dataset, *columns)
            results[columns] = list(_classify(split, kernel, C, delta, draws))
        records += [
            (dataset, count, name, *row) for name in chosen for row in results[chosen[name]]
        ]
    return pd.DataFrame(
        records, columns=["dataset", "k", "method", "classifier", "accuracy", "shots"]
    )


def _classify(
    split: Split, kernel: FidelityKernel, C: float, delta: float, rng: np.random.Generator
) -> Iterator[tuple[str, float, float]]:
    """Each classifier's measured accuracy and mean shots, all under Theorem 1's promise."""
    for name, model in (
        ("nominal", NominalSVC(kernel, C=C)),
        ("robust", RobustSVC(kernel, C=C, delta=delta)),
        ("frugal", FrugalSVC(kernel, delta=delta, guarantee="margin")),
    ):
        with warnings.catch_warnings(action="ignore", category=TooFewShotsWarning):
            model.fit(split.train_x, split.train_y)
        if not isinstance(model, FrugalSVC):
            margin = np.quantile(np.abs(model.decision_function(split.train_x)), _MARGIN_QUANTILE)
            noise = kernel.noise(split.train_x.shape[1])
            # The shots that training settled on carry no promise, so the bound sets them.
            model.shots_ = int(shots_for_point(noise, model.beta_, margin, delta))
        measured = model.measure(split.test_x, random_state=rng)
        yield name, (measured["label"] == split.test_y).mean(), measured["shots"].mean()
