import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from shofar.papers.workflow.imports import library_files
from shofar.papers.workflow.paths import LIBRARY, ROOT


def package(path):
    return path.relative_to(LIBRARY).parts[0].removesuffix(".py")


def test_imports_follow_the_layers_in_the_manual():
    page = (ROOT / "docs" / "architecture.md").read_text()
    rows = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    layer = {name: depth for depth, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    layer["__init__"] = -1
    for source in LIBRARY.rglob("*.py"):
        own = package(source)
        for used in {package(file) for file in library_files(source)} - {own}:
            assert layer[used] < layer[own], f"{source} imports {used}"


def imported_names():
    for source in LIBRARY.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                yield from (f"{module}.{a.name}" if module else a.name for a in node.names)


def test_no_private_name_is_imported():
    assert not [name for name in imported_names() if re.search(r"(^|\.)_[^_]", name)]


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    ranges = [*project["dependencies"], *project["optional-dependencies"]["qiskit"]]
    declared = {canonicalize_name(Requirement(line).name) for line in ranges}
    libraries = {name.partition(".")[0] for name in imported_names()} - sys.stdlib_module_names
    providers = packages_distributions()
    for library in libraries - {"shofar"}:
        assert declared & set(map(canonicalize_name, providers[library])), library
