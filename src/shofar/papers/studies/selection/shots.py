"""Both papers together: k selected features are k qubits, and cost so many shots a prediction."""

import warnings
from collections.abc import Sequence
from functools import partial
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
from shofar.frugal.rule import OVERLAP_QUANTILE
from shofar.frugal.training import ConstantModelWarning
from shofar.kernels.fidelity import FidelityKernel
from shofar.papers.studies.errors import mean_with_error, with_errors
from shofar.papers.studies.selection.accuracy import ISING, Selectors
from shofar.papers.studies.summary import over_seeds
from shofar.reliability.bounds import shots_for_point
from shofar.streams import stream

# Two passes over the held-out rows tell shot noise from the rows' own differences.
_REPEATS = 2
_PAIRINGS = [
    *((ISING, classifier) for classifier in ("nominal", "robust", "frugal")),
    *((method, "frugal") for method in ("mRMR, difference", "SelectKBest, F", "random")),
]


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
    selectors = Selectors(points[known], labels[known], seed)
    records = []
    for count in k:
        # Squared distances grow as k, so this keeps the overlaps alike for every k.
        kernel = FidelityKernel(embedding, scale=spread / np.sqrt(count))
        chosen = {method: selectors.choose(method, count) for method in dict(_PAIRINGS)}
        results = {}
        for method, classifier in _PAIRINGS:
            columns = chosen[method]
            if (columns, classifier) not in results:
                kept = scaled[:, columns]
                split = Split(kept[rows], labels[rows], kept[held_out], labels[held_out])
                draws = stream(seed, "selection", "shots", dataset, classifier, *columns)
                results[columns, classifier] = _classify(classifier, split, kernel, C, delta, draws)
            names = {"dataset": dataset, "k": count, "method": method, "classifier": classifier}
            records.append(names | results[columns, classifier])
    return pd.DataFrame(records)


def _classify(
    name: str,
    split: Split,
    kernel: FidelityKernel,
    C: float,
    delta: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """A classifier's measured accuracy in percent and its mean shots, under Theorem 1's promise."""
    model = {
        "nominal": NominalSVC(kernel, C=C),
        "robust": RobustSVC(kernel, C=C, delta=delta),
        "frugal": FrugalSVC(kernel, delta=delta, guarantee="margin"),
    }[name]
    with warnings.catch_warnings():
        for category in (TooFewShotsWarning, ConstantModelWarning):
            warnings.simplefilter("ignore", category)
        model.fit(split.train_x, split.train_y)
    if isinstance(model, NominalSVC | RobustSVC):
        margin = np.quantile(np.abs(model.decision_function(split.train_x)), OVERLAP_QUANTILE)
        noise = kernel.noise(split.train_x.shape[1])
        # The shots that training settled on carry no promise, so the bound sets them.
        model = model.with_shots(int(shots_for_point(noise, model.beta_, margin, delta)))
    measured = model.measure(np.tile(split.test_x, (_REPEATS, 1)), random_state=rng)
    labels, shots = (measured[key].to_numpy().reshape(_REPEATS, -1) for key in ("label", "shots"))
    shares = mean_with_error("accuracy", labels == split.test_y)
    return {key: 100 * share for key, share in shares.items()} | mean_with_error("shots", shots)


def shot_tables(seeds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The study's table and its figures' data, with their standard errors from shot noise."""
    by_classifier, by_selector = seeds["method"] == ISING, seeds["classifier"] == "frugal"
    return {
        "selection_shots": with_errors(_table, seeds),
        "selection_shots_by_classifier": with_errors(
            partial(_curves, series="classifier"), seeds[by_classifier]
        ),
        "selection_shots_by_selector": with_errors(
            partial(_curves, series="method"), seeds[by_selector]
        ),
    }


def _table(seeds: pd.DataFrame) -> pd.DataFrame:
    groups = seeds.groupby(["dataset", "k", "method", "classifier"], sort=False)
    return groups.agg({"accuracy": "mean", "shots": "median"}).reset_index()


def _curves(seeds: pd.DataFrame, series: str) -> pd.DataFrame:
    keys = ["dataset", "series", "k"]
    long = seeds.rename(columns={series: "series"}).melt(keys, ["accuracy", "shots"], "quantity")
    return over_seeds(long, [*keys, "quantity"])
