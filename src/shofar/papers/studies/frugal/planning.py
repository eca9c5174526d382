"""Whether the planner's N reaches its target on points that it never saw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.store import Arrays
from shofar.planner import cross_validations
from shofar.reliability.flips import flip_probability
from shofar.streams import stream
from shofar.svm.variants import NOMINAL


def planning(
    arrays: Arrays,
    seed: int,
    dataset: str,
    C: float,
    delta: float,
    targets: Sequence[float],
    folds: int,
    confidence: float,
) -> pd.DataFrame:
    """A row for each program and target. One without a plan has not reached its target."""
    noise, test, truth = NoiseModel(), arrays["test"], arrays["test_labels"]
    trials = cross_validations(
        arrays["train"],
        arrays["train_labels"],
        noise,
        {n: (arrays[f"estimate/{n}"], int(arrays[f"train_shots/{n}"])) for n in ("l2", "l1")},
        C=C,
        delta=delta,
        folds=folds,
        confidence=confidence,
        rng=stream(seed, dataset, "planner"),
    )
    [nominal] = trials[NOMINAL].forecasts([1])
    nominal_accuracy = np.mean(nominal.model.labels(test) == truth)
    rows = []
    for program, trial in trials.items():
        plans = trial.for_targets(targets, nominal.exact_accuracy)
        for target, plan in zip(targets, plans, strict=True):
            row = {"program": program, "target": target, "reached": False}
            if plan is not None:
                flips = flip_probability(test, plan.model, noise, plan.shots)
                right = np.where(plan.model.labels(test) == truth, 1 - flips, flips)
                row |= {
                    "reached": 1 - flips.mean() >= target,
                    "margin": plan.margin(target),
                    "total_shots": plan.total_shots,
                    "relative_accuracy": right.mean() / nominal_accuracy,
                }
            rows.append(row)
    return pd.DataFrame(rows)
