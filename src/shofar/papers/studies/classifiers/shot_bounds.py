"""Theoretical and practical bounds on N for the nominal SVM (Tables 1 and 4, Figure 3)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from shofar.kernels.noise import CIRCUIT_FACTORS, NoiseModel
from shofar.papers.studies.fits import nominal_model
from shofar.papers.studies.store import Arrays
from shofar.reliability.bounds import best_margin, margin_error, shots_for_dataset
from shofar.reliability.practical import practical_shots, simulated_practical_shots
from shofar.streams import stream

FIGURE_MARGINS = np.arange(1, 41) / 20


def bounds_at_margins(
    arrays: Arrays, seed: int, dataset: str, margins: Sequence[float], delta: float, trials: int
) -> pd.DataFrame:
    """N_sg and N_practical on the training set, for each γ of `margins` and each circuit."""
    kernel, labels, model = arrays["train"], arrays["train_labels"], nominal_model(arrays)
    errors = [margin_error(labels * model.decision(kernel), margin) for margin in margins]
    allowed = [round(error * len(labels)) for error in errors]
    tables = []
    for circuit in CIRCUIT_FACTORS:
        noise, rng = NoiseModel(circuit), stream(seed, dataset, "practical", circuit)
        table = {
            "circuit": circuit,
            "margin": margins,
            "margin_error": errors,
            "theory": [
                shots_for_dataset(noise, model.beta, margin, len(labels), delta)
                for margin in margins
            ],
            "practical": simulated_practical_shots(
                kernel, labels, model, noise, allowed, delta, trials, rng
            ),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables)


def bounds_at_best_margin(
    arrays: Arrays,
    seed: int,
    dataset: str,
    C: float,
    delta: float,
    trials: int,
    margin: float | None,
) -> pd.DataFrame:
    """The bounds at γ*, or at `margin` if that is less, with the exact classifier's errors."""
    kernel, labels, model = arrays["train"], arrays["train_labels"], nominal_model(arrays)
    margins = labels * model.decision(kernel)
    loosely_solved = SVC(C=C, kernel="precomputed").fit(kernel, labels).decision_function(kernel)
    best = best_margin(margins)
    table = bounds_at_margins(arrays, seed, dataset, [min(best, margin or best)], delta, trials)
    errors = int(np.sum(margins < 0))
    approximate = (
        practical_shots(kernel, labels, model, NoiseModel(circuit), errors, delta)
        for circuit in table["circuit"]
    )
    return table.assign(
        # It is an approximation, whose later digits move with round-off where N is huge.
        saddlepoint=[float(f"{shots:.2g}") for shots in approximate],
        best_margin=best,
        unit_margin_error=margin_error(margins, 1),
        libsvm_margin_error=margin_error(labels * loosely_solved, 1, tolerance=0),
        train_rows=len(labels),
        test_rows=len(arrays["test"]),
        test_accuracy=np.mean(model.labels(arrays["test"]) == arrays["test_labels"]),
    )
