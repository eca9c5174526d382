"""Schrödinger evolution from |+⟩ⁿ, the driver's ground state, along H(s)."""

from collections.abc import Callable
from math import ceil

import numpy as np

from shofar.selection.hamiltonian import (
    EVOLUTION_QUBITS,
    apply_to_group,
    check_qubits,
    ground_space,
    largest_flip,
    qubit_count,
    qubit_groups,
)

# Maps the elapsed share of the run time to s.
Schedule = Callable[[np.ndarray], np.ndarray]

# Steps times amplitudes. A small state counts as 2^10, for the fixed cost of a step.
WORK_LIMIT = 2**30
_FEWEST_STEPS = 40
# Suzuki's five second-order stages make one fourth-order step.
_OUTER = 1 / (4 - 4 ** (1 / 3))
_STAGES = np.array([_OUTER, _OUTER, 1 - 4 * _OUTER, _OUTER, _OUTER])


def evolve(
    energies: np.ndarray, time: float, schedule: Schedule | None = None, step: float = 0.5
) -> np.ndarray:
    """The probability of each basis state after a run of length `time` (ħ = 1).

    The schedule is linear unless given. Driver and problem are applied in turn, each exactly.
    `step` is the phase that the fastest spin flip gains in a step: the error goes as its 4th power.

    `energies` and the result have the shape (2ⁿ,).

    >>> [evolve(np.array([0.0, 1.0]), time).round(2).tolist() for time in (0, 50)]
    [[0.5, 0.5], [1.0, 0.0]]
    """
    qubits = qubit_count(energies)
    check_qubits(qubits, EVOLUTION_QUBITS, "Adiabatic evolution")
    if not (0 <= time < np.inf and step > 0):
        raise ValueError(f"Expected a finite time ≥ 0 and a step > 0, but got {time} and {step}.")
    steps = max(ceil(time * max(largest_flip(energies), 2) / step), _FEWEST_STEPS)
    if steps > (most := WORK_LIMIT // max(len(energies), 2**10)):
        raise ValueError(
            f"A run time of {time:g} needs {steps:,} steps, "
            f"but the limit at {qubits} qubits is {most:,}."
        )
    widths = np.outer(np.diff(_step_edges(steps, schedule)), _STAGES).ravel()
    middles = np.cumsum(widths) - widths / 2
    s = middles if schedule is None else schedule(middles)
    # Each stage's closing half-turn of the driver merges with the next one's opening half.
    driver_angles = np.convolve(time * widths * (1 - s), [0.5, 0.5])[1:]

    groups = list(qubit_groups(qubits))
    state = np.full(len(energies), 2 ** (-qubits / 2), dtype=complex)
    generator = -1j * energies
    for problem_angle, driver_angle in zip(time * widths * s, driver_angles, strict=True):
        state *= np.exp(problem_angle * generator)
        stay, flip = np.cos(driver_angle), 1j * np.sin(driver_angle)
        for distances, stride in groups:
            size = distances[0, -1]
            amplitudes = np.array([stay ** (size - d) * flip**d for d in range(size + 1)])
            state = apply_to_group(amplitudes[distances], stride, state)
    return np.abs(state) ** 2


def _step_edges(steps: int, schedule: Schedule | None) -> np.ndarray:
    """Equal shares of the run time, split further where the schedule hurries."""
    edges = np.linspace(0, 1, steps + 1)
    if schedule is None:
        return edges
    probes = np.union1d(edges, np.geomspace(1e-12, 1, 1000))
    even_in_s = np.interp(np.linspace(0, 1, _FEWEST_STEPS + 1), schedule(probes), probes)
    return np.union1d(edges, even_in_s)


def success_probability(energies: np.ndarray, probabilities: np.ndarray) -> float:
    """The population of the ground space, which corrects Eq. 25.

    Both arrays have the shape (2ⁿ,).

    >>> success_probability(np.array([0.0, 1.0, 0.0, 2.0]), np.full(4, 0.25))
    0.5
    """
    return float(probabilities[ground_space(energies)].sum())
