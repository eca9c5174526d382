"""The study's pages: Markdown for a git host, and the same text as one HTML file.

Every page is a function of the run's tables and config. Only the HTML's provenance is not.
"""

import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from markdown_it import MarkdownIt

from shofar.display.page import embedded, render
from shofar.papers.ledger.rules import CAUSES, RULES, Cause, number
from shofar.papers.report.markdown import escape, markdown_table

_TEMPLATES = Path(__file__).with_name("templates")
# Keys are the names of the papers' files in config/published/ and workflow/captions/.
PAPERS = {
    "classifiers": "Shot-frugal and Robust quantum kernel classifiers",
    "adiabatic": "Quantum Adiabatic Feature Selection",
}
PAGES = ["README", *PAPERS, "methods", "ledger", "exhibits"]
# Every other captions file is a section of the methods page. Its `section` key overrides these.
_SECTIONS = {"frugal": "Certified predictions on fewer shots", "selection": "Feature selection"}
_ANCHOR = re.compile(r'<a id="([^"]+)">')
_INNER_LINK = re.compile(r"\]\(#([^)]+)\)")


@dataclass(frozen=True)
class Study:
    """A finished run. `captions` and `published` hold the contents of their files, by name."""

    outputs: Path
    config: Mapping[str, Any]
    captions: Mapping[str, Mapping[str, Any]]
    published: Mapping[str, Mapping[str, Any]]

    def markdown_pages(self) -> dict[str, str]:
        """Each page's text, by its path among the outputs."""
        pages = self._pages([*PAGES, "headline"], files=True)
        homes = {anchor: name for name in pages for anchor in _ANCHOR.findall(pages[name])}
        pages = {name: _across_pages(name, text, homes) for name, text in pages.items()}
        for name in self.published["classifiers"]["tables"]:
            entry, table = self.captions["classifiers"][name], self._table(name)
            pages[f"tables/{name}.md"] = render(
                _TEMPLATES / "table.md", entry=entry, table=table, text=escape
            )
        return pages

    def html_page(self, provenance: Mapping[str, Any], rule_graph: Path) -> str:
        """Links point within the page, and images and per-seed data are embedded."""
        converter = MarkdownIt("commonmark").enable("table")
        # Its default refuses SVG in an address. These are our own figures.
        converter.validateLink = lambda url: True  # type: ignore[method-assign]
        return render(
            _TEMPLATES / "study.html",
            pages=[converter.render(text) for text in self._pages(PAGES, files=False).values()],
            rule_graph=rule_graph,
            seed_files=sorted((self.outputs / "seeds").glob("*.csv")),
            provenance=provenance,
        )

    def _table(self, name: str) -> str:
        """The table of that name, or nothing if the name is a figure's or a timing's."""
        path = self.outputs / "tables" / f"{name}.csv"
        most_shots = 2 ** self.config["classifiers"]["max_log2_shots"]
        return markdown_table(pd.read_csv(path), most_shots) if path.exists() else ""

    def _rows(self, name: str, **options: Any) -> list[dict[str, Any]]:
        """A table's rows for a template, or none if this run does not have it."""
        path = self.outputs / "tables" / f"{name}.csv"
        return pd.read_csv(path, **options).to_dict("records") if path.exists() else []

    def _own_sections(self) -> dict[str, str]:
        names = [name for name in self.captions if name not in PAPERS]
        return {
            name: self.captions[name].get("section", _SECTIONS.get(name, name.capitalize()))
            for name in sorted(names)
        }

    def _pages(self, names: list[str], *, files: bool) -> dict[str, str]:
        """Without `files`, the text may refer to nothing outside itself."""
        ledger = self._rows("ledger", dtype=str, na_filter=False)
        claims = {paper: [row for row in ledger if row["paper"] == paper] for paper in PAPERS}
        values = {
            "config": self.config,
            "captions": {
                study: {name: entry for name, entry in entries.items() if name != "section"}
                for study, entries in self.captions.items()
            },
            "published": self.published,
            "papers": PAPERS,
            "sections": self._own_sections(),
            "rules": RULES,
            "causes": CAUSES,
            "Cause": Cause,
            "claims": claims,
            "by_key": {paper: {row["key"]: row for row in claims[paper]} for paper in PAPERS},
            "readings": {name: entry for name, entry in self.config["readings"].items() if entry},
            # The exhibits that some page has shown so far, so that each appears once.
            "shown": set(),
            "rows": self._rows,
            "table": self._table,
            "text": escape,
            "number": number,
            "files": files,
            "link": str if files else _anchor,
            "image": str if files else lambda path: embedded(self.outputs / path),
        }
        return {f"{name}.md": render(_TEMPLATES / f"{name}.md", **values) for name in names}


def _across_pages(page: str, text: str, homes: Mapping[str, str]) -> str:
    """Templates link to an anchor alone. This adds its page, where that is another."""

    def linked(found: re.Match[str]) -> str:
        home = homes.get(found[1], page)
        return found[0] if home == page else f"]({home}#{found[1]})"

    return _INNER_LINK.sub(linked, text)


def _anchor(target: str) -> str:
    """Where an output file is shown in the HTML page."""
    return f"#{'seeds-' if target.startswith('seeds/') else ''}{Path(target).stem}"


def provenance(
    config: Mapping[str, Any], launch: Mapping[str, Any], versions: Mapping[str, str], timed: Path
) -> dict[str, Any]:
    """`launch` is the workflow's record of its start, and `timed` its folder of benchmarks."""
    return {
        "commit": launch["commit"],
        "seeds": list(range(config["seeds"])),
        "machine": f"{platform.system()} {platform.machine()}, {launch['cores']} cores",
        "versions": {**versions, "snakemake": launch["snakemake"]},
        "rules": _run_times(timed),
        "config": yaml.safe_dump(dict(config), default_flow_style=None, sort_keys=False),
    }


def _run_times(timed: Path) -> list[dict[str, Any]]:
    jobs = pd.concat(
        pd.read_csv(path, sep="\t", na_values="-").assign(
            rule=path.relative_to(timed).parts[0].removesuffix(".tsv")
        )
        for path in timed.rglob("*.tsv")
    )
    rules = jobs.groupby("rule").agg(
        jobs=("s", "size"), seconds=("s", "sum"), peak_mb=("max_rss", "max")
    )
    rules = rules.sort_values("seconds", ascending=False).fillna(0).round().astype(int)
    return rules.reset_index().to_dict("records")
