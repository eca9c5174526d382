import pytest

from shofar.papers.workflow.compare import differences

TABLE = "dataset,median,max\ncircles,128,inf\nmoons,0.25,\n"


@pytest.fixture
def compare(tmp_path):
    def run(fresh, name="tables/t.csv", arithmetic="same"):
        for folder, text in (("fresh", fresh), ("reference", TABLE)):
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True)
            if text is not None:
                path.write_text(text)
        (tmp_path / "fresh/arithmetic.txt").write_text(arithmetic)
        (tmp_path / "reference/arithmetic.txt").write_text("same")
        return list(differences(tmp_path / "fresh", tmp_path / "reference"))

    return run


def test_round_off_is_no_difference(compare):
    assert compare(TABLE.replace("0.25", "0.2500001")) == []


def test_timings_are_skipped(compare):
    assert compare(TABLE.replace("128", "1"), "timings/t.csv") == []


def test_each_differing_cell_is_named(compare):
    first, second = compare(TABLE.replace("inf", "512").replace("0.25", "0.2501"))
    assert first.text.startswith("tables/t.csv, line 2 (circles")
    assert first.text.endswith("column 'max': 512, but the reference has inf")
    assert "moons" in second.text and "'median'" in second.text


@pytest.mark.parametrize(
    ("name", "arithmetic", "value", "tolerated"),
    [
        ("frugal_summary", "other", "140", True),
        ("frugal_summary", "other", "170", False),
        ("frugal_summary", "same", "129", False),
        ("frugal_coverage", "other", "129", False),
        ("table_1", "other", "129", False),
    ],
)
def test_other_arithmetic_excuses_only_resampling(compare, name, arithmetic, value, tolerated):
    (difference,) = compare(TABLE.replace("128", value), f"tables/{name}.csv", arithmetic)
    assert difference.tolerated == tolerated


@pytest.mark.parametrize(
    ("fresh", "cause"),
    [
        (None, "missing from"),
        (TABLE + "extra,1,2\n", "4 lines"),
        (TABLE.replace("max", "min"), "the columns are"),
        (TABLE.replace(",inf", ""), "2 cells"),
    ],
)
def test_a_table_of_another_shape_fails(compare, fresh, cause):
    (difference,) = compare(fresh)
    assert cause in difference.text and not difference.tolerated
