"""The ledger and the pages, from one small seed of both papers."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from shofar.files import write_csv
from shofar.papers.ledger import adiabatic, classifiers
from shofar.papers.ledger.rules import Verdict
from shofar.papers.ledger.table import ledger_tables
from shofar.papers.report.study import PAPERS, Study
from shofar.papers.studies.adiabatic import measurements, paper, scaling
from shofar.papers.studies.classifiers import exhibits, noise, reliability, shot_bounds, theorems
from shofar.papers.studies.fits import estimated_matrices, train_nominal, train_robust
from shofar.papers.studies.gram import exact_matrices
from shofar.papers.studies.splits import draw_split
from shofar.papers.workflow.job import read_yaml_files
from shofar.papers.workflow.paths import FULL_CONFIG, ROOT

PUBLISHED = read_yaml_files((ROOT / "config" / "published").glob("*.yaml"))
CAPTIONS = read_yaml_files(ROOT / "workflow" / "captions" / f"{name}.yaml" for name in PAPERS)
READINGS = {"guess": {"source": "fitted", "change": "Another guess."}}
CONFIG = yaml.safe_load(FULL_CONFIG.read_bytes()) | {"readings": READINGS}
SWEEP, COMMON = [1, 128, 512, 4096, 16384], {"C": 1000, "delta": 0.01}


def classifier_seeds():
    spec = {"generator": "circles", "train": 40, "test": 20, "standardise": "all"}
    arrays = exact_matrices(draw_split(spec, 0, {}), "angle")
    arrays |= estimated_matrices(arrays, 0, "circles", {"l2": 0.1, "l1": 0.01}, 0.01)
    arrays |= train_nominal(arrays, 1000) | train_robust(arrays, SWEEP, **COMMON)
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    device = CONFIG["classifiers"]["device_noise"] | {"interval": 0.1, "pruning": 0.05}
    sizes = {"trials": 20, "refits": 1, "shots": 4096}
    seeds = {
        "bounds": shot_bounds.bounds_at_best_margin(arrays, 0, "circles", 1000, 0.01, 20, None),
        "perfect": reliability.perfect_shots(arrays, 0, "circles", 20, 0.05),
        "curves": reliability.reliability_curves(arrays, 0, 20, 0.05, ["train"]),
        "device": noise.device_noise_curves(arrays, 0, sweep=SWEEP, **COMMON, **device),
        "training": noise.training_noise_curves(arrays, 0, SWEEP, 1000, [10, 400], 20),
        "coverage": theorems.theorem_coverage(arrays, 0, dataset="circles", **COMMON, **sizes),
        "convexity": theorems.convexity_cost(arrays, 0.01),
    }
    return {n: rows.assign(dataset="circles", seed=0, reading="main") for n, rows in seeds.items()}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, seeds = tmp_path_factory.mktemp("outputs"), classifier_seeds()
    seed = paper.one_seed(0, 100, PUBLISHED["adiabatic"]["table"])
    fixed = pd.Series(measurements.on_fixed_instances(), name="value").rename_axis("quantity")
    for name, table in {
        **{f"seeds/{name}.csv": table for name, table in seeds.items()},
        classifiers.COVERAGE: theorems.coverage_table(seeds["coverage"]),
        classifiers.IDENTITIES: theorems.identities(0.05),
        adiabatic.TABLE: seed["printed"],
        adiabatic.MEASURED: seed["measured"],
        adiabatic.FIXED: fixed.reset_index(),
        adiabatic.SCALING: scaling.sweeps(0, "normal", 100, [3, 6], 3, [1]).assign(seed=0),
    }.items():
        write_csv(table, folder / name)
    return folder


@pytest.fixture
def outputs(run, tmp_path):
    return shutil.copytree(run, tmp_path / "outputs")


def judged(outputs):
    tables = ledger_tables(outputs, PUBLISHED, READINGS)
    return tables | {"ledger": tables["ledger"].set_index("key", drop=False)}


def alter(path, change):
    write_csv(change(pd.read_csv(path)), path)


def test_each_claim_is_listed_once_and_each_failure_has_a_cause(run):
    ledger = judged(run)["ledger"]
    assert ledger.index.is_unique
    assert (ledger["cause"] != "").equals(ledger["verdict"] != Verdict.REPRODUCED)
    assert ledger.loc["table_1/circles/N_sg, SWAP", "role"] == "uncounted"


def test_the_printed_adiabatic_method_fails_its_central_claims(run):
    lines = judged(run)["ledger"].loc[["ground_size", "redundancy", "slow_run", "time_bound"]]
    assert set(lines["role"]) == {"central"}
    assert Verdict.REPRODUCED not in set(lines["verdict"])


def test_a_verdict_follows_its_measurement(outputs):
    alter(outputs / adiabatic.MEASURED, lambda table: table.assign(ground_state_size_error=0))
    assert judged(outputs)["ledger"].loc["ground_size", "verdict"] == Verdict.REPRODUCED


def test_counts_that_are_never_reached_are_not_equal(outputs):
    alter(outputs / "seeds/device.csv", lambda table: table.assign(reliability=0.5))
    alter(outputs / "seeds/perfect.csv", lambda table: table.assign(shots=np.inf))
    verdicts = judged(outputs)["ledger"].loc[["mitigated_nominal", "marginal", "saving"], "verdict"]
    assert set(verdicts) == {Verdict.NOT_REPRODUCED}


@pytest.mark.parametrize("program", [8, 47])
def test_the_poor_kernel_is_judged_on_its_own_curves(outputs, program):
    def with_poor_kernel(table):
        poor = table.assign(dataset="poor", agreement=1.0 * (table["program"] == program))
        return pd.concat([table, poor])

    alter(outputs / "seeds/curves.csv", with_poor_kernel)
    verdict = judged(outputs)["ledger"].loc["poor_kernel", "verdict"]
    assert (verdict == Verdict.REPRODUCED) == (program == 47)


def test_a_reading_explains_a_failure_but_never_changes_its_verdict(outputs):
    def two_readings(table):
        return pd.concat([table.assign(theory=10), table.assign(theory=18000, reading="guess")])

    alter(outputs / "seeds/bounds.csv", two_readings)
    tables = judged(outputs)
    line = tables["ledger"].loc["table_1/circles/N_sg, GATES"]
    assert (line["verdict"], line["reading"]) == (Verdict.NOT_REPRODUCED, "guess")
    main, guess = tables["sensitivity"].itertuples()
    assert guess.settles >= 1
    assert guess.failing == main.failing - guess.settles + guess.breaks
    assert "circles: N_sg, GATES" in set(tables["sensitivity_claims"]["statement"])


@pytest.fixture(params=["circles", "mine"])
def pages(outputs, request):
    """The pages of a study whose only dataset is the paper's, or a user's."""
    for path in outputs.glob("seeds/*.csv"):
        alter(path, lambda table: table.replace("circles", request.param))
    steps = [pd.read_csv(outputs / f"seeds/{name}.csv") for name in ("bounds", "perfect", "device")]
    tables = exhibits.printed_tables(steps, [], PUBLISHED["classifiers"]["tables"])
    tables |= judged(outputs) | {"extra": pd.DataFrame({"shots": [7], "shots_se": [0.123]})}
    for name, table in tables.items():
        write_csv(table, outputs / "tables" / f"{name}.csv")
    own = {"section": "A new study", "extra": {"title": "Extra", "caption": "More."}}
    return Study(outputs, CONFIG, CAPTIONS | {"new": own}, PUBLISHED).markdown_pages()


def test_the_first_lines_give_every_central_verdict(outputs, pages):
    top = pages["README.md"].splitlines()[:26]
    for claim in judged(outputs)["ledger"].query("role == 'central'").itertuples():
        assert any(claim.statement in line and claim.verdict in line for line in top)


def test_each_exhibit_is_shown_once_and_links_reach_their_page(pages):
    anchors = {name: re.findall(r'id="([^"]+)"', text) for name, text in pages.items()}
    shown = [anchor for found in anchors.values() for anchor in found]
    assert len(shown) == len(set(shown))
    assert set(shown) >= {name for captions in CAPTIONS.values() for name in captions}
    for name, text in pages.items():
        for page, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", text):
            assert anchor in anchors[page or name]


def test_a_captions_file_adds_a_section_to_the_methods_page(pages):
    assert "A new study" in pages["methods.md"]
    assert "| shots |\n| --- |\n| 7 |" in pages["methods.md"]
