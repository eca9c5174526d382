"""`analyze` without a device: its outputs, and whether its score can be trusted."""

import base64
import html
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.datasets import load_wine
from sklearn.metrics import roc_auc_score

from shofar.app.analysis import AnalysisSteps, analyze
from shofar.app.encoding import Category, Number
from shofar.app.model import load_model
from shofar.app.rows import labelled_rows, read_labelled
from shofar.app.scoring import interval
from shofar.app.search import make_folds
from shofar.app.settings import Settings
from shofar.app.workers import Workers
from shofar.kernels.cost import BudgetError
from shofar.kernels.fidelity import FidelityKernel

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HOSTILE = r"<script>{x} $\bad{$"
QUICK = {"embedding": "angle", "classifier": "probe", "cores": 1}
ANALYZE = "analyze t.csv --label kind --out out"


def study(table, **settings):
    settings = Settings(**settings)
    return AnalysisSteps(*read_labelled(table, "y", settings), settings, None, Workers(1))


def frame(features, labels):
    return pd.DataFrame(features).add_prefix("x").assign(y=labels)


def test_a_table_becomes_a_report_and_a_model(table, shofar, monkeypatch):
    side = table["kind"] == "large"
    table = table.rename(columns={"size": HOSTILE}).assign(kind=np.where(side, "=1+1", "NA"))
    table.to_csv("my {data}.csv", index=False)
    command = "analyze --label KIND --qubits 1 --out", "my {out}", "my {data}.csv"
    printed = shofar(*command).out
    assert f"Features: {HOSTILE}\n" in printed
    scores = pd.read_csv("my {out}/scores.csv", index_col="classifier")
    assert scores.loc[["probe", "frugal", "nominal", "robust"], "accuracy"].min() > 0.9
    assert scores.at["majority class", "accuracy"] == 0.5
    page = Path("my {out}/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;{x}" in page
    assert "Is this kernel worth a device?" in page
    assert "RX(" in page
    pictures = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    assert len(pictures) == page.count('src="') == 6
    assert all(name.encode() in base64.b64decode(pictures[0]) for name in scores.index)

    for classifier in ("probe", "robust"):
        command_line = f"predict --classifier {classifier}", "my {out}/model.json", "my {data}.csv"
        labels = pd.read_csv(io.StringIO(shofar(*command_line).out), keep_default_na=False)["label"]
        assert (labels == table["kind"].replace("=1+1", "'=1+1")).mean() > 0.9

    table.to_csv("my {data}.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    monkeypatch.setattr(AnalysisSteps, "run", None)
    assert shofar(*command).out == printed


def test_a_changed_cell_or_option_is_never_served_old_results(table, shofar, brief):
    quick = f"{ANALYZE} --classifier probe --embedding angle --qubits 1"
    for options in ["", "", "--delta 0.1"]:
        assert shofar(f"{quick} {options}").status == 0
    table.loc[5, "noise"] += 1e-9
    table.to_csv("t.csv", index=False)
    shofar(quick)
    assert len(list(Path("out/shofar-work/results").iterdir())) == 3


def test_the_headline_is_the_held_out_score_and_the_saved_models_cost(tmp_path, brief):
    wine = load_wine(as_frame=True).frame.query("target > 0").set_index("proline", drop=False)
    found = analyze(wine, "target", qubits=2, **QUICK)
    found.save(tmp_path)
    held = study(wine.rename(columns={"target": "y"}), qubits=2).split.held
    again = load_model(tmp_path / "model.json").predict(
        pd.concat([held.features] * 20), scores=True
    )
    truth = np.tile(held.labels, 20)
    assert (again["label"] == truth).mean() == pytest.approx(found.score, abs=0.02)
    assert again["shots"].mean() == pytest.approx(found.scores["shots"].iloc[0], rel=0.2)
    assert roc_auc_score(truth, again["probability_2"]) == pytest.approx(found.auc, abs=0.02)
    assert f"{len(held)} held-out rows is {found.score:.1%}" in found.headline
    assert found.confusion.sum(axis="columns").to_dict() == held.counts.to_dict()
    assert "clearly beat" not in found.headline

    own = found.model.predict(wine)
    assert own.index.equals(wine.index)
    assert (own["label"] == wine["target"]).mean() > 0.85
    assert html.escape(found.page) in found._repr_html_()


def test_a_polars_frame_gives_the_same_model(table, brief):
    frames = table, pytest.importorskip("polars").from_pandas(table)
    first, second = (analyze(each, "kind", qubits=1, **QUICK).model for each in frames)
    assert first.to_json() == second.to_json()


@pytest.mark.parametrize(("name", "group"), [("patient", ()), ("x9", ()), ("x9", "x9")])
def test_visits_of_one_patient_do_not_give_away_a_coin_toss(name, group, brief):
    rng, patient = np.random.default_rng(0), np.arange(400) // 4
    own = rng.normal(size=(100, 2))[patient] + rng.normal(0, 0.01, (400, 2))
    table = frame(own, rng.integers(2, size=100)[patient]).assign(**{name: patient})
    found = analyze(table.sample(frac=1, random_state=0), "y", group=group, max_rows=100, **QUICK)
    assert name not in found.features
    assert found.interval[0] < 0.5 < found.interval[1]
    assert f"rows with the same {name!r} stay on one side of every split" in found.notes
    assert "No classifier clearly beats always answering the majority class" in found.headline


def test_groups_of_mixed_classes_stay_whole_in_every_split():
    rng = np.random.default_rng(0)
    table = frame(rng.normal(size=(200, 2)), rng.integers(2, size=200))
    table["site"] = rng.integers(12, size=200)
    whole = study(table, group="site").split
    for split in [whole, *make_folds(whole)]:
        sites = [set(table["site"][rows.features.index - 1]) for rows in (split.known, split.held)]
        assert sites[1]
        assert sites[0].isdisjoint(sites[1])


def test_a_noise_postcode_has_no_effect(brief):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 2))
    table = frame(X, X.sum(axis=1) + rng.normal(size=800) > 0)
    coded = table.assign(postcode=[f"AB{code}" for code in rng.integers(720, size=800)])
    plain, with_codes = (analyze(each, "y", max_rows=100, **QUICK) for each in (table, coded))
    assert with_codes.model == plain.model
    assert with_codes.headline == plain.headline


def test_a_constant_model_is_not_called_reliable(brief):
    table = frame(np.arange(80) // 2 % 2 * 1.0, np.arange(80) % 2 * (np.arange(80) < 60))
    found = analyze(table, "y", classifier="frugal", embedding="angle", cores=1)
    assert "It gave every row the same label" in found.headline
    assert "reliability" not in str(found)


def test_a_continuous_label_gets_values_with_intervals(shofar, brief):
    X = np.random.default_rng(0).normal(size=(100, 2))
    prices = [f"${1000 + 100 * x:,.2f}" for x in X[:, 0]]
    frame(X, prices).to_csv("t.csv", index=False)
    assert "probe regressor. Its R²" in shofar("analyze t.csv --label y --out out --qubits 1").out
    predicted = pd.read_csv(io.StringIO(shofar("predict out/model.json t.csv").out))
    assert list(predicted) == ["value", "low", "high", "shots"]
    assert (predicted["value"] - 1000 - 100 * X[:, 0]).abs().median() < 10
    # A budget bounds the shots, and is no reason to spend them.
    usual = predicted["shots"].sum()
    bounded = shofar(f"predict out/model.json t.csv --budget {2 * usual}").out
    assert pd.read_csv(io.StringIO(bounded))["shots"].sum() < 1.3 * usual


def test_any_budget_buys_a_model_or_names_the_least_that_does(table, brief):
    with pytest.raises(BudgetError, match="least useful budget is") as refusal:
        analyze(table, "kind", budget=1, **QUICK)
    least = int(re.search(r"budget is ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    assert analyze(table, "kind", budget=least, **QUICK).score > 0.8


@pytest.mark.parametrize("classifier", ["probe", "frugal", "nominal", "robust"])
def test_max_shots_holds_for_every_classifier(table, classifier, brief):
    options = QUICK | {"classifier": classifier, "max_shots": 40, "rounds": 2, "qubits": 1}
    found = analyze(table, "kind", **options)
    assert found.model.predict(table)["shots"].max() <= 40


def test_a_measured_matrix_is_analysed_and_applied(table, shofar, brief):
    points = table[["size"]].to_numpy() / 50
    kernel = FidelityKernel("angle", circuit="swap")
    np.savetxt("gram.txt", np.triu(kernel(points, shots=2000, random_state=0)))
    assert shofar(f"{ANALYZE} --gram gram.txt --train-shots 2000 --circuit swap").status == 0
    np.save("new.npy", kernel([[0.0], [2.0]], points, shots=2000, random_state=1))
    printed = shofar("predict out/model.json new.npy").out
    assert printed == "label,shots,certified\nsmall,0,False\nlarge,0,False\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--device no.such", "cannot open the device 'no.such'"),
        ("--device no_such:thing", "cannot open the device"),
        ("--device default.qubit --budget 1000", "least useful budget"),
        ("--shot-price 1", "--shot-price needs --device"),
        ("--embedding spiral", "embedding must be one of"),
        ("--label noise --classifier frugal", "only probes learn"),
        ("--label knid", "no column is named 'knid'"),
        ("--continuous", "'small' is not a number"),
        ("--group kind", "neither a feature nor a group"),
        ("--gram gram.npy", "needs --train-shots and --circuit"),
        ("--gram gram.npy --train-shots 9 --circuit gates", "3 × 3, but the table has 48 rows"),
        ("--gram absent.npy", "absent.npy: No such file"),
    ],
)
def test_cheap_checks_come_before_any_work(table, shofar, options, message):
    np.save("gram.npy", np.eye(3))
    done = shofar(f"{ANALYZE} {options}")
    assert done.status == 1
    assert message in done.err.splitlines()[-1]
    assert not Path("out").exists()


def test_a_file_of_the_users_is_not_replaced(table, shofar):
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert "choose another --out" in shofar(ANALYZE).err
    assert Path("out/report.html").read_text() == "mine"


def test_cross_validation_finds_nothing_in_noise():
    # Selecting 4 of these 300 columns before the folds would score far above chance.
    table = frame(np.random.default_rng(0).normal(size=(80, 300)), np.arange(80) % 2)
    right = []
    for fold in make_folds(study(table, qubits=4).split):
        points = fold.points(4)
        nearest = FidelityKernel("angle", 0.5)(points.held, points.train).argmax(axis=1)
        right += list(points.labels[nearest] == points.truth)
    assert len(right) == 60
    assert np.mean(right) < 0.65


def test_held_out_rows_do_not_shape_the_preprocessing():
    split = study(frame(np.random.default_rng(0).normal(size=(40, 6)), np.arange(40) % 2)).split
    shifted = replace(split, held=replace(split.held, features=split.held.features + 100))
    assert shifted.features(2) == split.features(2)


def test_copies_stay_on_one_side_even_with_their_own_ids():
    points = np.tile(np.random.default_rng(0).normal(size=(40, 2)), (3, 1))
    split = study(frame(points, np.arange(120) % 2).assign(number=np.arange(120))).split
    assert (len(split.held), list(split.held.features)) == (30, ["x0", "x1"])
    assert set(split.known.features["x0"]).isdisjoint(split.held.features["x0"])


def test_a_sample_keeps_rare_classes():
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(1000) < 8, "rare", "common")
    rows = labelled_rows(frame(rng.normal(size=1000), labels), "y")
    assert rows[rows.order(rng, level=True)[:40]].counts.tolist() == [32, 8]
    assert rows[rows.order(rng)[:40]].counts.tolist() == [39, 1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([f"name {n}" for n in range(30)], "2 to 20 classes, and has 30"),
        (["a"] * 30, "2 to 20 classes, and has 1"),
        (["a"] * 28 + ["b"] * 2, "'b' .* too few rows"),
    ],
)
def test_labels_that_cannot_be_learnt(labels, message):
    with pytest.raises(ValueError, match=message):
        study(frame(np.random.default_rng(0).normal(size=30), labels))


def test_dates_and_unlabelled_rows_are_left_out_with_a_note(table):
    table = table.assign(seen="31/01/2024", y=table.pop("kind").mask(table.index == 3))
    with pytest.warns(UserWarning, match="no label: 1|dates") as notes:
        split = study(table).split
    assert (len(notes), len(split.known) + len(split.held)) == (2, 47)
    assert "seen" not in split.known.features


def test_a_wild_value_does_not_flatten_a_column():
    column = pd.Series([*np.linspace(-1, 1, 200), 1e9, np.nan])
    encoded = Number.fit(column).encode(column)
    assert encoded[[0, 199, 200, 201]] == pytest.approx([-1.7, 1.7, 1.7, 0], abs=0.05)


def fit_category(levels, labels):
    table = pd.DataFrame({"c": pd.Series(levels, dtype=object), "y": labels})
    return Category.fit("c", labelled_rows(table, "y", include=["c"]), np.random.default_rng(0))


def test_levels_are_ordered_by_their_classes_whatever_their_case():
    levels = ["North", "north", "south", "South", "mid", "mid"] * 30
    category, points = fit_category(levels, list("aabbab") * 30)
    north, mid, south, unseen = category.encode(pd.Series(["NORTH", "mid", "south", "new"]))
    assert (north + south, mid, unseen, abs(north)) == pytest.approx((0, 0, 0, 1.5**0.5))
    assert points == pytest.approx(category.encode(pd.Series(levels)))


def test_no_training_point_learns_from_its_own_label():
    rng = np.random.default_rng(0)
    levels, labels = rng.integers(300, size=600).astype(str), rng.integers(2, size=600)
    category, points = fit_category(levels, labels.astype(str))
    assert abs(np.corrcoef(category.encode(pd.Series(levels)), labels)[0, 1]) > 0.5
    assert abs(np.corrcoef(points, labels)[0, 1]) < 0.15


def test_the_interval_counts_a_subject_once():
    trial = pd.DataFrame({"truth": ["a", "b"] * 100, "group": np.arange(200) // 4})
    found = interval(trial, "accuracy", 0.8, np.random.default_rng(0))
    assert found == pytest.approx(tuple(binomtest(40, 50).proportion_ci()))
