"""What a certified label costs, and which part of the method saves what."""

import math
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from shofar.datasets.split import Split
from shofar.estimators.frugal import FrugalSVC
from shofar.estimators.probe import ProbeClassifier
from shofar.estimators.sequential import MOST_SHOTS
from shofar.frugal.prediction import predict
from shofar.frugal.probe_reading import Reader
from shofar.frugal.probe_rules import certifying_cap, expectations, probe_rules
from shofar.frugal.probe_training import Plan, feature_prior, read_candidates
from shofar.frugal.probe_weights import Goal, Moments, best_fit, refit
from shofar.frugal.training import ConstantModelWarning
from shofar.kernels.fidelity import FidelityKernel
from shofar.papers.studies.errors import mean_with_error
from shofar.papers.studies.frugal.baseline import paper_baseline, stored_fits
from shofar.papers.studies.probes import names
from shofar.papers.studies.probes.cases import Case
from shofar.papers.studies.store import Arrays

_REPEATS = 2
_ABLATION_LANDMARKS = 16


def certified(case: Case, delta: float, paper_shots: float = math.nan) -> pd.DataFrame:
    """A row for each method. `delta` is for one point, and `paper_shots` the paper's best total."""
    split = case.split
    with warnings.catch_warnings(action="ignore", category=ConstantModelWarning):
        probes = ProbeClassifier(case.kernel, delta).fit(split.train_x, split.train_y)
        frugal = FrugalSVC(case.kernel, delta).fit(split.train_x, split.train_y)
    points = np.tile(split.test_x, (_REPEATS, 1))

    def run(method: str, model: ProbeClassifier | FrugalSVC) -> dict:
        table = model.measure(points, case.stream(method))
        constant = np.ptp(model.predict(split.train_x)) == 0
        circuits = len(model.probes_ if isinstance(model, ProbeClassifier) else model.support_)
        measured = (table[name].to_numpy() for name in ("shots", "certified", "label"))
        return _row(case, method, constant, circuits, model.max_shots_, *measured)

    chances = probes.predict_proba(split.test_x)
    overconfidence = chances.max(axis=1).mean() - probes.score(split.test_x, split.test_y)
    rows = [run(names.PROBES, probes) | {"overconfidence": overconfidence}]
    rows += [run(names.FEW_ROUNDS, probes.set_params(rounds=4)), run(names.FRUGAL, frugal)]
    if not math.isnan(paper_shots):
        probes.set_params(rounds=None, max_shots=math.ceil(names.HIGH_CAP_FACTOR * paper_shots))
        rows.append(run(names.HIGH_CAP, probes))
    rows += _ablation(case, delta, points)
    return pd.DataFrame([case.columns | row for row in rows]).assign(
        stage=names.CERTIFIED, paper_shots=paper_shots
    )


def against_paper(
    dataset: str, seed: int, split: Arrays, fits: Arrays, embedding: str, C: float, delta: float
) -> pd.DataFrame:
    """`certified`, with the paper's best among stored `fits`. `delta` covers the whole test set."""
    case = Case(dataset, seed, Split(**split), FidelityKernel(embedding), C)
    delta /= len(case.split.test_y)
    best = paper_baseline(stored_fits(fits), fits["train"], fits["train_labels"], delta, C, False)
    return certified(case, delta, best.equal).assign(data=names.PAPER)


def _ablation(case: Case, delta: float, points: np.ndarray) -> Iterator[dict]:
    X, qubits = case.split.train_x, case.split.train_x.shape[1]
    goal = Goal((case.split.train_y > 0).astype(int), np.ones(len(X)), 2)
    plan = Plan(register=1, aimed=1, landmarks=_ABLATION_LANDMARKS)
    probes, moments = read_candidates(X, goal, plan, Reader(case.kernel, qubits))
    pilot, aimed, overlaps = np.split(np.arange(len(probes)), [3, 4])
    prior = feature_prior(qubits)
    all_zeros = np.eye(len(prior))[-1]
    variants = [
        (overlaps, all_zeros, 1),
        (overlaps, prior, 1),
        (np.r_[pilot, overlaps], prior, 1),
        (np.r_[pilot, aimed, overlaps], prior, 1),
        (np.r_[pilot, aimed, overlaps], prior, 0),
    ]
    for method, (offered, sizes, noise) in zip(names.ABLATION, variants, strict=True):
        seen = [Moments(moments[j].means, noise * moments[j].covariance) for j in offered]
        best = best_fit(seen, goal, sizes)
        used = np.flatnonzero(best.shares)
        fit = refit([seen[j] for j in used], goal, sizes, best)
        expected = expectations(fit, [moments[j] for j in offered[used]], goal, qubits)
        rules, columns = probe_rules(fit.weights, fit.intercepts, expected, qubits)
        cap = min(certifying_cap(rules, delta), MOST_SHOTS)
        kept = [probes[j] for j in offered[used]]
        with case.kernel.probe_meter(points, kept, case.stream(method)) as meter:
            result = predict(meter, len(points), rules, columns, delta=delta, max_shots=cap)
        labels = np.where(result.decisions[:, 0] > 0, 1, -1)
        constant = np.ptp(np.sign(fit.fitted[0])) == 0
        yield _row(case, method, constant, len(used), cap, result.shots, result.certified, labels)


def _row(
    case: Case, method: str, constant: bool, probes: int, cap: int, *measured: np.ndarray
) -> dict:
    shots, certificates, labels = (values.reshape(_REPEATS, -1) for values in measured)
    # The matched cap is a quantile of the same shots, so its own error adds to theirs.
    share = names.MATCHED_SHARE
    levels = share + np.array([-1, 0, 1]) * np.sqrt(share * (1 - share) / shots.size)
    low, capped, high = (np.minimum(shots, top) for top in np.quantile(shots, levels.clip(max=1)))
    matched = mean_with_error("matched_shots", capped)
    matched["matched_shots_se"] = np.hypot(matched["matched_shots_se"], (high - low).mean() / 2)
    return (
        {"method": method, "constant": constant, "probes": probes, "max_shots": cap}
        | mean_with_error("shots", shots)
        | matched
        | mean_with_error("certified", certificates)
        | mean_with_error("accuracy", labels == case.split.test_y)
    )
