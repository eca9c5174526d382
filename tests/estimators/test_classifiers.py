import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from sklearn.datasets import load_iris, make_circles
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from shofar import FidelityKernel, FrugalSVC, NominalSVC, RobustSVC
from shofar.estimators.robust import TooFewShotsWarning
from shofar.estimators.saving import export, restore
from shofar.estimators.training import ConcentrationWarning
from shofar.kernels.noise import NoiseModel
from shofar.svm.program import robust_program
from shofar.svm.solve import solve
from shofar.svm.voting import class_scores, deciding_pairs, vote

CIRCLES, LABELS = make_circles(140, random_state=0)
X, y, NEW, NEW_LABELS = scale(CIRCLES)[:40], LABELS[:40], scale(CIRCLES)[40:], LABELS[40:]
IRIS, SPECIES = scale(load_iris().data)[::3], load_iris().target_names[load_iris().target][::3]
ANGLE = FidelityKernel("angle")

both = pytest.mark.parametrize("classifier", [NominalSVC, RobustSVC])


@pytest.mark.parametrize("class_weight", [None, "balanced", {"virginica": 3}])
def test_nominal_agrees_with_libsvm_on_three_weighted_classes(class_weight):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(IRIS))
    ours = NominalSVC(ANGLE, C=1, class_weight=class_weight).fit(IRIS, SPECIES, weights)
    if class_weight == "balanced":
        totals = pd.Series(weights).groupby(SPECIES).sum()
        class_weight = dict(totals.mean() / totals)
    theirs = SVC(kernel=ANGLE, class_weight=class_weight, tol=1e-8, decision_function_shape="ovo")
    theirs.fit(IRIS, SPECIES, weights)
    points = IRIS + 0.3
    decisions = ANGLE(points, IRIS) @ ours.beta_.T + ours.intercept_
    np.testing.assert_allclose(decisions, -theirs.decision_function(points), atol=1e-4)
    np.testing.assert_array_equal(ours.predict(points), theirs.predict(points))


@both
def test_two_classes_expose_the_decision_function(classifier):
    model = classifier(ANGLE).fit(X, np.where(y, "inner", "outer"))
    decisions = ANGLE(NEW, X) @ model.beta_ + model.intercept_
    np.testing.assert_allclose(model.decision_function(NEW), decisions, atol=1e-10)
    np.testing.assert_array_equal(model.predict(NEW), np.where(decisions > 0, "outer", "inner"))
    np.testing.assert_array_equal(model.support_, np.flatnonzero(model.beta_))
    np.testing.assert_allclose(model.training_matrix_, ANGLE(X))


@pytest.mark.parametrize(
    ("norm", "train_shots"), [("l2", None), ("l1", None), ("l2", 415), ("l1", 41_470)]
)
@pytest.mark.parametrize("circuit", ["gates", "swap"])
def test_robust_solves_the_program_that_its_settings_name(norm, train_shots, circuit):
    model = RobustSVC(ANGLE, 2**15, norm, 0.02, circuit=circuit, random_state=0)
    model.set_params(train_shots=train_shots and 16 * train_shots).fit(X, y)
    program = robust_program(
        NoiseModel(circuit),
        40,
        C=100,
        shots=2**15,
        norm=norm,
        delta=0.02,
        train_shots=model.train_shots,
    )
    expected = solve(program, model.training_matrix_, 2 * y - 1, solver="cvxpy").model
    assert expected.support.size
    np.testing.assert_allclose(model.beta_, expected.beta, atol=2e-3 * np.abs(expected.beta).max())


def test_a_constant_classifier_is_announced_and_costs_nothing():
    with pytest.warns(TooFewShotsWarning, match="constant"):
        model = RobustSVC(ANGLE, shots=1).fit(X, y)
    assert model.measure(NEW)["shots"].sum() == model.flip_probability(NEW).sum() == 0
    with pytest.warns(TooFewShotsWarning, match="raise train_shots"):
        RobustSVC(ANGLE, norm="l1", train_shots=100, random_state=0).fit(X, y)


def test_robust_labels_survive_shots_that_nominal_ones_do_not():
    robust = RobustSVC(ANGLE, random_state=0).fit(X, y)
    nominal = NominalSVC(ANGLE, robust.shots_, random_state=0).fit(X, y)
    right = [(model.measure(NEW)["label"] == NEW_LABELS).mean() for model in (robust, nominal)]
    assert right[0] >= 0.98 > 0.9 > right[1]


def test_nominals_default_shots_are_the_fewest_that_flip_one_label_in_a_hundred():
    model = NominalSVC(ANGLE, circuit="swap").fit(X, y)
    assert model.flip_probability(X).mean() <= 0.01
    assert model.flip_probability(X, model.shots_ // 2).mean() > 0.01


@pytest.mark.parametrize(("points", "labels", "slack"), [(X, y, 1), (IRIS, SPECIES, 2)])
def test_flip_probabilities_match_measurements(points, labels, slack):
    model = NominalSVC(ANGLE, 100, circuit="swap", random_state=0).fit(points, labels)
    repeated = np.tile(points, (400, 1))
    flipped = model.measure(repeated)["label"].to_numpy() != model.predict(repeated)
    seen, predicted = flipped.reshape(400, -1).mean(axis=0), model.flip_probability(points)
    assert seen.max() > 0.2
    assert (seen < predicted + 0.08).all()
    assert predicted.mean() < slack * seen.mean() + 0.01


@both
def test_measurements_are_fresh_but_follow_the_random_state(classifier):
    def draws():
        model = classifier(ANGLE, 64, train_shots=4000, random_state=5).fit(X, y)
        return [model.measure(NEW * 0.95)["label"].tolist() for _ in range(2)]

    first, second = draws()
    assert first != second
    assert draws() == [first, second]


def test_dataframes_keep_their_index_and_have_their_columns_checked():
    frame = pd.DataFrame(X, columns=["a", "b"], index=range(100, 140))
    model = RobustSVC(ANGLE).fit(frame, pd.Series(y == 1, index=frame.index))
    table = model.measure(frame)
    assert table.index.equals(frame.index)
    assert (table["label"].dtype, table.attrs["source"]) == (bool, "simulated")
    assert table["shots"].sum() == model.prediction_cost(40).shots
    with pytest.raises(ValueError, match="same order"):
        model.measure(frame[["b", "a"]])


@both
@pytest.mark.parametrize("train_shots", [None, 2000])
def test_repeated_rows_fit_even_with_opposite_labels(classifier, train_shots):
    points, labels = np.concatenate([X, X[:9]]), np.concatenate([y, y[:7], 1 - y[7:9]])
    model = classifier(ANGLE, 4096, train_shots=train_shots, random_state=0).fit(points, labels)
    assert model.score(X, y) > 0.85
    assert not model.beta_[40:47].any()
    np.testing.assert_allclose(model.training_matrix_[40:47], model.training_matrix_[:7])
    assert model.training_cost_.circuits == (40 * 41 // 2 if train_shots else 0)


@pytest.mark.filterwarnings("ignore::shofar.estimators.robust.TooFewShotsWarning")
@pytest.mark.parametrize("train_shots", [None, 415])
@pytest.mark.parametrize(
    "model", [NominalSVC(), RobustSVC(shots=2**14), RobustSVC(shots=2**14, norm="l1")]
)
def test_indefinite_and_rank_deficient_matrices_fit(model, train_shots):
    labels = X[:, 0] > 0
    model.set_params(kernel="precomputed", circuit="gates", train_shots=train_shots)
    for matrix in (ANGLE(X), ANGLE(X, shots=415, random_state=0)):
        assert np.linalg.eigvalsh(matrix)[0] < 1e-12
        assert model.fit(matrix, labels).score(ANGLE(X), labels) > 0.9
    assert len(set(model.fit(np.ones((40, 40)), labels).predict(np.ones((5, 40))))) == 1


@both
def test_precomputed_matches_the_kernel_and_notices_a_transpose(classifier):
    model = classifier("precomputed", circuit="gates").fit(ANGLE(X[:20]), y[:20])
    expected = classifier(ANGLE).fit(X[:20], y[:20]).decision_function(NEW[:10])
    rows = ANGLE(NEW[:10], X[:20])
    np.testing.assert_allclose(model.decision_function(rows), expected, atol=1e-3)
    assert model.measure(rows).shape == (10, 2)
    with pytest.raises(ValueError, match="20 × 10 matrix looks transposed"):
        model.predict(rows.T)
    assert cross_val_score(model, ANGLE(NEW), NEW_LABELS, cv=2).min() > 0.9


def test_measured_matrices_come_in_as_they_were_saved():
    def trained_on(matrix):
        return NominalSVC("precomputed", train_shots=100).fit(matrix, y).training_matrix_

    twice = ANGLE(X, X, shots=100, random_state=0)
    np.testing.assert_array_equal(trained_on(twice), (twice + twice.T) / 2)
    for half in (np.triu, np.tril):
        np.testing.assert_array_equal(trained_on(half(ANGLE(X))), ANGLE(X))
    with pytest.raises(ValueError, match="same points in the same order"):
        trained_on(ANGLE(NEW[:40], X))
    with pytest.raises(ValueError, match="must be square"):
        trained_on(X)
    with pytest.raises(ValueError, match="counts or percentages"):
        trained_on(100 * twice)


def test_calibration_is_protected_against_as_amplified_noise():
    calibrated = FidelityKernel("angle", calibration=(0.5, 0.05))
    expected = RobustSVC(ANGLE, 256).fit(X, y).beta_
    np.testing.assert_allclose(RobustSVC(calibrated, 1024).fit(X, y).beta_, expected)
    model = RobustSVC("precomputed", 1024, circuit=calibrated.noise(2)).fit(ANGLE(X), y)
    np.testing.assert_allclose(model.beta_, expected, atol=1e-3)


@both
@pytest.mark.parametrize(
    "options", [{}, {"train_shots": 100}, {"train_shots": 100, "circuit": "swap"}]
)
def test_concentration_is_named(classifier, options, recwarn):
    points = np.random.default_rng(0).normal(50, 20, (30, 12))
    model = classifier(FidelityKernel(), 1024, random_state=0, **options)
    model.fit(scale(points) / 8, y[:30])
    assert not any(issubclass(seen.category, ConcentrationWarning) for seen in recwarn)
    with pytest.warns(ConcentrationWarning, match="concentration.*scale"):
        model.fit(points, y[:30])


@pytest.mark.parametrize(
    ("options", "points", "labels", "cause"),
    [
        ({}, np.where(X > 1, np.nan, X), y, "NaN"),
        ({}, X, np.ones(40), "one class"),
        ({}, X, y[:30], r"inconsistent numbers of samples: \[40, 30\]"),
        ({"kernel": FidelityKernel()}, np.tile(X, 20), y, "too many qubits"),
        ({"kernel": "rbf"}, X, y, "kernel must be"),
        ({"kernel": "precomputed"}, ANGLE(X), y, "needs circuit"),
        ({"shots": "many"}, X, y, "shots"),
        ({"train_shots": 0}, X, y, "train_shots"),
        ({"norm": "l3"}, X, y, "norm"),
        ({"delta": 1}, X, y, "delta"),
        ({"C": -1}, X, y, "C must"),
        ({"solver": "gurobi"}, X, y, "solver"),
        ({"class_weight": {0: 0}}, X, y, "class_weight"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_half_fit(options, points, labels, cause):
    model = RobustSVC(**options)
    with pytest.raises(ValueError, match=cause):
        model.fit(points, labels)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_votes_rest_on_signs_alone():
    decisions = np.random.default_rng(0).normal(size=(500, 6)) * 10
    winners = vote(decisions, 4)
    np.testing.assert_array_equal(class_scores(decisions, 4).argmax(axis=1), winners)
    others_flipped = np.where(deciding_pairs(decisions, 4), decisions / 7, -decisions)
    assert (others_flipped * decisions < 0).any()
    np.testing.assert_array_equal(vote(others_flipped, 4), winners)


def test_a_pipeline_pickles():
    pipeline = make_pipeline(StandardScaler(), RobustSVC(ANGLE)).fit(X * 50, y)
    assert pickle.loads(pickle.dumps(pipeline)).score(NEW * 50, NEW_LABELS) > 0.95


@both
@pytest.mark.parametrize("labels", [SPECIES, SPECIES.astype(object), SPECIES == "setosa"])
def test_export_survives_json(classifier, labels):
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    kernel = FidelityKernel("iqp", np.float64(0.4), "swap", calibration=(0.9, 0.01))
    model = classifier(kernel, class_weight={labels[0]: 2}).fit(frame, labels)
    copy = restore(json.loads(json.dumps(export(model))))
    np.testing.assert_array_equal(copy.decision_function(frame), model.decision_function(frame))
    pd.testing.assert_frame_equal(copy.measure(frame, 1), model.measure(frame, 1))
    assert copy.class_weight == model.class_weight
    with pytest.raises(AttributeError, match="restored"):
        _ = copy.training_matrix_


def test_restoring_runs_no_code_unasked():
    data = export(NominalSVC(FidelityKernel(qml.AngleEmbedding)).fit(X, y))
    with pytest.raises(ValueError, match="allow_import"):
        restore(data)
    assert restore(data, allow_import=True).score(X, y) == 1
    for damage in ({"classifier": "IsingSelector"}, {"format": 2}, {"fitted": {}}):
        with pytest.raises(ValueError, match=r"cannot restore|damaged"):
            restore(data | damage, allow_import=True)
    with pytest.raises(ValueError, match="importable module"):
        export(NominalSVC(FidelityKernel(lambda x, wires: qml.RX(x[0], 0))).fit(X, y))


@pytest.mark.parametrize("place", range(3))
def test_exports_of_format_1_give_the_decisions_that_they_gave(place):
    stored = json.loads((Path(__file__).with_name("data") / "export-format-1.json").read_text())[
        place
    ]
    model = restore(stored["export"])
    np.testing.assert_allclose(model.decision_function(stored["points"]), stored["decisions"])
    assert model.prediction_cost(1).shots == stored["shots"]
    assert len(model.measure(stored["points"])) == 3


def test_a_copy_on_other_shots_flips_as_often_as_its_flip_probability_says():
    X = np.linspace(-1, 1, 40)[:, None]
    model = NominalSVC(FidelityKernel("angle"), shots=10**6, C=10).fit(X, X[:, 0] > 0)
    measured = model.with_shots(2).measure(np.tile(X, (500, 1)), random_state=0)
    flipped = measured["label"] != np.tile(model.predict(X), 500)
    assert flipped.mean() == pytest.approx(model.flip_probability(X, 2).mean(), abs=0.02)
    assert flipped.mean() > 0.03
    assert set(measured["shots"]) == {2 * len(model.support_)}
    assert model.shots_ == 10**6


@pytest.mark.parametrize("model", [RobustSVC(shots=1), FrugalSVC(C=1e-6)])
def test_a_warning_names_the_users_own_line(model):
    X = np.linspace(-1, 1, 20)[:, None]
    with pytest.warns(UserWarning, match="constant|same label") as caught:
        model.fit(X, X[:, 0] > 0.2)
    assert {warning.filename for warning in caught} == {__file__}
