import os
import re
import runpy
import subprocess

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from shofar.papers.workflow.imports import library_files
from shofar.papers.workflow.launch import conda_arguments, run_workflow
from shofar.papers.workflow.paths import LIBRARY, ROOT

PIN = runpy.run_path(str(ROOT / "envs" / "pin.py"))
RANGES = PIN["requirements"]()


@pytest.mark.parametrize("file", RANGES)
def test_pins_fit_the_ranges_and_have_hashes_but_no_addresses(file):
    text = (ROOT / "envs" / file).read_text()
    pins = [Requirement(line) for line in PIN["pinned"](file)]
    assert len(re.findall(r"==.* --hash=sha256:", text)) == len(pins) and "://" not in text
    for wanted in RANGES[file]:
        named = [pin for pin in pins if pin.name == canonicalize_name(wanted.name)]
        versions = [str(pin.specifier).removeprefix("==") for pin in named]
        assert versions and all(map(wanted.specifier.contains, versions)), f"repin {wanted}"


@pytest.mark.xdist_group("conda")
def test_each_environment_imports_what_its_rules_use(tmp_path, monkeypatch):
    """Snakemake lends jobs the driver's packages, which would hide a missing one."""
    monkeypatch.setenv("PATH", os.environ["PATH"])
    lines = []
    for option in ("--conda-create-envs-only", "--list-conda-envs"):
        assert run_workflow(tmp_path, [*conda_arguments(), option], on_line=lines.append) == 0
    prefixes = dict(re.findall(r"envs/(\w+)\.yaml\t\t(.*)", "\n".join(lines)))
    rules = "".join(path.read_text() for path in (ROOT / "workflow" / "rules").glob("*.smk"))
    scripts = re.findall(r"conda:\s+(\w+).*?scripts/(\w+\.py)", rules, re.DOTALL)
    assert set(prefixes) == {name.lower() for name, _ in scripts} == {"compute", "report"}

    for name, prefix in prefixes.items():
        own = [ROOT / "scripts" / script for used, script in scripts if used.lower() == name]
        modules = {
            ".".join(file.relative_to(LIBRARY.parent).with_suffix("").parts)
            for script in own
            for file in library_files(script)
            # Modules of the Qiskit extra are imported only when a user passes its objects.
            if file.suffix == ".py"
            and not re.search(r"(?m)^(from|import) qiskit", file.read_text())
        }
        direct = re.findall(r"^import (\w+)", "".join(s.read_text() for s in own), re.MULTILINE)
        code = f"import {', '.join(sorted(modules.union(direct)))}"
        python = tmp_path / prefix / "bin" / "python"
        subprocess.run([python, "-s", "-c", code], cwd=LIBRARY.parent, check=True)
