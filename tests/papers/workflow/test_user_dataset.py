import re

import numpy as np
from sklearn.datasets import load_breast_cancer

from shofar.papers.studies.store import load_seeds
from shofar.papers.workflow.paths import ROOT
from shofar.papers.workflow.study import reproduce

CIRCUITS = """
import pennylane as qml

def ring(x, wires):
    for index, wire in enumerate(wires):
        qml.RY(0.3 * x[..., index], wire)
"""


def test_the_manuals_config_finds_a_table_and_a_module_where_it_is_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "reproducing.md").read_text()
    (tmp_path / "mine.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "my_circuits.py").write_text(CIRCUITS)
    (tmp_path / "data").mkdir()
    table = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "outcome"})
    table.to_csv("data/measurements.csv", index=False)

    arguments = ["work/gram/mine/0-1.npz", "--configfile", "mine.yaml"]
    assert reproduce(tmp_path / "study", quick=True, conda=False, arguments=arguments) == 0

    split, gram = (
        load_seeds(*tmp_path.glob(f"study/*/work/{step}/mine/*"))[0] for step in ("split", "gram")
    )
    angles = 0.3 * (split["train_x"][:, None] - split["train_x"])
    assert angles.shape == (80, 80, 4)
    np.testing.assert_allclose(gram["train"], np.cos(angles / 2).prod(axis=2) ** 2, atol=1e-12)
