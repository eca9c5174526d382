import io

import numpy as np
import pandas as pd
import pytest

from shofar.tables.names import find_column
from shofar.tables.read import Format, read_columns, read_numbers, read_table

CLEAN = """größe,town,income,kind
1.5,Zürich,1200,NA
0.25,"Köln, Süd",35000,None
,São Paulo,870,NA
-3,Zürich,1500000,None
"""
EXPECTED = pd.DataFrame(
    {
        "größe": [1.5, 0.25, np.nan, -3],
        "town": pd.Series(["Zürich", "Köln, Süd", "São Paulo", "Zürich"], dtype=object),
        "income": [1200.0, 35000, 870, 1500000],
        "kind": pd.Series(["NA", "None", "NA", "None"], dtype=object),
    }
)
EUROPEAN = """größe;town;income;kind
1,5;Zürich;1.200;NA
0,25;Köln, Süd;35.000;None
;São Paulo;870;NA
-3;Zürich;1.500.000;None
"""
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "my table [1].csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def assert_clean(table):
    pd.testing.assert_frame_equal(table.reset_index(drop=True), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [CLEAN, EUROPEAN])
def test_encodings_and_decimal_commas(saved, text, encoding):
    assert_clean(read_table(saved(text.replace("\n", "\r\n"), encoding), "KIND"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,\n  \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",Z", " ,  Z").replace("kind", " kind "),
        CLEAN.replace("\n,São", "\nn/a,São"),
        CLEAN.replace("\n,São", "\n#DIV/0!,São"),
        CLEAN.replace("35000", '"35,000"').replace("-3", "−3"),
        CLEAN.replace("ü", "u\u0308", 1),
        CLEAN.replace("0,N", "0 EUR,N"),
        "Survey of 2024\n\n" + CLEAN,
        "kind,,,\n,,,\n" + CLEAN,
        "sep=;\n" + EUROPEAN,
        EUROPEAN.replace(";", "\t"),
        EUROPEAN.replace(".", "\u00a0"),
        EXPECTED.to_csv(),
    ],
)
def test_a_resaved_table_reads_like_the_clean_one(saved, text):
    assert_clean(read_table(saved(text), "kind"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("870", "87O"), "line 4, column 'income': '87O' is not a number"),
        (CLEAN.replace("870", "inf"), "line 4, column 'income': 'inf'"),
        (CLEAN.replace("870", "1e999"), "line 4, .* too large"),
        (CLEAN.replace("0.25", '"0,25"'), "column 'größe'.* is not a number"),
        (CLEAN.replace('"Köln, Süd"', "Köln, Süd"), "line 3 has 'None' in column 5"),
        (CLEAN.replace("870,", ""), "line 4 has 3 cells, but the header has 4"),
        (CLEAN.replace('Süd"', "Süd"), "line 3 has a stray or unclosed quote"),
        (CLEAN.replace("town", "income"), "2 columns are named 'income'"),
        (CLEAN + "Total,,1537070,\n", "line 6 starts with 'Total'"),
        (CLEAN + "2,Bern,5,None.\n", "line 6.*'None.' looks like another spelling of 'None'"),
        (CLEAN.replace("kind", "kinds"), "did you mean 'kinds'"),
        ("a;kind\n1.200;x\n3.500;y\n", "line 2, column 'a': '1.200' .* --decimal"),
        ("a,kind\n" + "unknown,x\n" * 30 + "".join(f"{n},y\n" for n in range(20)), "'unknown'"),
        ("a,kind\n", "no rows"),
        ("", "empty"),
    ],
)
def test_what_could_be_misread_is_refused(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text), "kind")


def test_options_settle_what_is_ambiguous(saved):
    path = saved("a;вид\n1.200;да\n3.500;нет\n", "cp1251")
    for mark, first in [(".", 1.2), (",", 1200)]:
        table = read_table(path, "вид", form=Format("cp1251", mark))
        assert table.iloc[0].tolist() == [first, "да"]
    with pytest.raises(ValueError, match="not utf-8 text"):
        read_table(path, "вид", form=Format("utf-8"))
    unmarked = saved(CLEAN, "utf-16-le")
    with pytest.raises(ValueError, match="--encoding, such as utf-16-le"):
        read_table(unmarked, "kind")
    assert_clean(read_table(unmarked, "kind", form=Format("utf-16-le")))
    typo = saved(CLEAN.replace("870", "87O"))
    assert read_table(typo, text=["Income"])["income"][4] == "87O"
    assert "income" not in read_table(typo, ignore=["Income"])


def test_codes_levels_and_symbols(saved):
    rows = ["01,0,5%,$3,1.0", "02,1,10%,$4,0", "10,3+,50%,$5,NA"] * 3
    table = read_table(saved("\n".join(["code,children,share,price,y", *rows])), "y")
    assert table.iloc[:3, :4].to_numpy().tolist() == [
        ["01", "0", 0.05, 3],
        ["02", "1", 0.1, 4],
        ["10", "3+", 0.5, 5],
    ]
    assert table["y"].fillna("missing").tolist()[:3] == ["1", "0", "missing"]


def test_excel_and_parquet(tmp_path):
    EXPECTED.set_axis([7, 3, 9, 1]).to_parquet(tmp_path / "t.parquet")
    assert_clean(read_table(tmp_path / "t.parquet", "kind"))
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": range(50)}).to_excel(book, sheet_name="notes")
        EXPECTED.to_excel(book, sheet_name="2023", index=False, startrow=2, startcol=1)
    assert_clean(read_table(tmp_path / "t.xlsx", "kind"))
    with pd.ExcelWriter(tmp_path / "t.xlsx", mode="a") as book:
        EXPECTED.head(2).to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(ValueError, match="choose one with --sheet"):
        read_table(tmp_path / "t.xlsx", "kind")
    assert len(read_table(tmp_path / "t.xlsx", "kind", form=Format(sheet="2024"))) == 2


def test_known_columns_keep_their_types_in_a_single_row(saved):
    path = saved("ID;Code;Size;other\n007;10;1.200;0,5\n")
    table, kept = read_columns(path, numbers=["size"], text=["code"], verbatim=["id"])
    assert table.iloc[0].tolist() == [1200, "10"]
    assert kept["id"].tolist() == ["007"]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_a_matrix_keeps_every_digit(saved, separator):
    matrix, text = np.random.default_rng(0).normal(size=(5, 5)), io.StringIO()
    np.savetxt(text, matrix, delimiter=separator)
    assert np.array_equal(read_numbers(saved(text.getvalue())), matrix)


def test_an_exact_name_wins_over_another_case():
    assert find_column(["x", "X"], "X") == "X"
    with pytest.raises(ValueError, match="2 columns"):
        find_column(["ab", "AB"], "Ab")
