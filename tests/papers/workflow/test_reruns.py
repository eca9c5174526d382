"""Which jobs rerun after a change, in a copy of the project whose outputs are marked as done."""

import re
import shutil
from contextlib import contextmanager

import pytest

from shofar.papers.workflow.launch import conda_arguments, run_workflow
from shofar.papers.workflow.paths import ROOT

pytestmark = pytest.mark.xdist_group("conda")

PAGES = {"report", "all"}
DRAWINGS = {
    f"{study}_figures" for study in ("classifier", "frugal", "probe", "adiabatic", "selection")
}
PER_DATASET = {
    *("dataset", "exact_gram", "noisy_gram", "train_nominal", "train_robust"),
    *("shot_bounds", "reliability", "theorem_coverage", "frugal_shots", "frugal_plans"),
}


class Project:
    def __init__(self, root):
        self.root, self.folder = root, root / "the run"

    def snakemake(self, *arguments):
        lines = []
        config = ["--configfile", str(self.root / "config" / "quick.yaml")]
        status = run_workflow(
            self.folder,
            [*config, *conda_arguments(), *arguments],
            snakefile=self.root / "Snakefile",
            on_line=lines.append,
        )
        return status, "\n".join(lines)

    def planned(self):
        """The rule and the wildcards of each job that would run."""
        status, output = self.snakemake("--dry-run")
        assert status == 0, output
        jobs = re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)*)", output + "\n", re.MULTILINE)
        return {(rule, "".join(re.findall(r"wildcards: (.*)", body))) for rule, body in jobs}

    def rules(self):
        return {rule for rule, _ in self.planned()}

    @contextmanager
    def edited(self, name, old="\n", new="\n# An edit.\n"):
        path, backup = self.root / name, self.root / "backup"
        text = path.read_text()
        assert old in text
        path.rename(backup)
        path.write_text(text.replace(old, new, 1))
        try:
            yield
        finally:
            backup.rename(path)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("a project"))
    for name in ("config", "envs", "scripts", "src", "workflow"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, project.root / name, ignore=skipped)
    shutil.copy(ROOT / "Snakefile", project.root)
    _, summary = project.snakemake("--summary")
    for name in re.findall(r"^((?:work|outputs)/\S+)\t", summary, re.MULTILINE):
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).touch()
    status, output = project.snakemake("--touch", "--forceall")
    assert status == 0, output
    return project


def test_no_change(project):
    assert project.planned() == set()


def test_a_plot_style_change(project):
    with project.edited("src/shofar/display/shofar.mplstyle"):
        assert project.rules() == DRAWINGS | PAGES


def test_one_datasets_setting(project):
    with project.edited("config/config.yaml", "train: 40, test: 40", "train: 40, test: 42"):
        assert project.planned() == {
            *((rule, "dataset=havlicek, block=0-1") for rule in PER_DATASET),
            *((rule, "") for rule in ("classifier_tables", "frugal_tables", "frugal_figures")),
            *((rule, "") for rule in ("theorem_tables", "classifier_figures", "ledger", *PAGES)),
        }


def test_an_edit_to_the_selection_code(project):
    with project.edited("src/shofar/selection/information.py"):
        rules = project.rules()
    selection = "best_energies solver_runs accuracy tables shots shot_tables figures"
    assert rules == {
        *(f"selection_{step}" for step in selection.split()),
        *(f"adiabatic_{step}" for step in ("paper", "scaling", "tables", "figures")),
        *("ledger", *PAGES),
    }


def test_an_edit_to_an_environment(project):
    with project.edited("envs/report.yaml", "  - pip:", "  - zlib\n  - pip:"):
        assert project.rules() == DRAWINGS | {"ledger", *PAGES}


def test_more_seeds(project):
    with project.edited("config/quick.yaml", "seeds: 2", "seeds: 4"):
        jobs = project.planned()
    assert {rule for rule, wildcards in jobs if "dataset=circles" in wildcards} > PER_DATASET
    assert {wildcards.rpartition("block=")[2] for _, wildcards in jobs} == {"2-3", ""}


def test_another_dataset(project):
    with project.edited("config/quick.yaml", "  moons: null\n", ""):
        assert {wildcards for _, wildcards in project.planned()} == {"dataset=moons, block=0-1", ""}


def test_a_misspelt_key_is_refused_before_any_job(project):
    status, output = project.snakemake("--config", "sedes=3")
    assert status != 0
    assert "sedes: unknown key" in output and "Building DAG" not in output
