import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import binom

from shofar.kernels.noise import NoiseModel
from shofar.papers.report.markdown import markdown_table
from shofar.papers.studies.classifiers import noise
from shofar.papers.studies.classifiers.exhibits import beside_published, under
from shofar.papers.studies.classifiers.reliability import first_perfect, pruned
from shofar.papers.studies.classifiers.theorems import identities
from shofar.papers.studies.fits import train_nominal
from shofar.papers.studies.gram import exact_matrices
from shofar.papers.studies.splits import draw_split
from shofar.papers.studies.user_table import labelled_points
from shofar.papers.workflow.paths import FULL_CONFIG
from shofar.svm.model import KernelModel

NEGATIVE = KernelModel(np.zeros(1), -1.0)


def test_the_first_perfect_count_follows_the_closed_form():
    # One entry of 0.9 and a threshold just over ½: a trial is right if most of its shots succeed.
    kernel, model, sweep = np.array([[0.9]]), KernelModel(np.ones(1), -0.501), [1, 3, 5]
    fits = {"right": dict.fromkeys(sweep, model), "wrong": dict.fromkeys(sweep, NEGATIVE)}
    rng = np.random.default_rng(0)
    runs = [
        dict(first_perfect(kernel, np.ones(1), fits, NoiseModel(), 30, rng)) for _ in range(300)
    ]
    at_one, at_three = (binom.sf(shots // 2, shots, 0.9) ** 30 for shots in (1, 3))
    share = np.mean([run.get("right") == 3 for run in runs])
    assert share == pytest.approx((1 - at_one) * at_three, abs=0.08)
    assert not any("wrong" in run for run in runs)


def test_seeds_that_never_agree_are_shown_as_not_reached():
    cells = pd.DataFrame({"row": "toy", "quantity": "N", "value": [2, np.inf, np.inf]})
    cells["reading"] = "main"
    table = beside_published(cells, {"quantities": ["N"], "rows": {"toy": [4096]}})
    page = markdown_table(table, most_shots=2)
    assert "**not reached** by N = 2<br>2 to not reached<br>paper: 4,096" in page


def test_identities_tell_true_statements_from_false_ones():
    holds = identities(depolarizing=0.05).set_index("source")["holds"]
    assert set(holds.index[holds]) == {"Eq. 26", "Eq. 77", "Eq. 79"}


def test_a_reading_replaces_only_the_datasets_that_it_changes():
    seeds = pd.DataFrame(
        [("a", "main", 1), ("b", "main", 2), ("b", "other", 3), ("a", "third", 4)],
        columns=["dataset", "reading", "value"],
    )
    assert under("other", seeds)["value"].tolist() == [1, 3]
    assert under("main", seeds)["value"].tolist() == [1, 2]


def test_pruning_drops_small_weights_and_keeps_the_intercept():
    model = pruned(KernelModel(np.array([-2, 0.09, 0.11]), 0.5), 0.05)
    assert (model.beta.tolist(), model.intercept) == ([-2, 0, 0.11], 0.5)


def test_eq_116_is_run_as_printed():
    overlaps = np.linspace(0, 1, 5)
    device = noise.device_model("eq_116", 0.05, qubits=2)
    assert device.depolarize(overlaps) == pytest.approx((1 - 0.05**2) * overlaps + 0.05**2 / 4)


def test_appendix_g_runs_one_unmodified_program_57(monkeypatch):
    spec = {"generator": "circles", "train": 40, "test": 2, "standardise": "all"}
    arrays = exact_matrices(draw_split(spec, 0, {}), "angle")
    arrays |= train_nominal(arrays, 1000)
    solved, solve_sweep = [], noise.solve_sweep
    monkeypatch.setattr(
        noise, "solve_sweep", lambda *given: solved.extend(given[0]) or solve_sweep(*given)
    )
    settings = yaml.safe_load(FULL_CONFIG.read_bytes())["classifiers"]["device_noise"]
    noise.device_noise_curves(
        arrays, 0, sweep=[256], C=1000, delta=0.01, interval=0.1, pruning=0.05, **settings
    )
    unmitigated, mitigated = solved
    assert unmitigated == mitigated
    # Eq. 59, with c = 1 and Δ = 0.1.
    assert mitigated.radius == pytest.approx(np.sqrt(2 * np.log(4000)) / 32 + 0.1, abs=1e-4)


def test_a_users_table_becomes_points_and_signs(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a;b;Kind\n1,5;2;no\n3;4,25;yes\n5;6;no\n")
    table = labelled_points(path, "kind")
    assert table["points"].tolist() == [[1.5, 2], [3, 4.25], [5, 6]]
    assert table["labels"].tolist() == [-1, 1, -1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,y\n1,2,p\n3,,q\n5,6,p\n", "line 3: 'b' has no value"),
        ("a,b,y\n1,red,p\n3,blue,q\n", r"\['b'\] hold text"),
        ("a,y\n1,p\n2,q\n3,r\n", "3 classes"),
    ],
)
def test_a_table_that_the_study_cannot_use_is_refused(tmp_path, text, cause):
    path = tmp_path / "data.csv"
    path.write_text(text)
    with pytest.raises(ValueError, match=cause):
        labelled_points(path, "y")
