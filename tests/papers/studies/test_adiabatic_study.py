from itertools import combinations

import numpy as np
import pennylane as qml
import pytest
import yaml
from scipy.linalg import expm

from shofar.papers.studies.adiabatic.instances import EXAMPLE
from shofar.papers.studies.adiabatic.paper import printed_rows
from shofar.papers.studies.adiabatic.printed import PrintedModel
from shofar.papers.workflow.paths import ROOT


def test_the_printed_hamiltonian_is_eq_21():
    model, k, alpha, s = PrintedModel.normalised(EXAMPLE), 5, 0.7, 0.4
    spins = [qml.matrix(qml.Z(i), range(3)) for i in range(3)]
    problem = sum(
        alpha * (z - k * np.eye(8)) ** 2 * np.eye(8) - b * z
        for b, z in zip(model.fields, spins, strict=True)
    )
    for i, j in combinations(range(3), 2):
        problem -= model.couplings[i, j] * spins[i] @ spins[j]
    driver = qml.matrix(qml.X(0) + qml.X(1) + qml.X(2))
    expected = np.linalg.eigvalsh((1 - s) * driver + s * problem)
    assert model.levels(k, s, alpha) == pytest.approx(expected)
    assert model.levels(k, 1, alpha)[:2] == pytest.approx([48 * alpha - 1, 68 * alpha - 0.4])


def test_a_printed_run_solves_schrodingers_equation():
    model, time, steps = PrintedModel.normalised(EXAMPLE), 2, 1000
    state = model.start
    for s in (np.arange(steps) + 0.5) / steps:
        hamiltonian = (1 - s) * model.driver + s * np.diag(model.energies(5))
        state = expm(-1j * time / steps * hamiltonian) @ state
    assert model.final(5, time) == pytest.approx(np.abs(state) ** 2, abs=1e-3)


def test_the_table_holds_with_one_fitted_constant():
    table = yaml.safe_load((ROOT / "config/published/adiabatic.yaml").read_bytes())["table"]
    ours = printed_rows(PrintedModel.normalised(EXAMPLE), table)["fitted"]
    assert ours.tolist() == pytest.approx([row["g_min"] for row in table], abs=0.02)
