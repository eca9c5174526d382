import numpy as np
import pennylane as qml
import pytest
from scipy.integrate import solve_ivp

from shofar.papers.studies.adiabatic.instances import (
    REFERENCE_ENERGIES,
    corrected,
    draw_scores,
    scaled_energies,
)
from shofar.selection.evolution import evolve, success_probability
from shofar.selection.problem import all_energies, selection_problem, sufficient_penalty
from shofar.selection.spectrum import LowLevels, driving_norm, gap_profile


def driver(qubits):
    return qml.matrix(-qml.sum(*map(qml.X, range(qubits)))).real


def dense_levels(energies, s):
    qubits = len(energies).bit_length() - 1
    return np.linalg.eigvalsh((1 - s) * driver(qubits) + s * np.diag(energies))


def test_reference_instance_to_six_digits():
    energies = REFERENCE_ENERGIES
    profile = gap_profile(energies)
    assert energies.argmin() == 0b0101
    assert energies[[0b0101, 0b0011]] == pytest.approx([-0.9, -0.65])
    found = profile.minimum, profile.location, profile.global_time, profile.local_time
    assert [f"{value:.6g}" for value in found] == ["0.0932531", "0.921493", "605.19", "105.234"]
    success = [
        success_probability(energies, evolve(energies, t, step=0.1)) for t in (10, 50, 100, 500)
    ]
    assert success == pytest.approx([0.235180, 0.502450, 0.694092, 0.997946], abs=6e-7)


@pytest.mark.parametrize("local", [False, True])
def test_evolution_matches_an_ode_solver(local):
    energies = scaled_energies(corrected(draw_scores("normal", 6, 100, 0), 2))
    schedule = gap_profile(energies).local_schedule if local else None
    start, time = driver(6), 12

    def derivative(t, state):
        s = schedule(t / time) if local else t / time
        return -1j * ((1 - s) * start @ state + s * energies * state)

    final = solve_ivp(derivative, (0, time), np.full(64, 1 / 8 + 0j), rtol=1e-9, atol=1e-11).y[
        :, -1
    ]
    np.testing.assert_allclose(evolve(energies, time, schedule), abs(final) ** 2, atol=1e-5)


@pytest.mark.parametrize(("seed", "k"), [(5, 6), (0, 4), (1, 1)])
def test_matrix_free_spectrum_matches_dense(seed, k):
    """Real features are alike, so at small s the first excited levels nearly tie."""
    energies = scaled_energies(corrected(draw_scores("breast_cancer", 8, 0, seed), k))
    levels, profile = LowLevels(energies, 3), gap_profile(energies, tolerance=1e-2)
    for s in (0, 0.2, 0.9999, 0.6, profile.location, 1):
        expected = dense_levels(energies, s)
        np.testing.assert_allclose(levels(s), expected[:3], atol=1e-7)
        gap = expected[1] - expected[0]
        assert np.interp(s, profile.s, profile.gap) == pytest.approx(gap, rel=5e-3)
        assert profile.minimum <= gap * 1.001
    assert driving_norm(energies) == pytest.approx(np.linalg.norm(np.diag(energies) - driver(8), 2))


@pytest.mark.parametrize("qubits", [3, 8])
def test_tied_optima_are_measured_to_the_first_level_outside(qubits):
    relevance = np.append([1, 1], np.linspace(0.5, 0.1, qubits - 2))
    problem = selection_problem(relevance, np.zeros((qubits, qubits)), k=1)
    energies = all_energies(problem, sufficient_penalty(problem))
    profile = gap_profile(energies, tolerance=1e-4)
    levels = dense_levels(energies, profile.location)
    assert profile.minimum == pytest.approx(levels[2] - levels[0], rel=1e-5)
    assert profile.minimum > 0.01


def independent_spins(qubits):
    """Each qubit is a two-level system of its own, with energies 0 and its field."""
    fields = np.linspace(0.5, 2, qubits)
    return (np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1) @ fields, fields


def test_gap_at_14_qubits_matches_the_closed_form():
    energies, fields = independent_spins(14)
    # The least of √(4(1 - s)² + s²h²), for the weakest field h.
    expected = 2 * fields[0] / np.hypot(2, fields[0])
    assert gap_profile(energies, tolerance=1e-2).minimum == pytest.approx(expected, rel=1e-4)


def test_evolution_at_18_qubits_factorises():
    energies, fields = independent_spins(18)
    expected = np.prod([evolve(np.array([0, field]), 3)[0] for field in fields])
    assert evolve(energies, 3)[0] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gap_profile(np.arange(2.0**15)), "limited to 14 qubits.* has 15"),
        (lambda: evolve(np.arange(2.0**19), 1), "limited to 18 qubits.* has 19"),
        (lambda: evolve(REFERENCE_ENERGIES, 1e9), "steps, but the limit at 4 qubits"),
        (lambda: evolve(REFERENCE_ENERGIES, -1), "time ≥ 0"),
        (lambda: evolve(np.arange(6.0), 1), "2\\^n finite energies"),
        (lambda: gap_profile(np.zeros(8)), "no gap"),
        (lambda: gap_profile(np.arange(256.0) // 64), "limited to 32 levels"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
