"""Tables as users bring them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import clone, config_context

from shofar import IsingSelector
from shofar.selection.identifiers import find_identifiers
from shofar.selection.selector import ChanceWarning

ROWS = 300
pytestmark = pytest.mark.filterwarnings("ignore::shofar.selection.selector.ChanceWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def y():
    """Sorted by class, so that any row number predicts it."""
    return np.repeat([0, 1], ROWS // 2)


@pytest.fixture
def table(rng, y):
    strengths = {"strong": 2.5, "fair": 1.2, "weak": 0.7}
    return pd.DataFrame({name: s * y + rng.normal(size=ROWS) for name, s in strengths.items()})


def chosen(X, y, k, **settings):
    return set(IsingSelector(k, **settings).fit(X, y).get_feature_names_out())


def test_k_runs_from_one_to_the_number_of_columns(table, y):
    assert chosen(table, y, 1) == {"strong"}
    assert chosen(table, y, 3) == chosen(table, y, None) == set(table)
    for k in (0, 5):
        with pytest.raises(ValueError, match=f"k={k}, but X has 3"):
            chosen(table, y, k)


def test_the_default_k_counts_usable_columns(table, y, rng):
    assert chosen(table.assign(ones=1, again=table["weak"]), y, None) == set(table)
    assert len(chosen(rng.normal(size=(ROWS, 12)), y, None)) == 10
    assert len(chosen(table, y, None, max_k=2)) == 2


@pytest.mark.parametrize("value", [1, "same", True, pd.Timestamp("2020-01-01")])
def test_a_constant_has_no_information_and_comes_last(table, y, rng, value):
    table.insert(0, "constant", value)
    selector = IsingSelector(4).fit(table.assign(noise=rng.random(ROWS)), y)
    assert selector.relevance_[0] == 0
    assert not selector.redundancy_[0].any()
    assert selector.get_support().tolist() == [False, True, True, True, True]


@pytest.mark.parametrize(
    "recode", [lambda x: x, lambda x: -x, lambda x: 1.8 * x + 32, np.exp, lambda x: x.astype(str)]
)
@pytest.mark.parametrize("rows", [ROWS, ROWS - 1, ROWS - 3])
def test_a_recoded_number_is_a_duplicate(table, y, recode, rows):
    selector = IsingSelector(3).fit(table.assign(twin=recode(table["strong"]))[:rows], y[:rows])
    assert selector.set_aside_ == {"twin": "duplicate"}
    assert set(selector.get_feature_names_out()) == set(table)


@pytest.mark.parametrize("levels", [3, 40])
def test_relabelled_categories_are_duplicates(table, y, rng, levels):
    codes = rng.integers(levels, size=ROWS)
    table["code"] = pd.Categorical(codes)
    table["name"] = [f"kind {label}" for label in rng.permutation(levels)[codes]]
    assert IsingSelector(2).fit(table, y).set_aside_ == {"name": "duplicate"}


def test_of_a_category_and_its_number_the_more_relevant_stays(table, y, rng):
    table["number"] = 2 * rng.integers(8, size=ROWS) + y
    table["name"] = "kind " + table["number"].astype(str)
    assert IsingSelector(2).fit(table, y).set_aside_ == {"number": "duplicate"}


def test_a_forced_column_displaces_its_twin(table, y):
    assert chosen(table.assign(twin=table["strong"]), y, 2, include=["twin"]) == {"twin", "fair"}


def test_a_large_k_takes_set_aside_columns_least_harmful_first(table, y):
    flawed = table.assign(empty=np.nan, ones=1, row=range(ROWS), twin=table["fair"])
    for count in range(1, 5):
        with pytest.warns(UserWarning, match="only 3 of 7 columns are usable"):
            extra = chosen(flawed, y, 3 + count) - set(table)
        assert extra == set(["twin", "row", "ones", "empty"][:count])


def test_no_usable_column_is_an_error(y):
    with pytest.raises(ValueError, match="No column of X is usable"):
        IsingSelector().fit(pd.DataFrame({"ones": 1, "row": range(ROWS)}), y)


def test_two_rows():
    selector = IsingSelector(1).fit([[1, 0, 1], [0, 1, 1]], [0, 1])
    assert selector.relevance_ == pytest.approx([np.log(2), np.log(2), 0])
    assert selector.get_support().tolist() == [True, False, False]


IDS = {
    "counted": lambda rng: np.arange(ROWS),
    "shuffled": lambda rng: 1000 + rng.permutation(ROWS),
    "as floats with a hole": lambda rng: np.append(np.nan, rng.permutation(ROWS - 1)),
    "in tens": lambda rng: 10 * rng.permutation(ROWS),
    "sampled from a larger table": lambda rng: rng.permutation(4 * ROWS)[:ROWS],
    "rising with gaps": lambda rng: 10**17 + rng.integers(1, 10**9, ROWS).cumsum(),
    "in two blocks": lambda rng: rng.permutation(np.r_[:150, 10**6 : 10**6 + 150]),
    "with repeated rows": lambda rng: np.r_[:290, :10],
    "text": lambda rng: [f"P-{row}" for row in range(ROWS)],
    "padded digits": lambda rng: [f"{row:05}" for row in rng.permutation(ROWS)],
    "categorical": lambda rng: pd.Categorical(range(ROWS)),
}


@pytest.mark.parametrize("kind", IDS)
def test_ids_are_set_aside(table, y, rng, kind):
    selector = IsingSelector(3).fit(table.assign(column=IDS[kind](rng)), y)
    assert selector.set_aside_ == {"column": "id"}
    assert not selector.get_support()[-1]


@pytest.mark.parametrize(
    ("name", "is_id"),
    [("id", True), ("patient_id", True), ("PassengerId", True), ("paid", False), ("width", False)],
)
def test_a_name_settles_sparse_whole_numbers(table, y, rng, name, is_id):
    table[name] = rng.integers(10**8, size=ROWS) + 10**8 * y
    assert (name in chosen(table, y, 1)) != is_id


@pytest.mark.parametrize("rows", [30, 300, 3000])
def test_whole_measurements_are_not_ids(rng, rows):
    spreads = np.geomspace(1, 1e8, 60)
    draws = [rng.normal(size=(rows, 60)), rng.random((rows, 60)), rng.lognormal(size=(rows, 60))]
    X = np.hstack([(spreads * draw).round() for draw in draws])
    assert "id" not in IsingSelector(2).fit(X, np.arange(rows) % 2).set_aside_.values()


def test_a_sorted_measurement_is_not_an_id(table, y, rng):
    assert chosen(table.assign(dose=np.sort(rng.random(ROWS))), y, 1) == {"dose"}


def test_a_messy_table(table, y, rng):
    table.iloc[::7] = np.nan
    table["empty"], table["row"] = None, range(ROWS)
    table["colour"] = np.where(rng.random(ROWS) < 0.1 + 0.8 * y, "red", "blue")
    selector = IsingSelector(4).fit(table, y)
    assert selector.set_aside_ == {"empty": "empty", "row": "id"}
    assert set(selector.get_feature_names_out()) == {"strong", "fair", "weak", "colour"}


@pytest.mark.parametrize("present", [1.0, "yes"])
def test_missing_is_a_level_of_its_own(table, y, present):
    table["asked"] = pd.Series([present] * ROWS).where(y == 1)
    assert IsingSelector(1).fit(table, y).relevance_[-1] == pytest.approx(np.log(2))


def test_rare_values_of_a_sparse_column_keep_their_information(rng):
    y = np.arange(ROWS) < 12
    X = np.column_stack([y * rng.random(ROWS), y * -rng.random(ROWS) + 5, rng.random(ROWS)])
    relevance = IsingSelector(1).fit(X, y).relevance_
    assert relevance[:2] == pytest.approx([-(0.04 * np.log(0.04) + 0.96 * np.log(0.96))] * 2)


TYPES = {
    "nullable": lambda x: x.astype("Int64"),
    "objects": lambda x: x.astype(object),
    "decimals": lambda x: x.map(Decimal, na_action="ignore"),
    "text with a marker": lambda x: x.astype(object).fillna("n/a").astype(str),
    "ordered": lambda x: pd.Categorical(x, ordered=True),
    "times": lambda x: pd.to_datetime(x, unit="D", utc=True),
    "dates": lambda x: pd.to_datetime(x, unit="D").dt.date,
    "durations": lambda x: pd.to_timedelta(x, unit="s"),
    "infinite": lambda x: x.replace(x.max(), np.inf),
}


@pytest.mark.parametrize("kind", TYPES)
def test_ordered_types_score_as_their_numbers(table, y, kind):
    numbers = (10 * table["strong"]).round().mask(table.index % 7 == 0)
    both = pd.DataFrame({"numbers": numbers, kind: TYPES[kind](numbers)})
    selector = IsingSelector(1).fit(both, y)
    assert selector.set_aside_ == {kind: "duplicate"}


def test_transform_keeps_values_and_types(table, y):
    table = table.assign(when=pd.Timestamp("2020-01-01"), flag=y == 1, kind=pd.Categorical(y))
    assert IsingSelector(1, include=["fair"]).fit_transform(table, y).dtype == float
    names = ["fair", "when", "kind"]
    selector = IsingSelector(3, include=names).set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(table, y), table[names])


def test_many_categories_win_only_if_they_inform(table, y, rng):
    towns = rng.integers(60, size=ROWS)
    assert chosen(table[["weak"]].assign(town=pd.Categorical(towns)), y, 1) == {"weak"}
    telling = pd.Categorical(2 * (towns // 2) + (y ^ (rng.random(ROWS) < 0.1)))
    assert chosen(table[["weak"]].assign(town=telling), y, 1) == {"town"}


@pytest.mark.parametrize("settings", [{}, {"conditional": False}])
@pytest.mark.parametrize("seed", range(5))
def test_a_noise_postcode_has_no_effect(seed, settings):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=800)
    table = pd.DataFrame(rng.normal(size=(800, 6)) + np.outer(y, [1, 0.8, 0.5, 0.4, 0, 0]))
    table = table.add_prefix("x")
    postcodes = table.assign(postcode=[f"N{code}" for code in rng.integers(730, size=800)])
    for k in (2, 4, "auto") if settings else (2, 4, 6, "auto"):
        assert chosen(postcodes, y, k, **settings) == chosen(table, y, k, **settings)


SUBJECTS = {
    "code": lambda patient, y: [f"P{number}" for number in patient],
    "number": lambda patient, y: 1000 + 3 * patient,
    "ward number": lambda patient, y: patient + 100 * y,
    "patient": lambda patient, y: patient % 40,
    "case_id": lambda patient, y: patient % 40,
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_a_subject_is_set_aside(rng, name):
    patient = rng.permutation(np.repeat(np.arange(100), 4))
    y = rng.integers(2, size=100)[patient]
    table = pd.DataFrame({"noise": rng.random(400), name: SUBJECTS[name](patient, y)})
    with pytest.warns(ChanceWarning):
        assert IsingSelector(1).fit(table, y).set_aside_ == {name: "subject"}
    assert find_identifiers(table.assign(row=range(400)), y) == {name: "subject", "row": "id"}


def test_a_measurement_or_category_that_fixes_the_label_is_no_subject(rng):
    age = rng.integers(18, 90, size=ROWS)
    table = pd.DataFrame({"age": age, "decade": [f"{years // 10}0s" for years in age]})
    assert find_identifiers(table.assign(type_id=age % 5), (age >= 30) & (age < 60)) == {}


def test_letter_case_makes_no_other_level(table, y, rng):
    region = pd.Series(np.where(rng.random(ROWS) < 0.2 + 0.6 * y, "North", "South"))
    table = table.assign(
        region=region, typed=region.mask(rng.random(ROWS) < 0.3, region.str.lower())
    )
    assert IsingSelector(1).fit(table, y).set_aside_ == {"typed": "duplicate"}


@pytest.mark.parametrize("output", ["polars", "pandas"])
def test_a_polars_frame_keeps_its_types(table, y, output):
    frame = pl.from_pandas(table).with_columns(
        count=pl.Series(y + 2 * (np.arange(ROWS) % 3), dtype=pl.Int16),
        word=pl.Series(np.where(table["weak"] > 0, "yes", "no")),
        kind=pl.Series(np.where(table["fair"] > 0, "a", "b"), dtype=pl.Categorical),
    )
    names = ["strong", "count", "word", "kind"]
    selector = IsingSelector(4, include=names).fit(frame, y)
    assert np.array_equal(selector.relevance_, clone(selector).fit(frame.to_pandas(), y).relevance_)
    assert selector.transform(frame).shape == (ROWS, 4)
    with config_context(transform_output=output):
        configured = selector.transform(frame)
    expected = frame[names] if output == "polars" else frame[names].to_pandas()
    for found in (configured, clone(selector.set_output(transform=output)).fit_transform(frame, y)):
        assert list(found.dtypes) == list(expected.dtypes)
        assert found.equals(expected)


@pytest.mark.parametrize("names", [["a", "b"], [True, False], [0.5, -3.0], ["1", "0"]])
def test_the_names_of_labels_do_not_matter(table, y, names):
    named, plain = IsingSelector(2).fit(table, np.array(names)[y]), IsingSelector(2).fit(table, y)
    assert np.array_equal(named.relevance_, plain.relevance_)
    assert np.array_equal(named.get_support(), plain.get_support())


def test_many_numbered_classes_score_as_named_ones(table):
    classes = np.arange(ROWS) % 26
    numbered, named = (
        IsingSelector(1).fit(table, y) for y in (classes, [f"c{c}" for c in classes])
    )
    assert np.array_equal(numbered.relevance_, named.relevance_)


@pytest.mark.parametrize("recode", [lambda y: y, lambda y: (50 * y).round().astype(int)])
def test_a_continuous_target_is_binned(rng, recode):
    X = np.column_stack([rng.integers(2, size=ROWS), rng.random((ROWS, 4))])
    selector = IsingSelector(1).fit(X, recode(2 * X[:, 0] + rng.normal(size=ROWS)))
    assert selector.get_support()[0]
    assert selector.relevance_[1:].max() < 0.07


@pytest.mark.parametrize(
    ("labels", "target", "message"),
    [
        ([1] * ROWS, "auto", "one class"),
        ([None, "a", "b"] * 100, "auto", "missing in 100 of 300"),
        ([f"row {row}" for row in range(ROWS)], "auto", "Is it an id"),
        (["a", "b"] * 150, "continuous", "must be numeric"),
        ([0, 1], "auto", "inconsistent numbers of samples"),
    ],
)
def test_a_bad_target_is_named(table, labels, target, message):
    with pytest.raises(ValueError, match=message):
        IsingSelector(target=target).fit(table, labels)
