"""What the frugal classifier saves against the baseline, and which of its parts saves it."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from shofar.frugal.prediction import predict_simulated
from shofar.frugal.rule import Rule, make_rule
from shofar.frugal.sequential import GUARANTEES, default_cap
from shofar.frugal.training import train_frugal
from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.errors import mean_with_error
from shofar.papers.studies.fits import nominal_model
from shofar.papers.studies.frugal.baseline import (
    paper_baseline,
    stored_fits,
    theorem_margin,
    theorem_total,
)
from shofar.papers.studies.frugal.summaries import CAPS, HEADLINE_CAP, STEPS
from shofar.papers.studies.store import Arrays
from shofar.streams import stream
from shofar.svm.model import KernelModel, signs


def train(arrays: Arrays) -> dict[str, np.ndarray | float]:
    fits: dict[str, np.ndarray | float] = {}
    for guarantee in GUARANTEES:
        model = train_frugal(arrays["train"], arrays["train_labels"], guarantee=guarantee)
        fits |= {f"{guarantee}/beta": model.beta, f"{guarantee}/intercept": model.intercept}
    return fits


def frugal_fit(arrays: Arrays, guarantee: str) -> tuple[KernelModel, Rule]:
    model = KernelModel(arrays[f"{guarantee}/beta"], float(arrays[f"{guarantee}/intercept"]))
    return model, make_rule(model, arrays["train"], arrays["train_labels"], NoiseModel())


def savings(
    arrays: Arrays, seed: int, dataset: str, C: float, overlap: bool, delta: float, predictions: int
) -> pd.DataFrame:
    """A row for each guarantee, step of the ablation and cap. `delta` covers the whole test set."""
    test, truth = arrays["test"], arrays["test_labels"]
    point_delta = delta / len(test)
    kernel, labels = arrays["train"], arrays["train_labels"]
    baseline = paper_baseline(stored_fits(arrays), kernel, labels, point_delta, C, overlap)
    repeats = math.ceil(predictions / len(test))
    fits = {guarantee: frugal_fit(arrays, guarantee) for guarantee in GUARANTEES}

    def run(guarantee: str, step: str, cap: int) -> dict:
        model, rule = fits[guarantee]
        gamma = theorem_margin(model, kernel, labels, overlap)
        limit = cap * baseline.equal
        max_shots = default_cap(rule, point_delta) if math.isnan(limit) else math.ceil(limit)
        result = predict_simulated(
            np.tile(test[:, model.support], (repeats, 1)),
            _blind_to_variance(rule) if step == "stopping" else rule,
            NoiseModel(),
            stream(seed, dataset, "frugal", guarantee, step, cap),
            delta=point_delta,
            guarantee=guarantee,
            max_shots=max_shots,
        )
        certified = mean_with_error("certified", result.certified.reshape(repeats, -1))
        labels_given = signs(result.decisions[:, 0]).reshape(repeats, -1)
        return {
            "guarantee": guarantee,
            "step": step,
            "cap": cap,
            "max_shots": max_shots,
            **mean_with_error("shots", result.shots.reshape(repeats, -1)),
            # Counts cannot tell which points the other guarantee covers.
            **(certified if guarantee == "any" else {}),
            **mean_with_error("accuracy", labels_given == truth),
            "inside_margin": np.mean(np.abs(model.decision(test)) < rule.margin),
            "margin_over_gamma": rule.margin / gamma,
        }

    model, rule = fits["margin"]
    trained = theorem_total(np.abs(model.beta).sum(), rule.margin, point_delta)
    fixed = zip(STEPS, (baseline.allocated, trained), strict=False)
    rows = [
        *({"guarantee": "margin", "step": s, "cap": HEADLINE_CAP, "shots": n} for s, n in fixed),
        *(run(guarantee, "stopping", HEADLINE_CAP) for guarantee in GUARANTEES),
        *(run("any", "variance", cap) for cap in CAPS),
        run("margin", "variance", HEADLINE_CAP),
    ]
    return pd.DataFrame(rows).assign(
        baseline=baseline.equal,
        baseline_program=baseline.program,
        saving=lambda table: baseline.equal / table["shots"],
        saving_se=lambda table: table["saving"] * table["shots_se"] / table["shots"],
        overlap=overlap,
        nominal_accuracy=np.mean(nominal_model(arrays).labels(test) == truth),
    )


def _blind_to_variance(rule: Rule) -> Rule:
    """A forecast that never leaves ½ makes every bet assume the worst variance."""
    half = np.full_like(rule.weights, 0.5)
    return replace(rule, prior_mean=half, prior_strength=1e15 * half)
