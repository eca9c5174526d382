import pytest

from shofar.papers.workflow import checkout, study


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A checkout whose full run has finished."""
    for module in (checkout, study):
        monkeypatch.setattr(module, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(checkout, "ROOT", tmp_path)
    monkeypatch.setattr(checkout, "BUILD", tmp_path / "build")
    monkeypatch.setattr(study, "conda_arguments", list)
    monkeypatch.setattr(study.Run, "is_complete", lambda run: (run.folder / "complete").exists())
    for name, text in {
        "README.md": "Before\n<!-- headline -->\nold\n<!-- /headline -->\nAfter\n",
        "results/table.csv": "name,value\ncell,1\n",
        "results/dropped.csv": "",
        "results/arithmetic.txt": "",
        "build/full/complete": "",
        "build/full/outputs/arithmetic.txt": "",
        "build/full/outputs/table.csv": "name,value\ncell,2\n",
        "build/full/outputs/headline.md": "new\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_run_verifies_once_it_is_published(project, capsys):
    assert checkout.main(["verify"]) == 1
    assert "column 'value': 2, but the reference has 1" in capsys.readouterr().err
    assert checkout.main(["publish"]) == checkout.main(["verify"]) == 0
    readme = (project / "README.md").read_text()
    assert readme == "Before\n<!-- headline -->\nnew\n<!-- /headline -->\nAfter\n"


def test_only_a_complete_full_run_is_published(project):
    assert checkout.main(["publish", "--quick"]) == 1
    (project / "build/full/complete").unlink()
    assert checkout.main(["publish"]) == 1
    assert (project / "results/table.csv").read_text() == "name,value\ncell,1\n"
