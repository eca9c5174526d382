"""Accuracy against shots, for a prediction in one round and for training.

A rival runs at many settings. For each seed and budget it gets the setting that does best on the
other seeds' test rows, which is more than a user could know.
"""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.svm import SVC

from shofar.devices.executor import Limits
from shofar.estimators.probe import ProbeClassifier
from shofar.frugal.probe_reading import Reader
from shofar.frugal.probe_training import plan_training, train_probes
from shofar.frugal.probe_weights import Goal
from shofar.frugal.training import ConstantModelWarning
from shofar.kernels.cost import Prices
from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.errors import expected_with_error, mean_with_error
from shofar.papers.studies.frugal.baseline import fresh_fits
from shofar.papers.studies.probes import names
from shofar.papers.studies.probes.cases import Case
from shofar.reliability.flips import flip_probability

_REPEATS = 4
_COSTS = (0.3, 1, 3, 10, 30, 100)
_LANDMARKS = (16, 32, 64)
_ROW_SHARES = (0.25, 0.5, 1)


def curves(
    cases: Sequence[Case], prediction_shots: dict[str, list], training_shots: dict[str, list]
) -> pd.DataFrame:
    """A row for each seed's case, stage, method and budget, given for "probes" and "rivals"."""
    rows = []
    for case in cases:
        with warnings.catch_warnings(action="ignore", category=ConstantModelWarning):
            ours = list(_probes(case, prediction_shots["probes"], training_shots["probes"]))
        programs = _programs(case, prediction_shots["rivals"])
        matrices = _matrices(case, training_shots["rivals"])
        with config_context(assume_finite=True, skip_parameter_validation=True):
            rows += [case.columns | row for row in (*ours, *programs, *matrices)]
    table, curve = pd.DataFrame(rows), ["stage", "method", "shots"]
    totals = table.groupby([*curve, "setting"])["accuracy"].transform("sum")
    elsewhere = (totals - table["accuracy"]).round(6)
    best = elsewhere.groupby([table[name] for name in ("seed", *curve)], sort=False).idxmax()
    # Settings often tie, and then round-off picks the name.
    return table.loc[best].drop(columns="setting")


def _row(stage: str, method: str, shots: int, setting: str = "") -> dict:
    return {"stage": stage, "method": method, "shots": shots, "setting": setting}


def _probes(case: Case, caps: Sequence[int], budgets: Sequence[int]) -> Iterator[dict]:
    split = case.split
    for cap in caps:
        model = ProbeClassifier(case.kernel, max_shots=cap, rounds=1)
        model.fit(split.train_x, split.train_y)
        table = model.measure(np.tile(split.test_x, (_REPEATS, 1)), case.stream("one round", cap))
        right = table["label"].to_numpy().reshape(_REPEATS, -1) == split.test_y
        yield _row(names.ONE_ROUND, names.PROBES, cap) | mean_with_error("accuracy", right)
    for budget in budgets:
        model = ProbeClassifier(case.kernel, train_budget=budget)
        model.set_params(random_state=case.stream("training", budget))
        right = model.fit(split.train_x, split.train_y).predict(split.test_x) == split.test_y
        row = _row(names.TRAINING, names.PROBES, budget) | mean_with_error("accuracy", right)
        yield row | {"circuits_a_row": model.training_cost_.circuits / len(split.train_x)}
        if (right := _unpooled(case, budget)) is not None:
            yield _row(names.TRAINING, names.UNPOOLED, budget) | mean_with_error("accuracy", right)


def _unpooled(case: Case, budget: int) -> np.ndarray | None:
    """Which test rows are right if each training row has only its own shots, where that differs."""
    X, labels = case.split.train_x, (case.split.train_y > 0).astype(int)
    plan = plan_training(len(X), X.shape[1], 2, budget, Limits(), Prices())
    if not plan.pool:
        return None
    read = Reader(case.kernel, X.shape[1], case.stream("unpooled", budget))
    goal = Goal(labels, np.ones(len(X)), 2)
    probes, fit, _ = train_probes(X, goal, plan._replace(pool=False), read)
    parts = zip(read(case.split.test_x, probes), fit.weights[0], strict=True)
    g = fit.intercepts[0] + sum(moments.means @ weights for moments, weights in parts)
    return np.asarray(g * case.split.test_y > 0)


def _programs(case: Case, totals: Sequence[int]) -> Iterator[dict]:
    """Each fit shares the total equally among its support vectors, whatever N it was made for."""
    labels, truth = case.split.train_y, case.split.test_y
    guess = truth == (1 if labels.mean() > 0 else -1)
    fits = fresh_fits(case.train_matrix, labels, case.nominal.C)
    for place, (program, model) in enumerate(fits):
        exact = model.labels(case.test_matrix) == truth
        each, flips = np.array(totals) // max(len(model.support), 1), np.zeros((len(totals), 1))
        if model.support.size:
            flips = flip_probability(case.test_matrix, model, NoiseModel(), np.maximum(each, 1))
        chances = np.where(each[:, None], np.where(exact, 1 - flips, flips), guess)
        for total, right in zip(totals, chances, strict=True):
            row = _row(names.ONE_ROUND, names.PROGRAMS, total, f"program {program}, fit {place}")
            yield row | expected_with_error("accuracy", right)


def _matrices(case: Case, budgets: Sequence[int]) -> Iterator[dict]:
    """An SVM on what each budget measures. Its predictions are exact, as the probes' are."""
    for budget in budgets:
        options = (*_square_matrices(case, budget), *_nystrom_matrices(case, budget))
        for method, setting, train, test in options:
            for C in _COSTS:
                svm = SVC(kernel="precomputed", C=C).fit(train, case.split.train_y[: len(train)])
                right = svm.predict(test) == case.split.test_y
                row = _row(names.TRAINING, method, budget, f"{setting}, C = {C}")
                yield row | mean_with_error("accuracy", right)


# A method, its setting, and its training and test matrices.
Option = tuple[str, str, np.ndarray, np.ndarray]


def _square_matrices(case: Case, budget: int) -> Iterator[Option]:
    for share in _ROW_SHARES:
        rows = round(share * len(case.train_matrix))
        shots = budget // math.comb(rows, 2)
        if not shots or np.ptp(case.split.train_y[:rows]) == 0:
            continue
        exact, test = case.train_matrix[:rows, :rows], case.test_matrix[:, :rows]
        measured = NoiseModel().sample_symmetric(exact, shots, case.stream("matrix", budget, rows))
        values, vectors = np.linalg.eigh(measured)
        # Negative eigenvalues are pure noise. Test rows lose the same directions.
        kept = vectors[:, values > 0]
        train = kept * values[values > 0] @ kept.T
        yield names.MATRIX, f"{rows} rows", train, test @ kept @ kept.T


def _nystrom_matrices(case: Case, budget: int) -> Iterator[Option]:
    for landmarks in _LANDMARKS:
        exact, test = case.train_matrix[:, :landmarks], case.test_matrix[:, :landmarks]
        if not (shots := budget // exact.size):
            continue
        measured = NoiseModel().sample(exact, shots, case.stream("nystrom", budget, landmarks))
        corner = measured[:landmarks]
        values, vectors = np.linalg.eigh((corner + corner.T) / 2)
        # Inverting what lies below the noise would only amplify it.
        floor = 2.5 * math.sqrt(landmarks / shots)
        inverse = vectors / np.maximum(values, floor) @ vectors.T @ measured.T
        yield names.NYSTROM, f"{landmarks} landmarks", measured @ inverse, test @ inverse
