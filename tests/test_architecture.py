import re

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
