import pytest
import yaml
from snakemake.utils import update_config

from shofar.papers.workflow.config import config_problems
from shofar.papers.workflow.paths import FULL_CONFIG, QUICK_CONFIG
from shofar.papers.workflow.study import plan_run


def problems(changes):
    config = yaml.safe_load(FULL_CONFIG.read_bytes())
    update_config(config, changes)
    return config_problems(config)


def test_the_bundled_configs_are_valid():
    assert problems({}) == problems(yaml.safe_load(QUICK_CONFIG.read_bytes())) == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sedes": 3}, "sedes: unknown key; did you mean 'seeds'?"),
        ({"datasets": {"moons": {"scael": 2}}}, "datasets.moons.scael: unknown key"),
        ({"classifiers": {"delta": 2}}, "classifiers.delta: 2 is greater"),
        ({"datasets": {"moons": {"embedding": "iqb"}}}, "datasets.moons.embedding: 'iqb'"),
        ({"datasets": {"moons": {"generator": "table", "label": "y"}}}, "datasets.moons: 'path'"),
        ({"datasets": {"circles": None}}, "figure_dataset: 'circles'"),
    ],
)
def test_a_bad_key_is_named(changes, message):
    (problem,) = problems(changes)
    assert problem.startswith(message)


def test_each_config_has_a_folder_of_its_own(tmp_path):
    def folder(*arguments, quick=False):
        return plan_run(tmp_path, arguments, quick=quick, conda=False)[0].folder.name

    assert folder() == folder("--cores", "1") == folder("--configfile", str(FULL_CONFIG)) == "full"
    assert folder(quick=True) == folder(f"--configfile={QUICK_CONFIG}") == "quick"
    assert folder("--config", "seeds=21") == folder("--config", "seeds=22")
    others = {
        folder("--config", "seeds=21"),
        folder("--config", "seeds=21", quick=True),
        folder("--configfile", "one/quick.yaml"),
        folder("--configfile", "two/quick.yaml"),
    }
    assert len(others - {"full", "quick"}) == 4
