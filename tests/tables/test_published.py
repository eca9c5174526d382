"""Tables as repositories, survey tools, accountants and spreadsheets give them out."""

import bz2
import csv
import gzip
import lzma
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from shofar.tables import workbooks
from shofar.tables.names import find_column
from shofar.tables.read import Format, read_columns, read_table

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "gain": RNG.normal(0, 2000, 30).round(2),
        "age": RNG.integers(20, 80, 30).astype(float),
        "site": pd.Series(["North", "South", "East"] * 10, dtype=object),
        "state": pd.Series(["ill", "well"] * 15, dtype=object),
    }
)
CSV = TABLE.to_csv(index=False)
HEADER, _, BODY = CSV.partition("\n")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.data"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def assert_same(table, expected=TABLE):
    pd.testing.assert_frame_equal(table.reset_index(drop=True), expected)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("{:.2f}", "({:.2f})"),
        ("${:,.2f}", "(${:,.2f})"),
        ("$ {:,.2f}", "$ ({:,.2f})"),
        ("${:.2f}", "-${:.2f}"),
        ("{:.2f} EUR", "({:.2f} EUR)"),
        ("USD {:.2f}", "USD -{:.2f}"),
        ("{:.2f}", "{:.2f}-"),
        ("+{:.2f}kg", "–{:.2f}kg"),
    ],
)
def test_signs_as_accountants_write_them(saved, positive, negative):
    gains = [(positive if gain > 0 else negative).format(abs(gain)) for gain in TABLE["gain"]]
    assert_same(read_table(saved(TABLE.assign(gain=gains).to_csv(index=False)), "state"))


def test_numbers_that_stay_text_are_named(saved):
    mixed = [f"{age:g} {'kg' if row % 2 else 'lb'}" for row, age in enumerate(TABLE["age"])]
    with pytest.warns(UserWarning, match="line 2, column 'age'.* read as categories"):
        read_table(saved(TABLE.assign(age=mixed).to_csv(index=False)), "state")


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "  "])
@pytest.mark.parametrize("label", ["ill", "well", "4", "state"])
def test_a_file_without_a_header(saved, separator, label):
    path = saved(BODY.replace(",", separator))
    with pytest.raises(ValueError, match=r"line 1 looks like data.*--no-header"):
        read_table(path, label)
    table = read_table(path, "4", ignore=["2"], form=Format(header=False))
    assert_same(table, TABLE.drop(columns="age").set_axis([f"column{n}" for n in "134"], axis=1))
    assert find_column(table.columns, "last") == "column4"


def test_a_file_of_words_without_a_header(saved):
    rows = RNG.choice(list("abc"), (40, 5))
    with pytest.raises(ValueError, match="--no-header"):
        read_table(saved("\n".join(map(",".join, rows))), rows[0, 0])


def test_a_class_is_not_taken_for_the_name_of_its_column(saved):
    with pytest.raises(ValueError, match="no column is named 'ill'"):
        read_table(saved(CSV), "ill")


def test_names_that_are_numbers(saved):
    spectra = pd.DataFrame(RNG.random((30, 3)), columns=["400.5", "401", "401.5"])
    path = saved(spectra.assign(state=TABLE["state"]).to_csv(index=False))
    assert read_table(path, "state").shape == (30, 4)
    assert read_columns(path, numbers=["400.5", "401"], text=[])[0].shape == (30, 2)
    assert read_table(path, "401", form=Format(header=True)).shape == (30, 4)
    assert len(read_table(saved(spectra.to_csv(header=[0, 1, 2], index=False)), "2")) == 30


def test_columns_aligned_with_spaces(saved):
    assert_same(read_table(saved(TABLE.to_string(index=False)), "state"))
    assert_same(read_table(saved("# " + CSV.replace(",", " ")), "state"))
    assert_same(read_table(saved(CSV.replace(",", "   ").replace("   N", "\tN")), "state"))


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_r_writes_no_name_over_its_row_names(saved, separator):
    table = TABLE.replace("East", "Far East")
    text = table.to_csv(sep=separator, index_label=False, quoting=csv.QUOTE_NONNUMERIC)
    with pytest.warns(UserWarning, match="left out the first column"):
        assert_same(read_table(saved(text), "state"), table)


def test_a_gap_in_aligned_columns_is_refused(saved):
    with pytest.raises(ValueError, match="has 3 cells, but the header has 4"):
        read_table(saved(TABLE.replace("East", "").to_string(index=False)), "state")


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_packed_files(saved, module):
    name = "table.csv." + {gzip: "gz", bz2: "bz2", lzma: "xz"}[module]
    packed = module.compress(CSV.encode())
    assert_same(read_table(saved(packed, name), "state"))
    with pytest.raises(ValueError, match="not a readable"):
        read_table(saved(packed[:-20], name), "state")


def test_zip_archives(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "table.zip", "w") as archive:
        archive.writestr("data/table.csv", CSV)
        archive.writestr("__MACOSX/data/._table.csv", "")
    assert_same(read_table(path, "state"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.csv", CSV)
    with pytest.raises(ValueError, match="holds 2 files"):
        read_table(path, "state")


@pytest.mark.parametrize("quote", "'\"")
def test_arff(saved, quote):
    text = """Prose, with a stray ' in it
@RELATION trial

@attribute 'body mass' REAL
@attribute ward{1,2}
@attribute town string
@attribute state {ill, well}
@data
61.5, 1, 'Bath, UK', ill
% Another comment
?,2,'St John\\'s',well
70,?,?,ill
"""
    table = read_table(saved(text.replace("'", quote), "trial.arff"), "state")
    assert list(table) == ["body mass", "ward", "town", "state"]
    assert table.index.tolist() == [9, 11, 12]
    assert table.astype(object).fillna("gap").to_numpy().tolist() == [
        [61.5, "1", "Bath, UK", "ill"],
        ["gap", "2", f"St John{quote}s", "well"],
        [70, "gap", "gap", "ill"],
    ]
    with pytest.raises(ValueError, match="line 13 is sparse"):
        read_table(saved(text + "{0 5, 3 well}\n"), "state")


@pytest.mark.parametrize("columns", [list(TABLE), ["site", "state"]])
def test_a_survey_with_three_header_lines(saved, columns):
    extra = pd.DataFrame({name: [f"Your {name}?", f'{{"ImportId":"{name}"}}'] for name in columns})
    with pytest.warns(UserWarning, match="skipped line [23], which describes") as notes:
        table = read_table(saved(pd.concat([extra, TABLE[columns]]).to_csv(index=False)), "state")
    assert len(notes) == 2
    assert_same(table, TABLE[columns])


def test_a_line_of_units_is_skipped_and_an_odd_first_row_is_not(saved):
    with pytest.warns(UserWarning, match="skipped line 2"):
        assert_same(read_table(saved(f"{HEADER}\nEUR,years,,\n{BODY}"), "state"))
    assert len(read_table(saved(f"{HEADER}\nn/a,?,West,ill\n{BODY}"), "state")) == 31


def test_codes_that_are_mostly_digits(saved):
    tickets = [f"{3000 + 7 * row}" for row in range(26)] + ["PC 175", "A/5 211", "C53", "LINE"]
    with pytest.warns(UserWarning, match="'PC 175' is not a number, so .* categories"):
        table = read_table(saved(TABLE.assign(age=tickets).to_csv(index=False)), "state")
    assert table["age"].tolist() == tickets
    for slips in (["3O", "4I"], ["5 EUR", "6 EUR"], ["about 30", "over 90"], ["12K", "3M"]):
        with pytest.raises(ValueError, match="not a number like the rest"):
            read_table(saved(TABLE.assign(age=tickets[:26] + 2 * slips).to_csv(index=False)))


def test_letter_case_makes_no_other_level(saved):
    text = CSV.replace("North", "north", 3).replace("South", "SOUTH", 1).replace("ill", "Ill", 7)
    with pytest.warns(UserWarning, match="letter case"):
        assert_same(read_table(saved(text), "state"))
    genotypes = TABLE.assign(site=pd.Series(["AA", "Aa", "aa"] * 10, dtype=object))
    assert_same(read_table(saved(genotypes.to_csv(index=False)), "state"), genotypes)


@pytest.mark.parametrize(("inner", "outer"), [";,", ",;", "|,", ",\t", " ,"])
def test_cells_that_hold_another_separator(saved, inner, outer):
    tags = [inner.join(RNG.choice(list("abcd"), 3)) for _ in range(30)]
    table = pd.DataFrame({"tags": pd.Series(tags, dtype=object), "state": TABLE["state"]})
    assert_same(read_table(saved(table.to_csv(index=False, sep=outer)), "state"), table)


def test_the_separator_can_be_given(saved):
    assert_same(read_table(saved(CSV.replace(",", "~")), "state", form=Format(separator="~")))
    unclear = saved("a;b,x\nc;d,y\n")
    with pytest.warns(UserWarning, match="pass --separator"):
        read_table(unclear, form=Format(header=False))
    table = read_table(unclear, form=Format(separator="comma", header=False))
    assert table["column1"].tolist() == ["a;b", "c;d"]
    with pytest.raises(ValueError, match="must be one character"):
        read_table(unclear, form=Format(separator="::"))


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        ("1,2,North,ill", 303),
        ('1,2,"North",ill\n', 304),
        ('1,2, "North",ill', 303),
        ('1,2,"Far\nNorth",ill', 304),
        ("1,2,North", "line 302 has 3 cells"),
        ("1,2,North,ill,5", "line 302 has '5' in column 5"),
        ('1,2,North,"ill', "line 302 has a stray or unclosed quote"),
        ("1,2O,North,ill", "line 302, column 'age'"),
    ],
)
def test_lines_far_down_a_long_file(saved, row, outcome):
    path = saved(f"{HEADER}\n{BODY * 10}{row}\n{BODY}")
    if isinstance(outcome, str):
        with pytest.raises(ValueError, match=outcome):
            read_table(path, "state")
        return
    table = read_table(path, "state")
    assert table.index[301] == outcome
    assert table.loc[302, "site"].endswith("North")
    assert_same(table.tail(30))


def test_too_many_columns_are_refused_from_the_first_lines(saved):
    names = ",".join(f"gene{number}" for number in range(12_000))
    # Reading as far as the open quote would give another message.
    with pytest.raises(ValueError, match="12,001 columns are over the limit of 10,001"):
        read_table(saved(f'{names},state\n{"1," * 12_000}ill\n"'), "state")


def test_a_data_frame_is_typed_as_a_file_is():
    frame = TABLE.astype({"age": int, "site": "category"}).assign(ward=pd.Categorical([1, 2] * 15))
    frame["mixed"] = pd.Series([1.5, "n/a", None] * 10, dtype=object)
    expected = TABLE.assign(ward=pd.Series(["1", "2"] * 15, dtype=object))
    assert_same(read_table(frame, "state"), expected.assign(mixed=[1.5, np.nan, np.nan] * 10))


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in [list(TABLE), *TABLE.to_numpy().tolist()]:
        book.active.append(row)
    return book


def read_book(book, tmp_path, **form):
    book.save(tmp_path / "book.xlsx")
    return read_table(tmp_path / "book.xlsx", "state", form=Format(**form))


def test_a_stray_cell_is_never_loaded(book, tmp_path, monkeypatch):
    loaded, load = [], workbooks._grid
    monkeypatch.setattr(workbooks, "_grid", lambda *given: loaded.append(given[1]) or load(*given))
    notes = book.create_sheet("notes")
    notes["A1"], notes["BZ1048576"] = "see", "x"
    with pytest.warns(UserWarning, match="'notes' has a cell at BZ1048576"):
        assert_same(read_book(book, tmp_path))
    book.active["BZ1048576"] = "x"
    with pytest.raises(ValueError, match=r"'Sheet' has a cell at BZ1048576.*delete it"):
        read_book(book, tmp_path)
    assert loaded == ["Sheet"]


def test_a_far_cell_that_is_only_styled_is_no_stray(book, tmp_path):
    book.active["BZ1048576"].number_format = "0.00"
    assert_same(read_book(book, tmp_path))


def test_formulas_without_values_are_named(book, tmp_path):
    book.active["B3"], book.active["B4"] = "=B2+1", "=B3+1"
    with pytest.warns(UserWarning, match="2 formulas from B3 have no saved value"):
        assert read_book(book, tmp_path)["age"].isna().sum() == 2


@pytest.mark.parametrize(("value", "notes"), [("7", 0), ("0", 1)])
def test_saved_values_count_unless_all_are_zero(value, notes):
    cells = f'<c r="A1"><f>B1</f><v>{value}</v></c><c r="A2"><f t="shared"/><v>{value}</v></c>'
    assert len(workbooks._unsaved_formulas(cells.encode())) == notes


def test_merged_cells_count_in_each_row(book, tmp_path):
    book.active.merge_cells("C2:C4")
    with pytest.warns(UserWarning, match="merged cells, from line 2"):
        assert read_book(book, tmp_path)["site"].tolist()[:5] == [*["North"] * 4, "South"]


def test_a_heading_merged_over_two_lines(book, tmp_path):
    book.active.insert_rows(1)
    book.active["A1"], book.active["C1"], book.active["D1"] = "measured", "site", "state"
    for cells in ("A1:B1", "C1:C2", "D1:D2"):
        book.active.merge_cells(cells)
    with warnings.catch_warnings(action="ignore"):
        assert_same(read_book(book, tmp_path))


def test_a_hidden_sheet_is_read_only_by_name(book, tmp_path):
    old = book.copy_worksheet(book.active)
    old.title, old.sheet_state = "old", "hidden"
    old.delete_rows(2, 10)
    with pytest.warns(UserWarning, match="skipped hidden sheets.*'old'"):
        assert_same(read_book(book, tmp_path))
    assert len(read_book(book, tmp_path, sheet="old")) == 20
