import inspect
import re
from importlib import import_module

import pytest

import shofar
from shofar.papers.workflow.checkout import HEADLINE
from shofar.papers.workflow.paths import RESULTS, ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


def anchors(page):
    text = page.read_text()
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    slugs = {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return slugs | set(re.findall(r'id="([^"]+)"', text))


@pytest.mark.parametrize("page", [p for p in MANUAL if EXAMPLE.search(p.read_text())], ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in EXAMPLE.findall(page.read_text()):
        exec(compile(block, page, "exec"), namespace)


@pytest.mark.parametrize("page", [*MANUAL, *sorted(RESULTS.glob("*.md"))], ids=name)
def test_links_resolve(page):
    prose = re.sub(r"`+[^`]*`+", "", page.read_text())
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), target


def test_the_api_page_has_the_real_signatures():
    page = (ROOT / "docs" / "api.md").read_text()
    for public in shofar.__all__:
        parameters = inspect.signature(getattr(shofar, public)).parameters.values()
        bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        assert f"`{public}{bare}`" in page


def test_every_public_name_is_at_home_in_its_module_and_has_an_example():
    page = (ROOT / "docs" / "api.md").read_text()
    public = [getattr(shofar, name) for name in shofar.__all__]
    for module, names in re.findall(r"^\| `(shofar\.[\w.]+)` \| (.*?) \|", page, re.MULTILINE):
        own = [getattr(import_module(module), name) for name in re.findall(r"\w+", names)]
        assert {each.__module__ for each in own} == {module}
        public += own
    assert len(public) > 2 * len(shofar.__all__)
    assert not [each for each in public if ">>>" not in each.__doc__]


def test_the_headline_is_the_published_one():
    headline = HEADLINE.search((ROOT / "README.md").read_text())[0]
    assert headline == (RESULTS / "headline.md").read_text()


def test_the_report_refers_to_nothing_outside_itself():
    page = (RESULTS / "report.html").read_text()
    targets = {t for t in re.findall(r'(?:href|src)="([^"]*)"', page) if not t.startswith("data:")}
    assert targets
    assert targets <= {f"#{anchor}" for anchor in re.findall(r'id="([^"]+)"', page)}


def test_every_table_and_figure_is_shown():
    shown = set().union(*map(anchors, RESULTS.glob("*.md")))
    files = [*RESULTS.glob("tables/*.csv"), *RESULTS.glob("figures/*.csv")]
    assert files
    assert {file.stem for file in files} <= shown
