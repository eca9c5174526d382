"""A number for each statement in the paper's text. The ledger turns them into verdicts."""

from math import comb

import numpy as np

from shofar.papers.studies.adiabatic.curves import FEATURE_COUNTS
from shofar.papers.studies.adiabatic.instances import EXAMPLE, REFERENCE_ENERGIES, draw_scores
from shofar.papers.studies.adiabatic.printed import PrintedModel
from shofar.selection.evolution import evolve, success_probability
from shofar.selection.information import mutual_information
from shofar.selection.scores import Scores
from shofar.selection.spectrum import gap_profile

_S = np.linspace(0, 1, 201)
# The paper's own k at three qubits, and a k that seven qubits could hold.
_PAPER_K, _FEASIBLE_K = 5, 3
# Far above Eq. 8's delay factor for the printed model.
_SLOW = 200


def on_normal_data(rows: int, seed: int) -> dict[str, float]:
    three, seven = (draw_scores("normal", qubits, rows, seed) for qubits in (3, 7))
    small, large = PrintedModel.normalised(three), PrintedModel.normalised(seven)
    return _objective(seven, large) | _spectrum(small, large) | _figures(small, large)


def _objective(scores: Scores, model: PrintedModel) -> dict[str, float]:
    sizes, objective = model.bits.sum(axis=1), model.objective(_FEASIBLE_K)
    feasible = sizes == _FEASIBLE_K
    redundancy = (model.bits @ model.couplings * model.bits).sum(axis=1)[feasible]
    pairs = scores.redundancy[np.triu_indices(len(model.fields), 1)]
    return {
        "least_information": min(scores.relevance.min(), pairs.min()),
        "objective_size_error": sizes[objective.argmax()] - _FEASIBLE_K,
        "objective_redundancy_ratio": redundancy[objective[feasible].argmax()] / redundancy.mean(),
        "ground_state_size_error": sizes[model.energies(_FEASIBLE_K).argmin()] - _FEASIBLE_K,
    }


def _driving_norm(model: PrintedModel, k: int) -> float:
    return float(np.linalg.norm(np.diag(model.energies(k)) - model.driver, 2))


def _spectrum(model: PrintedModel, larger: PrintedModel) -> dict[str, float]:
    k, driver = _PAPER_K, model.driver
    problem = np.diag(model.energies(k))
    gap = min(np.ptp(model.levels(k, s)[:2]) for s in _S)
    scaled_times = [(np.ptp(model.energies(k)) / model.table_gap(k)) ** 2 for k in (5, 30)]
    return {
        "commutator_norm": float(np.linalg.norm(driver @ problem - problem @ driver, 2)),
        "start_excitation": model.start @ driver @ model.start - np.linalg.eigvalsh(driver)[0],
        "least_gap": gap,
        "delay_factor": _driving_norm(model, k) / gap**2,
        "norm_exponent": np.log(_driving_norm(larger, k) / _driving_norm(model, k)) / np.log(7 / 3),
        "speed_up": (model.table_gap(30) / model.table_gap(5)) ** 2,
        "speed_up_at_fixed_scale": scaled_times[0] / scaled_times[1],
        "table_slope": (model.table_gap(30) - model.table_gap(5)) / 25,
        "table_constant": model.table_gap(k) + 4 * k,
    }


def _figures(model: PrintedModel, larger: PrintedModel) -> dict[str, float]:
    survival = {k: np.mean([model.survival(k, s) for s in _S]) for k in (5, 25, 30)}
    bounds = {k: model.table_gap(k) ** -2 for k in FEATURE_COUNTS}
    return {
        "least_gap_over_alpha": min(np.ptp(model.levels(_PAPER_K, 1, a)[:2]) for a in _S),
        "survival_fall": survival[5] - survival[30],
        "survival_late_change": survival[25] - survival[30],
        "ground_probability": abs(model.state(_PAPER_K)[model.energies(_PAPER_K).argmin()]) ** 2,
        "bound_ratio_7_to_3_qubits": larger.table_gap(30) ** -2 / bounds[30],
        "bound_exponent": np.log(bounds[30] / bounds[20]) / np.log(30 / 20),
        "largest_bound": max(bounds.values()),
    }


def on_fixed_instances() -> dict[str, float]:
    return _information() | _printed_evolution() | _adiabatic_theorem()


def _information() -> dict[str, float]:
    x = np.array([-1, 0, 1])
    first, second = np.divmod(np.arange(6), 3)
    pauli_x, pauli_z = np.array([[0, 1], [1, 0]]), np.diag([1, -1])
    return {
        "subsets_10_of_100": comb(100, 10),
        "parabola_correlation": np.corrcoef(x, x**2)[0, 1].round(12),
        "parabola_information": mutual_information(x + 1, x**2),
        "parabola_information_reversed": mutual_information(x**2, x + 1),
        "independent_correlation": np.corrcoef(first, second)[0, 1].round(12),
        "independent_information": mutual_information(first, second),
        "pauli_spectra_distance": np.abs(
            np.linalg.eigvalsh(pauli_x) - np.linalg.eigvalsh(pauli_z)
        ).max(),
    }


def _printed_evolution() -> dict[str, float]:
    model = PrintedModel.normalised(EXAMPLE)
    energies = model.energies(_PAPER_K)
    # The printed H(s) is minus the library's for -H_p, and H and -H give equal probabilities.
    brief, slow = evolve(-energies, 1), evolve(-energies, _SLOW, step=2)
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
