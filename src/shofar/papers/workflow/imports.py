"""The library files that a script depends on, so that an edit reruns just the jobs that use it."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import shofar
from shofar.papers.workflow.paths import LIBRARY


def library_files(script: Path) -> list[Path]:
    """All that `script` imports from the library, transitively, with those modules' data files."""
    found: set[Path] = set()
    pending = [script]
    while pending:
        new = _direct_dependencies(pending.pop()) - found
        found |= new
        pending += [path for path in new if path.suffix == ".py"]
    return sorted(found)


@cache
def _direct_dependencies(source: Path) -> frozenset[Path]:
    # A module's data files are the neighbours that it names in a string.
    data = {path.name: path for path in source.parent.iterdir() if path.suffix != ".py"}
    found: set[Path] = set()
    for node in _executed_nodes(ast.parse(source.read_bytes(), source)):
        if isinstance(node, ast.Import):
            found.update(path for alias in node.names for path in _module_files(alias.name))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                public = shofar.PUBLIC_MODULES if node.module == "shofar" else {}
                found.update(_module_files(f"{node.module}.{public.get(alias.name, alias.name)}"))
        elif isinstance(node, ast.Constant) and node.value in data:
            named = data[str(node.value)]
            found.update([named] if named.is_file() else named.glob("*.*"))
    return frozenset(found)


def _executed_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _executed_nodes(child)


def _module_files(dotted: str) -> Iterator[Path]:
    package, *parts = dotted.split(".")
    if package == "shofar":
        for depth in range(len(parts) + 1):
            stem = LIBRARY.joinpath(*parts[:depth])
            yield from filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py")))
