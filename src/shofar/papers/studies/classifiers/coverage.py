"""How often each theorem's promise fails in simulation, with the GATES circuit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shofar.kernels.noise import NoiseModel
from shofar.papers.studies.fits import nominal_model
from shofar.papers.studies.store import Arrays
from shofar.reliability import bounds
from shofar.streams import stream
from shofar.svm.model import KernelModel, signs
from shofar.svm.program import NORM_ORDERS, Program, robust_program
from shofar.svm.solve import Solution, solve

NOISE = NoiseModel()
PROMISES = {
    "Theorem 1": "A point keeps its label",
    "Corollary 2.1": "Every point keeps its label",
    "Corollary 2.1, edge case": "A misclassified point near the boundary keeps its label",
    "Theorem 2": "The error is at most the γ-margin error",
    "Remark 2": "Theorem 2 holds with ‖β‖ bounded through C",
    "Corollary 2.2": "At γ*, no point is misclassified",
    "Corollary 2.3": "The training error is at most the standard margin error",
    "Remark 3": "An entry lies within Δ of its estimate",
    "Theorem 5": "The matrix is within ε in Frobenius norm",
    "Theorem 3": "Program 47's optimum bounds the noisy nominal objective",
    "Eq. 45": "Eq. 50 bounds the quadratic term, though entries are mirrored",
    "Corollary 3.1": "Program 62's optimum bounds the noisy nominal objective",
    "Theorem 4": "Program 57's optimum bounds program 47's",
    "Eq. 104": "Δ‖β‖ covers the estimate's error, though β is fitted to it",
    "Corollary 4.1": "Program 68's optimum bounds program 62's",
}
# A key of PROMISES, whether it failed in each trial, and the share of failures that it allows.
Check = tuple[str, np.ndarray, float]


@dataclass(frozen=True)
class _Experiment:
    arrays: Arrays
    seed: int
    C: float
    delta: float
    trials: int
    refits: int
    shots: int

    @cached_property
    def model(self) -> KernelModel:
        return nominal_model(self.arrays)

    def labels(self, kernel: np.ndarray, shots: float, *identity: str | int) -> np.ndarray:
        """(trials, points) labels of the nominal SVM. Every point is sampled."""
        support = self.model.support
        entries = np.broadcast_to(kernel[:, support], (self.trials, len(kernel), len(support)))
        draws = NOISE.sample(entries, int(shots), stream(self.seed, "coverage", *identity))
        return signs(draws @ self.model.beta[support] + self.model.intercept)

    def matrices(self, count: int, shots: int, *identity: str) -> np.ndarray:
        rng = stream(self.seed, "coverage", *identity)
        exact = self.arrays["train"]
        return np.array([NOISE.sample_symmetric(exact, shots, rng) for _ in range(count)])

    def program(self, norm: str, train_shots: int | None = None) -> Program:
        return robust_program(
            NOISE,
            len(self.arrays["train"]),
            C=self.C,
            shots=self.shots,
            norm=norm,
            delta=self.delta,
            train_shots=train_shots,
        )


def theorem_coverage(
    arrays: Arrays, seed: int, *, C: float, delta: float, trials: int, refits: int, shots: int
) -> pd.DataFrame:
    run = _Experiment(arrays, seed, C, delta, trials, refits, shots)
    checks = [*_single_points(run), *_datasets(run), *_entries(run)]
    for norm in NORM_ORDERS:
        fit = solve(run.program(norm), arrays["train"], arrays["train_labels"])
        checks += [*_exact_program(run, norm, fit), *_estimated_program(run, norm, fit)]
    rows = [
        (name, PROMISES[name], failed.sum(), failed.size, allowed)
        for name, failed, allowed in checks
    ]
    return pd.DataFrame(rows, columns=["source", "statement", "failures", "trials", "allowed"])


def _single_points(run: _Experiment) -> Iterator[Check]:
    kernel, model = run.arrays["train"], run.model
    decision = model.decision(kernel)
    flips = []
    for row, value in enumerate(decision):
        shots = bounds.shots_for_point(NOISE, model.beta, abs(value), run.delta)
        flips.append(run.labels(kernel[[row]], shots, "point", row) != signs(value))
    yield "Theorem 1", np.array(flips), run.delta

    margin = bounds.best_margin(run.arrays["train_labels"] * decision)
    shots = bounds.shots_for_point(NOISE, model.beta, margin, run.delta)
    yield "Corollary 2.1", run.labels(kernel, shots, "best") != signs(decision), run.delta

    # A mixture of two states with g = γ*/20. Misclassified, it leaves γ* and so N unchanged.
    high, low = decision.argmax(), decision.argmin()
    if decision[high] > decision[low]:
        share = (margin / 20 - decision[low]) / (decision[high] - decision[low])
        near = share * kernel[[high]] + (1 - share) * kernel[[low]]
        flipped = run.labels(near, shots, "near") != model.labels(near)
        yield "Corollary 2.1, edge case", flipped, run.delta


def _datasets(run: _Experiment) -> Iterator[Check]:
    beta, support = run.model.beta, len(run.model.support)
    for name, points, fixed_margin in [
        ("Theorem 2", "test", 0.5),
        ("Remark 2", "train", 1.0),
        ("Corollary 2.2", "train", None),
        ("Corollary 2.3", "train", 1.0),
    ]:
        kernel, truth = run.arrays[points], run.arrays[f"{points}_labels"]
        margins = truth * run.model.decision(kernel)
        margin = fixed_margin or bounds.best_margin(margins)
        shots = (
            bounds.shots_before_training(NOISE, support, run.C, margin, len(truth), run.delta)
            if name == "Remark 2"
            else bounds.shots_for_dataset(NOISE, beta, margin, len(truth), run.delta)
        )
        error = np.mean(run.labels(kernel, shots, name) != truth, axis=1)
        yield name, error > bounds.margin_error(margins, margin), run.delta


def _entries(run: _Experiment) -> Iterator[Check]:
    exact = run.arrays["train"][:, run.model.support]
    entries = np.broadcast_to(exact, (run.trials, *exact.shape))
    rng = stream(run.seed, "coverage", "entries")
    error = np.abs(NOISE.sample(entries, run.shots, rng) - exact)
    yield "Remark 3", error >= NOISE.deviation(run.shots, run.delta), 2 * run.delta

    precision = 0.1
    # Doubling δ undoes the library's two-sided correction, which leaves Eq. 108 as printed.
    shots = bounds.shots_for_precision(NOISE, exact.size, precision, 2 * run.delta)
    distance = np.linalg.norm(NOISE.sample(entries, int(shots), rng) - exact, axis=(1, 2))
    yield "Theorem 5", distance > precision, run.delta


def _exact_program(run: _Experiment, norm: str, fit: Solution) -> Iterator[Check]:
    """The nominal objective at the robust solution bounds J*(K⁽ᴺ⁾) from above (Eq. 102)."""
    beta, matrices = fit.model.beta, run.matrices(run.trials, run.shots, norm)
    hinge = np.maximum(1 - run.arrays["train_labels"] * fit.model.decision(matrices), 0)
    quadratic = matrices @ beta @ beta
    objective = run.C * hinge.sum(axis=1) + quadratic / 2
    name = "Theorem 3" if norm == "l2" else "Corollary 3.1"
    yield name, objective > fit.objective * (1 + bounds.MARGIN_TOLERANCE), 2 * run.delta
    if norm == "l2":
        allowance = beta @ run.arrays["train"] @ beta + fit.shift * beta @ beta
        yield "Eq. 45", quadratic > allowance, run.delta


def _estimated_program(run: _Experiment, norm: str, exact_fit: Solution) -> Iterator[Check]:
    labels, train_shots = run.arrays["train_labels"], int(run.arrays[f"train_shots/{norm}"])
    program = run.program(norm, train_shots)
    matrices = run.matrices(run.refits, train_shots, norm, "estimates")
    fits = [solve(program, matrix, labels) for matrix in matrices]
    objectives = np.array([fit.objective for fit in fits]) * (1 + bounds.MARGIN_TOLERANCE)
    name = "Theorem 4" if norm == "l2" else "Corollary 4.1"
    yield name, objectives < exact_fit.objective, 2 * run.delta
    if norm == "l2":
        radius = NOISE.deviation(train_shots, run.delta / len(labels))
        exceeded = [
            np.max(labels * ((matrix - run.arrays["train"]) @ fit.model.beta))
            > radius * np.linalg.norm(fit.model.beta)
            for matrix, fit in zip(matrices, fits, strict=True)
        ]
        yield "Eq. 104", np.array(exceeded), run.delta
