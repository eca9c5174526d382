"""The study's pages: Markdown for a git host, and the same text as one HTML file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

from shofar.display.page import embedded, render
from shofar.papers.ledger.rules import RULES, Verdict
from shofar.papers.report.markdown import escape, markdown_table

_TEMPLATES = Path(__file__).with_name("templates")
PAPERS = {
    "classifiers": "Shot-frugal and Robust quantum kernel classifiers",
    "adiabatic": "Quantum Adiabatic Feature Selection",
}
# Keys are the names of the files in workflow/captions/.
SECTIONS = {
    "frugal": "Certified predictions on fewer shots",
    "classifiers": "The classifier paper, rebuilt",
    "adiabatic": "The adiabatic paper, rebuilt and corrected",
    "selection": "Feature selection",
}


@dataclass(frozen=True)
class Study:
    """A finished run. `captions` and `published` hold the contents of their files, by name."""

    outputs: Path
    config: Mapping[str, Any]
    captions: Mapping[str, Mapping[str, Mapping[str, str]]]
    published: Mapping[str, Mapping[str, Any]]

    def markdown_pages(self) -> dict[str, str]:
        """Each page's text, by its path among the outputs."""
        pages = {
            name: self._markdown(name, files=True)
            for name in ("README.md", "ledger.md", "headline.md")
        }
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
        verdicts, ledger, exhibits = (
            converter.render(self._markdown(name, files=False))
            for name in ("verdicts.md", "claims.md", "exhibits.md")
        )
        return render(
            _TEMPLATES / "study.html",
            verdicts=verdicts,
            ledger=ledger,
            exhibits=exhibits,
            rule_graph=rule_graph,
            seed_files=sorted((self.outputs / "seeds").glob("*.csv")),
            provenance=provenance,
        )

    def _table(self, name: str) -> str:
        """The table of that name, or nothing if the name is a figure's or a timing's."""
        path = self.outputs / "tables" / f"{name}.csv"
        most_shots = 2 ** self.config["classifiers"]["max_log2_shots"]
        return markdown_table(pd.read_csv(path), most_shots) if path.exists() else ""

    def _markdown(self, template: str, *, files: bool) -> str:
        """Without `files`, the text may refer to nothing outside itself."""
        ledger = pd.read_csv(self.outputs / "tables" / "ledger.csv", dtype=str, na_filter=False)
        # A table's cell is stated as "row: quantity".
        ledger["row"] = ledger["statement"].str.split(": ").str[0]
        ledger["is_cell"] = ledger["source"].str.fullmatch(r"Table \d")
        savings = pd.read_csv(self.outputs / "tables" / "frugal_summary.csv", index_col="dataset")
        return render(
            _TEMPLATES / template,
            study=self,
            papers=PAPERS,
            sections=SECTIONS,
            rules=RULES,
            verdicts=list(map(str, Verdict)),
            claims=ledger.to_dict("records"),
            savings=savings.to_dict("index"),
            table=self._table,
            text=escape,
            files=files,
            link=str if files else _anchor,
            image=str if files else lambda path: embedded(self.outputs / path),
        )


def _anchor(target: str) -> str:
    """Where an output file is shown in the HTML page."""
    if target.startswith("#"):
        return target
    return f"#{'seeds-' if target.startswith('seeds/') else ''}{Path(target).stem}"
