import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from shofar.papers.studies.selection import accuracy, data, shots, solvers
from shofar.papers.studies.selection.accuracy import Selectors, greedy_jmi, greedy_mrmr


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


@pytest.mark.parametrize("quotient", [False, True])
def test_greedy_mrmr_skips_a_redundant_runner_up(quotient):
    redundancy = np.array([[0, 0.5, 0.1], [0.5, 0, 0.1], [0.1, 0.1, 0]])
    chosen = greedy_mrmr(np.array([0.6, 0.55, 0.4]), redundancy, 2, quotient=quotient)
    assert chosen.tolist() == [0, 2]


def test_greedy_jmi_adds_the_most_joint_information():
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=(8, 200), dtype=np.uint8)
    labels = (codes[:4].sum(axis=0, dtype=int) + rng.integers(2, size=200)) // 3
    *first, last = greedy_jmi(codes, labels, 4)
    merit = {
        new: sum(mutual_info_score(3 * codes[old] + codes[new], labels) for old in first)
        for new in set(range(8)) - set(first)
    }
    assert last == max(merit, key=merit.get)


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("ada", (4147, 48), 2),
        ("kc1", (2109, 21), 2),
        ("hepatitis", (155, 19), 2),
        ("automobile", (159, 25), 6),
    ],
)
def test_public_tables_have_their_published_sizes(name, shape, classes):
    points, labels = data.public_table(name)
    assert (points.shape, labels.max() + 1) == (shape, classes)


def test_a_rival_is_credited_with_its_best_form():
    seeds = pd.DataFrame(80.0, range(2), accuracy.METHODS).assign(dataset=["a", "b"])
    seeds["IsingSelector"], seeds["extra trees"] = [83, 81], [80, 82]
    leads = accuracy.accuracy_tables(seeds)["selection_leads"].set_index("rival")
    assert leads.loc["trees"].tolist() == ["extra trees", 81, 1, 2, 1, 1]
    assert leads.loc["mRMR", "IsingSelector's lead"] == 2


def test_selectors_see_training_rows_only(monkeypatch):
    seen = []

    def watched(points, *arguments):
        seen.append(len(points))
        return Selectors(points, *arguments)

    monkeypatch.setattr(accuracy, "Selectors", watched)
    monkeypatch.setattr(shots, "Selectors", watched)
    classical = accuracy.held_out_accuracy("wisconsin", 1, [3], train=100, test=200)
    quantum = shots.one_fold(1, "wine", [3], 2, 40, "angle", spread=2, C=1, delta=0.01)
    assert seen == [100, 89]
    assert classical[accuracy.METHODS].to_numpy().min() > 80
    assert quantum.loc[quantum["method"] == "IsingSelector", "accuracy"].min() > 80
    assert {"accuracy_se", "shots_se"} < set(shots.shot_tables(quantum)["selection_shots"])
