import re

from shofar.papers.workflow.launch import run_workflow
from shofar.papers.workflow.paths import QUICK_CONFIG


def plan(folder, readings):
    (folder / "mine.yaml").write_text(f"readings: {readings}")
    files, lines = [str(QUICK_CONFIG), str(folder / "mine.yaml")], []
    arguments = ["classifier_tables", "--configfile", *files, "--dry-run"]
    status = run_workflow(folder / "run", arguments, on_line=lines.append)
    return status, "\n".join(lines)


def test_a_reading_adds_only_the_jobs_that_it_changes(tmp_path):
    light = "light: {source: fitted, change: x, classifiers: {pruning: 0.01}}"
    wide = "wide: {source: fitted, change: x, datasets: {havlicek: {scale: 2}}}"
    status, output = plan(tmp_path, f"{{{light}, {wide}}}")
    assert status == 0, output
    jobs = re.findall(r"output: work/(\w+/\w+)\.(light|wide)/", output)
    assert {job for job, reading in jobs if reading == "light"} == {
        *("perfect/circles", "perfect/havlicek", "curves/circles", "device_noise/circles")
    }
    steps = "split gram estimate nominal robust bounds perfect"
    wide = {job for job, reading in jobs if reading == "wide"}
    assert wide == {f"{step}/havlicek" for step in steps.split()}


def test_a_misspelt_key_in_a_reading_is_refused(tmp_path):
    status, output = plan(
        tmp_path, "{mine: {source: fitted, change: x, classifiers: {pruneing: 0}}}"
    )
    assert status != 0
    assert "The reading 'mine' is not valid" in output and "did you mean 'pruning'" in output
