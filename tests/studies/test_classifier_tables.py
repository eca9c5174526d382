import numpy as np
import pandas as pd
import pytest

from shofar.report.tables import markdown_table
from shofar.studies.classifiers.identities import identities
from shofar.studies.classifiers.tables import _reliability_cells, beside_published
from shofar.studies.user_table import labelled_points


def cells_of(agreements):
    curves = pd.DataFrame(
        {"seed": seed, "shots": 2**power, "agreement": agreement, "support_vectors": 10 * power}
        for seed, curve in enumerate(agreements)
        for power, agreement in enumerate(curve)
    ).assign(dataset="toy", points="test", circuit="gates", program=62)
    return pd.DataFrame(
        _reliability_cells(curves), columns=["table", "row", "quantity", "seed", "value"]
    )


def test_a_cell_is_the_first_perfect_count_with_its_support_vectors():
    cells = cells_of([[0.5, 1, 0.99, 1]]).set_index("quantity")["value"]
    assert cells.to_dict() == {
        "N, program 62": 2,
        "support vectors, program 62": 10,
        "total shots, program 62": 20,
    }


def test_seeds_that_never_agree_are_shown_as_not_reached():
    published = {"quantities": ["N, program 62"], "rows": {"toy": [4096]}}
    table = beside_published(cells_of([[0, 1], [0, 0.9], [0, 0.9]]), published)
    assert table.loc[0, ["published", "median", "min"]].tolist() == [4096, np.inf, 2]
    page = markdown_table(table, most_shots=2)
    assert "**not reached** by N = 2<br>2 to not reached<br>paper: 4,096" in page


def test_identities_tell_true_statements_from_false_ones():
    holds = identities(depolarizing=0.05).set_index("source")["holds"]
    assert set(holds.index[holds]) == {"Eq. 26", "Eq. 77", "Eq. 79"}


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
