import os
import subprocess
import sys

from shofar.papers.workflow.paths import ROOT


def test_the_wheel_carries_the_workflow_and_runs_it_outside_the_checkout(tmp_path):
    site, folder = tmp_path / "site packages", tmp_path / "my study"
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT]
    subprocess.run([sys.executable, *install], check=True)
    assert (site / "shofar" / "_bundle" / "results" / "tables" / "table_1.csv").exists()

    run = subprocess.run(
        [sys.executable, site / "bin" / "shofar", "reproduce", folder, "--quick", "circuit_gates"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert str(site / "shofar" / "_bundle" / "Snakefile") in run.stdout + run.stderr
    assert "CSWAP" in (folder / "quick" / "outputs" / "figures" / "figure_2.csv").read_text()
