"""`./reproduce verify` on honest runs and on forgeries, and `./reproduce publish`."""

import shutil

import numpy as np
import pandas as pd
import pytest

from shofar.display.page import embedded
from shofar.display.style import draw_beside, panels
from shofar.files import write_csv, write_text
from shofar.papers.studies.errors import with_errors
from shofar.papers.workflow import checkout, study
from shofar.papers.workflow.compare import differences

README = "Before\n<!-- headline -->\nold\n<!-- /headline -->\n![Savings](results/figures/f.svg)\n"
SEEDS = pd.DataFrame(
    {"dataset": f"set {index}", "seed": seed, "saving": 2.4499 + index, "saving_se": 0.1}
    for index in range(12)
    for seed in range(4)
)


def draw(table):
    figure, axis = panels()
    axis.plot(table["saving"], "o")
    axis.set_title(f"{table['saving'][0]:.1f}× fewer")
    return figure


def write_outputs(folder, seeds, commit):
    """A small study, built as the workflow builds its own."""
    table = with_errors(
        lambda rows: rows.groupby("dataset")[["saving"]].mean().reset_index(), seeds
    )
    saving = f"{table['saving'][0]:.1f}"
    write_csv(seeds, folder / "seeds/s.csv")
    write_csv(table, folder / "tables/t.csv")
    write_csv(table, folder / "figures/f.csv")
    draw_beside([folder / "figures/f.csv"], {"f": draw})
    for name, text in {
        "tables/exact.csv": f"claim,shots,evidence\nfirst,128,saves {saving}\nsecond,inf,\n",
        "timings/t.csv": f"seconds\n{len(commit)}\n",
        "headline.md": f"**{saving}× fewer shots**, and 7 claims hold\n",
        "report.html": f'<p>{saving}×</p><img src="{embedded(folder / "figures/f.svg")}">\n'
        f"<!-- provenance -->\n{commit}\n<!-- /provenance -->\n",
    }.items():
        write_text(text, folder / name)


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    write_outputs(folder, SEEDS, "one commit")
    return folder


@pytest.fixture
def project(tmp_path, monkeypatch, outputs):
    """A checkout whose full run has finished and is published."""
    for module in (checkout, study):
        monkeypatch.setattr(module, "RESULTS", tmp_path / "results")
        monkeypatch.setattr(module, "README", tmp_path / "README.md")
    monkeypatch.setattr(checkout, "BUILD", tmp_path / "build")
    monkeypatch.setattr(study, "conda_arguments", list)
    monkeypatch.setattr(study.Run, "is_complete", lambda run: (run.folder / "complete").exists())
    shutil.copytree(outputs, tmp_path / "build/full/outputs")
    write_text("", tmp_path / "build/full/complete")
    write_text(README, tmp_path / "README.md")
    write_text("", tmp_path / "results/dropped.csv")
    assert checkout.main(["verify"]) == 1
    assert checkout.main(["publish"]) == checkout.main(["verify"]) == 0
    return tmp_path


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_publishing_updates_the_readme_and_needs_a_complete_full_run(project):
    headline = (project / "results/headline.md").read_text()
    assert (project / "README.md").read_text() == README.replace("old\n", headline)
    edit(project / "build/full/outputs/headline.md", "7", "8")
    assert checkout.main(["publish", "--quick"]) == 1
    (project / "build/full/complete").unlink()
    assert checkout.main(["publish"]) == 1
    assert (project / "results/headline.md").read_text() == headline


@pytest.mark.parametrize("share_redrawn", [0.02, 1])
def test_an_honest_run_passes_though_its_draws_differ(project, capsys, share_redrawn):
    noise = np.random.default_rng(1).normal(0, 0.1, len(SEEDS))
    noise[0], noise[int(share_redrawn * len(SEEDS)) + 1 :] = 0.1, 0
    fresh = project / "build/full/outputs"
    write_outputs(fresh, SEEDS.assign(saving=SEEDS["saving"] + noise), "another")
    edit(fresh / "tables/exact.csv", "128", "128.0001")
    assert "2.5×" in (fresh / "headline.md").read_text()
    assert checkout.main(["verify"]) == 0
    assert "within its sampling error" in capsys.readouterr().err


@pytest.mark.parametrize("factor", [0.81, 0.99, 1.001])
@pytest.mark.parametrize("name", ["tables/t.csv", "seeds/s.csv"])
def test_a_common_shift_fails_however_small(project, name, factor):
    table = pd.read_csv(project / "results" / name)
    write_csv(table.assign(saving=factor * table["saving"]), project / "results" / name)
    assert checkout.main(["verify"]) == 1


def test_a_shift_fails_though_every_page_and_figure_is_built_from_it(project, capsys):
    write_outputs(project / "results", SEEDS.assign(saving=SEEDS["saving"] + 0.06), "one commit")
    edit(project / "README.md", "2.4×", "2.5×")
    assert checkout.main(["verify"]) == 1
    assert "cells are shifted the same way" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("README.md", "2.4×", "3.1×", "its headline is not"),
        ("README.md", "<!-- headline -->", "", "its headline is not"),
        ("README.md", "f.svg", "g.svg", "g.svg, which is missing"),
        ("results/headline.md", "2.4×", "2.5×", "headline.md: '**2.4×"),
        ("results/headline.md", "claims hold", "claims fail", "headline.md: '**2.4×"),
        ("results/report.html", "2.4×", "9.4×", "report.html: '<p>2.4×"),
        ("results/report.html", ";base64,", ";base64,AAAA", "report.html: '<p>2.4×"),
        ("results/figures/f.svg", "#DejaVuSans-15", "#DejaVuSans-17", "another drawing"),
        ("results/figures/f.svg", ' x="', ' x="1', "another drawing"),
        (
            "results/tables/t.csv",
            "set 0,2.4499,",
            "set 0,2.8,",
            "2.4499, but the reference has 2.8",
        ),
        ("results/seeds/s.csv", "set 0,0,2.4499,0.1", "set 0,0,3.2,0.25", "has 3.2\n"),
        ("results/tables/exact.csv", "128", "129", "128, but the reference has 129"),
        ("results/tables/exact.csv", "inf", "512", "inf, but the reference has 512"),
        ("results/tables/exact.csv", "saves 2.4", "saves 2.5", "column 'evidence'"),
        ("results/tables/exact.csv", "second,inf,\n", "", "3 lines"),
        ("results/tables/exact.csv", "shots", "rows", "the columns are"),
        ("results/tables/exact.csv", ",inf", "", "3 cells"),
    ],
)
def test_a_forgery_fails_and_is_named(project, capsys, name, old, new, cause):
    edit(project / name, old, new)
    capsys.readouterr()
    assert checkout.main(["verify"]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("name", ["figures/f.svg", "figures/f.pdf", "timings/t.csv", "report.html"])
def test_a_deleted_output_fails(project, capsys, name):
    (project / "results" / name).unlink()
    assert checkout.main(["verify"]) == 1
    assert f"{name}: missing from" in capsys.readouterr().err


def test_a_figure_of_other_data_fails_in_both_formats(outputs, tmp_path):
    shutil.copytree(outputs, tmp_path, dirs_exist_ok=True)
    draw_beside([tmp_path / "figures/f.csv"], {"f": lambda table: draw(table[::-1])})
    failed = {text.split(":")[0] for text, _ in differences(outputs, tmp_path)}
    assert failed == {"figures/f.svg", "figures/f.pdf"}
