"""A number for each statement in the paper's text. The ledger turns them into verdicts."""

from math import comb

import numpy as np

from shofar.papers.studies.adiabatic.instances import EXAMPLE, REFERENCE_ENERGIES, draw_scores
from shofar.papers.studies.adiabatic.printed import PrintedModel
from shofar.selection.evolution import evolve, success_probability
from shofar.selection.spectrum import gap_profile

_S = np.linspace(0, 1, 201)
# The paper's own k at three qubits, and a k that seven qubits could hold.
_PAPER_K, _FEASIBLE_K = 5, 3
# Far above Eq. 8's delay factor for the printed model.
_SLOW = 200


def on_normal_data(rows: int, seed: int) -> dict[str, float]:
    small, large = (PrintedModel.normalised(draw_scores("normal", n, rows, seed)) for n in (3, 7))
    return _objective(large) | _spectrum(small) | _figures(small, large)


def _objective(model: PrintedModel) -> dict[str, float]:
    sizes, objective = model.bits.sum(axis=1), model.objective(_FEASIBLE_K)
    feasible = sizes == _FEASIBLE_K
    redundancy = (model.bits @ model.couplings * model.bits).sum(axis=1)[feasible]
    return {
        "objective_size_error": sizes[objective.argmax()] - _FEASIBLE_K,
        "objective_redundancy_ratio": redundancy[objective[feasible].argmax()] / redundancy.mean(),
        "ground_state_size_error": sizes[model.energies(_FEASIBLE_K).argmin()] - _FEASIBLE_K,
    }


def _delay_factor(model: PrintedModel, k: int) -> float:
    """Eq. 8, with the gap of Eqs. 4 and 5."""
    gap = min(np.ptp(model.levels(k, s)[:2]) for s in _S)
    return float(np.linalg.norm(np.diag(model.energies(k)) - model.driver, 2) / gap**2)


def _spectrum(model: PrintedModel) -> dict[str, float]:
    k, driver = _PAPER_K, model.driver
    scaled_times = [(np.ptp(model.energies(k)) / model.table_gap(k)) ** 2 for k in (5, 30)]
    return {
        "start_excitation": model.start @ driver @ model.start - np.linalg.eigvalsh(driver)[0],
        "delay_factor": _delay_factor(model, k),
        "delay_factor_at_30": _delay_factor(model, 30),
        "speed_up": (model.table_gap(30) / model.table_gap(5)) ** 2,
        "speed_up_at_fixed_scale": scaled_times[0] / scaled_times[1],
        "table_slope": (model.table_gap(30) - model.table_gap(5)) / 25,
        "table_constant": model.table_gap(k) + 4 * k,
    }


def _figures(model: PrintedModel, larger: PrintedModel) -> dict[str, float]:
    survival = {k: np.mean([model.survival(k, s) for s in _S]) for k in (5, 25, 30)}
    bounds = {k: model.table_gap(k) ** -2 for k in (20, 30)}
    return {
        "survival_fall": survival[5] - survival[30],
        "survival_late_change": survival[25] - survival[30],
        "bound_ratio_7_to_3_qubits": larger.table_gap(30) ** -2 / bounds[30],
        "bound_exponent": np.log(bounds[30] / bounds[20]) / np.log(30 / 20),
    }


def on_fixed_instances() -> dict[str, float]:
    return _background() | _printed_evolution() | _adiabatic_theorem()


def _background() -> dict[str, float]:
    pauli_x, pauli_z = np.array([[0, 1], [1, 0]]), np.diag([1, -1])
    return {
        "subsets_10_of_100": comb(100, 10),
        "pauli_spectra_distance": np.abs(
            np.linalg.eigvalsh(pauli_x) - np.linalg.eigvalsh(pauli_z)
        ).max(),
    }


def _printed_evolution() -> dict[str, float]:
    model = PrintedModel.normalised(EXAMPLE)
    energies = model.energies(_PAPER_K)
    brief, slow = model.final(_PAPER_K, 1), model.final(_PAPER_K, _SLOW, step=2)
    return {
        "ordering_error": np.abs(brief - np.abs(model.state(_PAPER_K)) ** 2).sum() / 2,
        "slow_ground_probability": slow[energies.argmin()].round(6),
        "slow_highest_probability": slow[energies.argmax()].round(6),
        # No choice of phases gives more.
        "slow_overlap_at_most": model.start @ np.sqrt(slow),
        "eq_25_at_start": model.survival(_PAPER_K, 0),
        "ground_probability_at_start": model.start[energies.argmin()] ** 2,
        "most_features_on_3_qubits": model.bits.sum(axis=1).max(),
    }


def _adiabatic_theorem() -> dict[str, float]:
    energies, profile = REFERENCE_ENERGIES, gap_profile(REFERENCE_ENERGIES)
    runs = {
        "success_at_5_global_times": (5 * profile.global_time, None),
        "success_at_5_local_times": (5 * profile.local_time, profile.local_schedule),
    }
    return {name: success_probability(energies, evolve(energies, *runs[name])) for name in runs}
