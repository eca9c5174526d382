"""Is this kernel worth a device? What the simulator can tell before any shot is paid for."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.multiclass import check_classification_targets

from shofar.kernels.alignment import alignment, sample_rows
from shofar.kernels.base import Seed
from shofar.kernels.embeddings import is_named
from shofar.kernels.fidelity import FidelityKernel, check_kernel
from shofar.simulator.states import MemoryLimitError, NormError

_SCALES = (0.25, 0.5, 1, 2, 4)
_WIDTHS = 4
_SWEEP_ROWS = 64
_GAMMAS = (1 / 16, 1 / 4, 1, 4, 16)
_RIDGES = (0.01, 0.1, 1, 10)
_LEAST_SPREAD = 0.02
_MOST_SHOTS = 10**15

Verdict = Literal["concentrated", "uninformative", "classical", "promising"]


@dataclass(frozen=True)
class Assessment:
    """What `assess_kernel` found. Printing it gives the `summary`.

    Attributes
    ----------
    verdict : "concentrated", "uninformative", "classical" or "promising"
    summary : the verdict's reason and the cost, in words.
    rows, qubits : the size of the matrix assessed.
    spread : the standard deviation of the entries between different rows.
    alignment : the centred kernel-target alignment.
    accuracy : the leave-one-out accuracy of kernel ridge classification, at its best ridge.
    geometric_difference : the least over the classical kernels.
    entry_shots : the shots for an entry whose noise is a tenth of the spread.
    matrix_shots : those for the training matrix of all rows given.
    concentration : DataFrame of qubits, scale, mean, spread, alignment and entry_shots, on up to
        64 rows. A named embedding is also tried on its first features alone.
    classical : DataFrame of kernel, alignment, accuracy and geometric_difference.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 20)[:, None]
    >>> report = assess_kernel(FidelityKernel("angle"), X, X[:, 0] > 0)
    >>> report.accuracy, report.concentration.shape, report.classical.shape
    (1.0, (5, 6), (7, 4))
    """

    verdict: Verdict
    summary: str
    rows: int
    qubits: int
    spread: float
    alignment: float
    accuracy: float
    geometric_difference: float
    entry_shots: int
    matrix_shots: int
    concentration: pd.DataFrame
    classical: pd.DataFrame

    def __str__(self) -> str:
        return self.summary


def assess_kernel(
    kernel: FidelityKernel, X: ArrayLike, y: ArrayLike, *, rows: int = 200, random_state: Seed = 0
) -> Assessment:
    """Whether `kernel` offers what a classical one does not, and at how many shots.

    X has the shape (rows, features), and y holds each row's class. A longer table is sampled down
    to `rows`, with `random_state`. Everything is exact, and the kernel's device is never used.

    >>> X = np.random.default_rng(0).normal(size=(100, 10))
    >>> assess_kernel(FidelityKernel("iqp", scale=2.0), X, X[:, 0] > 0).verdict
    'concentrated'
    >>> assess_kernel(FidelityKernel("iqp", scale=0.2), X, X[:, 0] > 0).verdict
    'classical'
    """
    check_kernel(kernel)
    points, labels = sample_rows(X, y, rows, random_state)
    check_classification_targets(labels)
    matrix = kernel.exact(points)
    own = _entries(kernel, matrix, labels, points.shape[1])
    spectrum = _spectrum(matrix)
    right = _left_out(spectrum, labels)

    rivals = _classical_kernels(kernel.scaled(points))
    spectra = {name: _spectrum(rival) for name, rival in rivals.items()}
    rights = {name: _left_out(spectra[name], labels) for name in rivals}
    classical = pd.DataFrame(
        {
            "kernel": name,
            "alignment": alignment(rival, labels),
            "accuracy": rights[name].mean(),
            "geometric_difference": _geometric_difference(spectra[name], matrix),
        }
        for name, rival in rivals.items()
    )
    best = classical.kernel[classical.accuracy.idxmax()]
    difference = float(classical.geometric_difference.min())
    concentration = _concentration(kernel, *sample_rows(points, labels, _SWEEP_ROWS, random_state))
    verdict, reason = _judge(own, right, best, rights[best], labels)
    total = np.shape(X)[0]
    matrix_shots = own["entry_shots"] * (total * (total + 1) // 2)
    summary = (
        f"{reason} Its geometric difference from the nearest classical kernel is {difference:.1f}; "
        f"only one near √rows = {math.sqrt(len(points)):.0f} leaves room for a large gain. Telling "
        f"its entries apart takes {own['entry_shots']:,} shots each, or {matrix_shots:,} for the "
        f"matrix of {total:,} rows."
    )
    return Assessment(
        verdict=verdict,
        summary=summary,
        rows=len(points),
        qubits=own["qubits"],
        spread=own["spread"],
        alignment=own["alignment"],
        accuracy=float(right.mean()),
        geometric_difference=difference,
        entry_shots=own["entry_shots"],
        matrix_shots=matrix_shots,
        concentration=concentration,
        classical=classical,
    )


def _judge(
    own: dict, right: np.ndarray, rival: str, rival_right: np.ndarray, labels: np.ndarray
) -> tuple[Verdict, str]:
    if own["spread"] < _LEAST_SPREAD:
        states, cure = ("orthogonal", "smaller") if own["mean"] < 0.5 else ("equal", "larger")
        return "concentrated", (
            f"Not at this scale: the states are nearly {states}, and the entries vary by only "
            f"{own['spread']:.2g}; try a {cure} one."
        )
    classes, counts = np.unique(labels, return_counts=True)
    if not _beats(right, labels == classes[counts.argmax()]):
        return "uninformative", (
            f"No: the kernel gets {right.mean():.0%} of left-out rows right, which is not clearly "
            f"above the {counts.max() / len(labels):.0%} of always naming the commonest class."
        )
    scores = (
        f"the kernel gets {right.mean():.0%} of left-out rows right, and the best classical one "
        f"({rival}) {rival_right.mean():.0%}."
    )
    if _beats(right, rival_right):
        return "promising", f"Perhaps: {scores}"
    return "classical", f"Not for accuracy: {scores}"


def _beats(right: np.ndarray, other: np.ndarray) -> bool:
    """By two standard errors, on the rows where they disagree."""
    wins, losses = (right & ~other).sum(), (other & ~right).sum()
    return bool(wins - losses > 2 * math.sqrt(wins + losses))


def _entries(
    kernel: FidelityKernel, matrix: np.ndarray, labels: np.ndarray, features: int
) -> dict[str, Any]:
    noise, entries = kernel.noise(features), matrix[np.triu_indices(len(matrix), 1)]
    chance = noise.probability(entries)
    variance, spread = noise.factor**2 * np.mean(chance * (1 - chance)), float(entries.std())
    shots = 100 * variance / spread**2 if spread > 1e-12 else _MOST_SHOTS
    return {
        "qubits": noise.qubits,
        "scale": float(np.mean(kernel.scale)),
        "mean": float(entries.mean()),
        "spread": spread,
        "alignment": alignment(matrix, labels),
        "entry_shots": min(max(1, math.ceil(shots)), _MOST_SHOTS),
    }


def _concentration(kernel: FidelityKernel, X: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    qubits = kernel.noise(X.shape[1]).qubits
    widths = np.linspace(qubits, min(2, qubits), _WIDTHS if is_named(kernel.embedding) else 1)
    table = []
    for width in sorted({round(width) for width in widths}):
        kept = slice(width if width < qubits else None)
        scale = kernel.scale if np.ndim(kernel.scale) == 0 else np.asarray(kernel.scale)[kept]
        for factor in _SCALES:
            variant = clone(kernel).set_params(qubits=width, scale=factor * scale)
            if width < qubits:
                variant.set_params(readout=None)
            # Another scale may leave the circuit's domain, or the simulator's reach.
            with suppress(MemoryLimitError, NormError), np.errstate(invalid="ignore"):
                table.append(_entries(variant, variant.exact(X[:, kept]), labels, width))
    return pd.DataFrame(table)


def _classical_kernels(X: np.ndarray) -> dict[str, np.ndarray]:
    """Each with a mean diagonal of 1. γ is in units of scikit-learn's default."""
    X = X - X.mean(axis=0)
    X = X / (np.sqrt(X.var(axis=0).sum()) or 1)
    linear, distances = X @ X.T, euclidean_distances(X, squared=True)
    quadratic = (1 + linear) ** 2
    return {
        "linear": linear,
        "quadratic": quadratic / quadratic.diagonal().mean(),
        **{f"RBF, γ × {gamma:g}": np.exp(-gamma * distances) for gamma in _GAMMAS},
    }


def _spectrum(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return values.clip(0), vectors


def _left_out(spectrum: tuple[np.ndarray, np.ndarray], labels: np.ndarray) -> np.ndarray:
    """Which rows a ridge classifier with an intercept gets right, when trained on the others."""
    values, vectors = spectrum
    targets = (labels[:, None] == np.unique(labels)).astype(float)
    rights = []
    for ridge in _RIDGES:
        inverse = (vectors / (values + ridge)) @ vectors.T
        inverse -= np.outer(inverse.sum(axis=0), inverse.sum(axis=0)) / inverse.sum()
        scores = targets - inverse @ targets / inverse.diagonal()[:, None]
        rights.append(scores.argmax(axis=1) == targets.argmax(axis=1))
    return max(rights, key=np.sum)


def _geometric_difference(classical: tuple[np.ndarray, np.ndarray], matrix: np.ndarray) -> float:
    """g = ‖√K (C + λI)⁻¹ √K‖^½: no labels need over g times the norm in C that they need in K."""
    values, vectors = classical
    whitening = vectors / np.sqrt(values + _RIDGES[0])
    return math.sqrt(np.linalg.eigvalsh(whitening.T @ matrix @ whitening)[-1])
