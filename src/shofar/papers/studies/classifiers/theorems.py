"""The classifier paper's mathematics: each promise in simulation, and the closed forms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import binom

from shofar.kernels.noise import CIRCUIT_FACTORS, NoiseModel
from shofar.papers.studies.fits import nominal_model
from shofar.papers.studies.store import Arrays
from shofar.reliability import bounds
from shofar.streams import stream
from shofar.svm.model import KernelModel, signs
from shofar.svm.program import NORM_ORDERS, Program, implied_delta, robust_program
from shofar.svm.solve import Solution, solve
from shofar.svm.variants import PROGRAMS

PROMISES = {
    "Theorem 1": "A point keeps its label",
    "Corollary 2.1": "Every point keeps its label",
    "Corollary 2.1, edge case": "A misclassified point near the boundary keeps its label",
    "Theorem 2": "The error is at most the γ-margin error",
    "Remark 2": "Theorem 2 holds with ‖β‖ bounded through C",
    "Corollary 2.2": "At γ*, no point is misclassified",
    "Corollary 2.3": "The training error is at most the standard margin error",
    "Eq. 73": "With σ²(other) added, Theorem 1 holds under a further, independent noise",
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
# NumPy's binomial takes little more.
_MOST_SHOTS = 10**18
_ROUND_OFF = 1e-9
# Columns of success chances against rows of tilts.
_CHANCES = np.arange(1, 100)[:, None] / 100
_TILTS = np.linspace(-10, 10, 400)


@dataclass(frozen=True)
class _Experiment:
    arrays: Arrays
    seed: int
    dataset: str
    noise: NoiseModel
    C: float
    delta: float
    trials: int
    refits: int
    shots: int

    @cached_property
    def model(self) -> KernelModel:
        return nominal_model(self.arrays)

    def stream(self, *identity: str | int) -> np.random.Generator:
        return stream(self.seed, "coverage", self.dataset, self.noise.circuit, *identity)

    def decisions(self, kernel: np.ndarray, shots: float, *identity: str | int) -> np.ndarray:
        """(trials, points) estimates of the nominal SVM's g. Every point is sampled."""
        support = self.model.support
        # Trials vary fastest, so that NumPy sets up each binomial once.
        entries = np.repeat(kernel[:, support, None], self.trials, axis=2)
        draws = self.noise.sample(entries, _at_most(shots), self.stream(*identity))
        return (self.model.beta[support] @ draws).T + self.model.intercept

    def labels(self, kernel: np.ndarray, shots: float, *identity: str | int) -> np.ndarray:
        return signs(self.decisions(kernel, shots, *identity))

    def matrices(self, count: int, shots: int, *identity: str) -> np.ndarray:
        rng, exact = self.stream(*identity), self.arrays["train"]
        return np.array([self.noise.sample_symmetric(exact, shots, rng) for _ in range(count)])

    def program(self, norm: str, train_shots: int | None = None) -> Program:
        return robust_program(
            self.noise,
            len(self.arrays["train"]),
            C=self.C,
            shots=self.shots,
            norm=norm,
            delta=self.delta,
            train_shots=train_shots,
        )


def _at_most(shots: float) -> int:
    """A bound cut to two digits, so that round-off changes no draw. That can only add failures."""
    whole = int(min(shots, _MOST_SHOTS))
    return whole - whole % 10 ** max(len(str(whole)) - 2, 0)


def theorem_coverage(
    arrays: Arrays,
    seed: int,
    *,
    dataset: str,
    C: float,
    delta: float,
    trials: int,
    refits: int,
    shots: int,
) -> pd.DataFrame:
    """How often each of `PROMISES` fails, with each circuit."""
    rows = []
    for circuit in CIRCUIT_FACTORS:
        noise = NoiseModel(circuit)
        run = _Experiment(arrays, seed, dataset, noise, C, delta, trials, refits, shots)
        checks = [*_single_points(run), *_datasets(run), _other_noise(run), *_entries(run)]
        for norm in NORM_ORDERS:
            fit = solve(run.program(norm), arrays["train"], arrays["train_labels"])
            checks += [*_exact_program(run, norm, fit), *_estimated_program(run, norm, fit)]
        rows += [(name, circuit, failed.sum(), failed.size, most) for name, failed, most in checks]
    return pd.DataFrame(rows, columns=["source", "circuit", "failures", "trials", "allowed"])


def coverage_table(seeds: pd.DataFrame) -> pd.DataFrame:
    """Each promise's failures over all seeds, by dataset and circuit."""
    groups = seeds.groupby(["source", "dataset", "circuit", "allowed"], sort=False)
    table = groups[["failures", "trials"]].sum().reset_index()
    table.insert(1, "statement", table["source"].map(PROMISES))
    return table.sort_values(
        "source", key=lambda names: names.map(list(PROMISES).index), kind="stable"
    )


def _single_points(run: _Experiment) -> Iterator[Check]:
    kernel, model = run.arrays["train"], run.model
    decision = model.decision(kernel)
    flips = []
    for row, value in enumerate(decision):
        shots = bounds.shots_for_point(run.noise, model.beta, abs(value), run.delta)
        flips.append(run.labels(kernel[[row]], shots, "point", row) != signs(value))
    yield "Theorem 1", np.array(flips), run.delta

    margin = bounds.best_margin(run.arrays["train_labels"] * decision)
    shots = bounds.shots_for_point(run.noise, model.beta, margin, run.delta)
    yield "Corollary 2.1", run.labels(kernel, shots, "best") != signs(decision), run.delta

    # A mixture of two states with g = γ*/20. Misclassified, it leaves γ* and so N unchanged.
    high, low = decision.round(4).argmax(), decision.round(4).argmin()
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
            bounds.shots_before_training(run.noise, support, run.C, margin, len(truth), run.delta)
            if name == "Remark 2"
            else bounds.shots_for_dataset(run.noise, beta, margin, len(truth), run.delta)
        )
        error = np.mean(run.labels(kernel, shots, name) != truth, axis=1)
        yield name, error > bounds.margin_error(margins, margin), run.delta


def _other_noise(run: _Experiment) -> Check:
    """Each entry also drifts up or down for all its shots, by half the allowed variance."""
    kernel, beta = run.arrays["train"], run.model.beta[run.model.support]
    decision = run.model.decision(kernel)
    row = int(np.abs(decision).round(4).argmin())
    margin = abs(decision[row])
    drift = margin / np.linalg.norm(beta) / math.sqrt(4 * math.log(1 / run.delta))
    shots = bounds.shots_for_point(replace(run.noise, extra_sigma=drift), beta, margin, run.delta)
    drifts = run.stream("drift").choice([-drift, drift], (run.trials, len(beta))) @ beta
    measured = run.decisions(kernel[[row]], shots, "Eq. 73")[:, 0] + drifts
    return "Eq. 73", signs(measured) != signs(decision[row]), run.delta


def _entries(run: _Experiment) -> Iterator[Check]:
    exact = run.arrays["train"][:, run.model.support]
    entries = np.broadcast_to(exact, (run.trials, *exact.shape))
    rng = run.stream("entries")
    error = np.abs(run.noise.sample(entries, run.shots, rng) - exact)
    yield "Remark 3", error >= run.noise.deviation(run.shots, run.delta), 2 * run.delta

    precision = 0.1
    # Doubling δ undoes the library's two-sided correction, which leaves Eq. 108 as printed.
    shots = bounds.shots_for_precision(run.noise, exact.size, precision, 2 * run.delta)
    distance = np.linalg.norm(run.noise.sample(entries, _at_most(shots), rng) - exact, axis=(1, 2))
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
    labels = run.arrays["train_labels"]
    # The stored T is that of GATES. SWAP needs c² times as many for the same interval.
    train_shots = int(run.arrays[f"train_shots/{norm}"] * run.noise.factor**2)
    program = run.program(norm, train_shots)
    matrices = run.matrices(run.refits, train_shots, norm, "estimates")
    fits = [solve(program, matrix, labels) for matrix in matrices]
    objectives = np.array([fit.objective for fit in fits]) * (1 + bounds.MARGIN_TOLERANCE)
    name = "Theorem 4" if norm == "l2" else "Corollary 4.1"
    yield name, objectives < exact_fit.objective, 2 * run.delta
    if norm == "l2":
        radius = run.noise.deviation(train_shots, run.delta / len(labels))
        exceeded = [
            np.max(labels * ((matrix - run.arrays["train"]) @ fit.model.beta))
            > radius * np.linalg.norm(fit.model.beta)
            for matrix, fit in zip(matrices, fits, strict=True)
        ]
        yield "Eq. 104", np.array(exceeded), run.delta


def convexity_cost(arrays: Arrays, delta: float) -> pd.DataFrame:
    """The δ′₂ that each estimated program's shift implies at the largest N, where it is least."""
    rows = []
    for name, variant in PROGRAMS.items():
        if variant.estimated:
            shots, shift = arrays["shots"][-1], arrays[f"{name}/gates/shift"][-1]
            train_shots = int(arrays[f"train_shots/{variant.norm}"])
            implied = implied_delta(
                NoiseModel(), shift, shots=shots, train_shots=train_shots, delta=delta
            )
            rows.append((name, train_shots, implied, not math.isclose(implied, delta)))
    return pd.DataFrame(rows, columns=["program", "train_shots", "implied_delta", "shift_raised"])


def identities(depolarizing: float) -> pd.DataFrame:
    """Each statement as `found ≤ at_most`, at the worst case found."""
    rows = [
        (
            "Fact 1",
            "A binomial's variance is a sub-Gaussian proxy",
            *_proxy_excess(_CHANCES * (1 - _CHANCES)),
        ),
        ("Eq. 26", "c²/4N is a sub-Gaussian proxy", *_proxy_excess(NoiseModel().sigma(1) ** 2)),
        (
            "Eq. 79",
            "Its formula is a sub-Gaussian proxy",
            *_proxy_excess(bounds.bernoulli_proxy(_CHANCES)),
        ),
        ("Remark 1", "The bounds carry over to any unbiased noise", *_shared_drift()),
        ("Eq. 77", "GATES never has more variance than SWAP", *_variance_ratio()),
        ("Theorem 5", "Eq. 108 suffices, with no factor 2 for two sides", *_two_sided_error()),
        ("Eq. 116", "It follows from Eq. 115", *_lost_signal(depolarizing)),
        (
            "Algorithm 1",
            "It stops only when failures are rarer than δ",
            *_reset_counter(),
        ),
    ]
    table = pd.DataFrame(rows, columns=["source", "statement", "quantity", "found", "at_most"])
    return table.assign(holds=table["found"] <= table["at_most"] + _ROUND_OFF)


def _proxy_excess(proxy: np.ndarray | float) -> tuple[str, float, float]:
    cumulant = np.log1p(_CHANCES * np.expm1(_TILTS)) - _CHANCES * _TILTS
    ratio = cumulant / (proxy * _TILTS**2 / 2)
    return "One shot's log moment generating function over Eq. 1's bound", ratio.max(), 1


def _shared_drift() -> tuple[str, float, float]:
    """Eq. 73's bound takes the entries' noise as independent. Here one coin moves them all."""
    weights, margin, delta = np.resize([1.0, -1.0], 40), 1, 0.01
    noise = NoiseModel(extra_sigma=0.04)
    shots = int(bounds.shots_for_point(noise, weights, margin, delta))
    # Every entry is ½, and drifts by ±σ with the sign of its weight. Only one side can flip g > 0.
    outcomes = len(weights) * shots
    flips = binom.cdf(outcomes / 2 - margin * shots, outcomes, 0.5 - noise.extra_sigma) / 2
    return (
        f"Chance of a flip at Theorem 1's N, if {len(weights)} entries share a drift",
        flips,
        delta,
    )


def _variance_ratio() -> tuple[str, float, float]:
    def variance(noise: NoiseModel) -> np.ndarray:
        return noise.factor**2 * binom.var(1, noise.probability(_CHANCES))

    ratio = variance(NoiseModel("gates")) / variance(NoiseModel("swap"))
    return "Variance of GATES over that of SWAP", ratio.max(), 1


def _two_sided_error() -> tuple[str, float, float]:
    shots, precision = 3, 0.49
    errors = np.abs(np.arange(shots + 1) / shots - 0.5)
    chance = binom.pmf(np.flatnonzero(errors > precision), shots, 0.5).sum()
    quantity = f"Chance that one entry of ½ errs by over {precision} at N = {shots}"
    return quantity, chance, np.exp(-2 * shots * precision**2)


def _lost_signal(depolarizing: float) -> tuple[str, float, float]:
    orthogonal, equal = NoiseModel(depolarizing=depolarizing).depolarize([0.0, 1.0])
    quantity = f"Share of the signal that Eq. 115's channel removes at λ = {depolarizing}"
    return quantity, 1 - (equal - orthogonal), depolarizing**2


def _reset_counter() -> tuple[str, float, float]:
    """The printed loop, with its own constants, on a classifier that fails every trial."""
    delta, failed = 0.01, np.ones(200, dtype=bool)
    # The counter is zeroed in each trial, so only the last one counts.
    stops = failed[-1] / len(failed) < delta
    return "Failure rate at which the printed loop can stop", failed.mean() * stops, delta
