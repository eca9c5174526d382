"""Starting, stopping and resuming a run, on machines that are set up in awkward ways."""

import os
import shutil
import signal
import site
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest

from shofar.papers.workflow import launch
from shofar.papers.workflow.launch import RunError
from shofar.papers.workflow.paths import ROOT

# The job writes half of its output, then waits unless it is told to go on.
SNAKEFILE = """
rule all:
    output: "result"
    shell: "echo $$ > job; echo half > {output}; test -e go || sleep 60; echo whole >> {output}"
"""
LAUNCH = """
import sys
from pathlib import Path
from shofar.papers.workflow.launch import run_workflow
run_workflow(Path(sys.argv[1]), [], snakefile=Path(sys.argv[2]))
"""
# As on Lustre.
NO_FLOCK = """
import errno, fcntl
def flock(*arguments):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = flock
"""


def is_running(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", process], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize(("ending", "flock"), [(signal.SIGTERM, True), (signal.SIGKILL, False)])
def test_a_live_run_is_not_joined_and_a_killed_one_resumes_at_once(tmp_path, ending, flock):
    folder, snakefile = tmp_path / "a run", tmp_path / "Snakefile"
    snakefile.write_text(SNAKEFILE)
    (tmp_path / "sitecustomize.py").write_text("" if flock else NO_FLOCK)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, ROOT / "src"]))}
    command = [sys.executable, "-c", LAUNCH, folder, snakefile]
    first = subprocess.Popen(command, env=environment)
    try:
        while not (folder / "result").exists():
            assert first.poll() is None
            time.sleep(0.05)
        second = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert "another run is still working" in second.stderr
    finally:
        first.send_signal(ending)
        first.wait()
    job = (folder / "job").read_text().strip()
    (folder / "go").touch()
    subprocess.run(command, env=environment, check=True)
    assert (folder / "result").read_text() == "half\nwhole\n"
    assert not is_running(job)


def test_the_study_runs_below_spaces_with_no_home_a_foreign_profile_and_future_dates(tmp_path):
    clone, python = tmp_path / "a clone", tmp_path / "an environment"
    for name in ("config", "envs", "scripts", "src", "workflow"):
        shutil.copytree(ROOT / name, clone / name)
    shutil.copy(ROOT / "Snakefile", clone)
    os.utime(clone / "scripts" / "versions.py", (time.time() + 3600,) * 2)
    venv.create(python, symlinks=True)
    [packages] = python.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join([str(clone / "src"), *site.getsitepackages()]))
    # Nobody, not even root, can write below a file.
    (tmp_path / "file").touch()
    environment = {
        "PATH": os.defpath,
        "HOME": str(tmp_path / "file" / "home"),
        "SNAKEMAKE_PROFILE": "my-cluster",
    }
    code = "import sys; from shofar.app.cli import main; sys.exit(main())"
    arguments = ["reproduce", tmp_path / "my study", "--quick", "versions"]
    run = subprocess.run(
        [python / "bin" / "python", "-c", code, *arguments],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert str(clone) in run.stdout + run.stderr
    assert "numpy" in (tmp_path / "my study/quick/work/versions.json").read_text()


@pytest.mark.parametrize(("version", "used"), [("23.9.0", "ours"), ("25.1.1", "theirs")])
def test_an_old_conda_on_the_path_gives_way_to_our_own(tmp_path, monkeypatch, version, used):
    condas = {"theirs": tmp_path / "bin/conda", "ours": tmp_path / "conda/condabin/conda"}
    for path in condas.values():
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\necho conda {version}\n")
        path.chmod(0o755)
    (tmp_path / "conda/.complete").touch()
    monkeypatch.setattr(launch, "conda_cache", lambda: tmp_path)
    monkeypatch.setenv("PYTHONNOUSERSITE", "1")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    launch.conda_arguments()
    assert Path(shutil.which("conda")) == condas[used]


@pytest.mark.parametrize("home", ["my home", "file/home"])
def test_conda_leaves_a_home_with_a_space_or_no_room(tmp_path, monkeypatch, home):
    (tmp_path / "file").touch()
    monkeypatch.setattr(launch, "user_cache_path", lambda name: tmp_path / home / name)
    monkeypatch.setattr(launch.tempfile, "gettempdir", lambda: tmp_path / "scratch")
    assert launch.conda_cache().parent == tmp_path / "scratch"
    monkeypatch.setattr(launch.tempfile, "gettempdir", lambda: tmp_path / "my scratch")
    with pytest.raises(RunError, match="no space in its path"):
        launch.conda_cache()
