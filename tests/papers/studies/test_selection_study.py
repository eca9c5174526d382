from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
import yaml

from shofar.files import write_csv
from shofar.papers.ledger import adiabatic as ledger
from shofar.papers.ledger.rules import Verdict
from shofar.papers.studies.adiabatic import measurements, paper, scaling
from shofar.papers.studies.adiabatic.instances import EXAMPLE
from shofar.papers.studies.adiabatic.printed import PrintedModel
from shofar.papers.studies.selection import accuracy, shots, solvers
from shofar.papers.studies.selection.rivals import choices, greedy_mrmr

PUBLISHED = yaml.safe_load(
    (Path(__file__).parents[2] / "config/published/adiabatic.yaml").read_bytes()
)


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


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    seed = paper.one_seed(0, 100, PUBLISHED["table"])
    fixed = pd.Series(measurements.on_fixed_instances(), name="value").rename_axis("quantity")
    for name, table in {
        ledger.TABLE: seed["printed"],
        ledger.MEASURED: seed["measured"],
        ledger.FIXED: fixed.reset_index(),
        ledger.SCALING: scaling.sweeps(0, "normal", 100, [3, 6], 3, [1]),
    }.items():
        write_csv(table.assign(seed=0), folder / name)
    return folder


def test_the_table_holds_with_one_fitted_constant(outputs):
    published = [row["g_min"] for row in PUBLISHED["table"]]
    assert pd.read_csv(outputs / ledger.TABLE)["fitted"].tolist() == pytest.approx(
        published, abs=0.02
    )
    gaps = [c for c in ledger.claims(outputs, PUBLISHED) if c.statement.startswith("g_min, k")]
    assert [claim.judgement.verdict for claim in gaps] == [Verdict.TREND] * 6


def test_claims_cite_existing_evidence_and_every_assumption(outputs):
    claims = ledger.claims(outputs, PUBLISHED)
    assert all((outputs / claim.evidence).is_file() for claim in claims)
    assert {key for claim in claims for key in claim.assumptions} == set(PUBLISHED["assumptions"])


def test_a_verdict_follows_its_measurement(outputs, tmp_path):
    def verdict(folder):
        [claim] = [c for c in ledger.claims(folder, PUBLISHED) if c.source == "Eq. 21"]
        return claim.judgement.verdict

    for path in outputs.glob("*/*.csv"):
        altered = pd.read_csv(path).assign(ground_state_size_error=0)
        write_csv(altered, tmp_path / path.relative_to(outputs))
    assert (verdict(outputs), verdict(tmp_path)) == (Verdict.WRONG, Verdict.REPRODUCED)


def test_the_yardsticks_agree():
    [problem] = solvers.fixed_problems("breast_cancer", [4])
    annealed = solvers.long_anneal(problem, 2000, np.random.default_rng(0))
    enumerated = solvers.enumerated_optimum(problem)
    assert sorted(annealed) == enumerated.tolist()
    best = solvers.best_energies("breast_cancer", [4], anneal_steps=1)
    assert best["best energy"].item() == pytest.approx(problem.energy(enumerated))


def test_a_run_above_the_best_energy_is_a_miss():
    best = pd.DataFrame({"dataset": ["wine"], "k": 3, "best energy": -1.0})
    runs = pd.DataFrame({"solver": ["auto", "auto", "neal"], "energy": [-1, -0.99999, -0.9]})
    table = solvers.solver_table(best, runs.assign(dataset="wine", k=3, proved=False))
    assert table[["default reaches it", "neal reaches it"]].to_numpy().tolist() == [[0.5, 0]]


def test_greedy_mrmr_skips_a_redundant_runner_up():
    redundancy = np.array([[0, 0.5, 0.1], [0.5, 0, 0.1], [0.1, 0.1, 0]])
    assert greedy_mrmr(np.array([0.6, 0.55, 0.4]), redundancy, 2) == [0, 2]


def test_selectors_see_training_rows_only(monkeypatch):
    seen = []

    def watched(points, *arguments):
        seen.append(len(points))
        return choices(points, *arguments)

    monkeypatch.setattr(accuracy, "choices", watched)
    monkeypatch.setattr(shots, "choices", watched)
    classical = accuracy.cross_validate(0, "wine", [3], folds=2, rows=178)
    quantum = shots.one_fold(1, "wine", [3], 2, 40, "angle", spread=2, C=1, delta=0.01)
    assert seen == [89, 89, 89]
    for table in (classical, quantum):
        assert table.loc[table["method"] == "IsingSelector", "accuracy"].min() > 0.8
