"""Self-contained HTML pages. Every value is escaped unless a template says otherwise."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

TEMPLATES = Path(__file__).with_name("templates")


def embedded_svg(path: str | Path) -> str:
    """An `src` for an image that needs no other file."""
    return "data:image/svg+xml;base64," + b64encode(Path(path).read_bytes()).decode()


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["embedded_svg"] = embedded_svg
    return environment.get_template(template).render(values)
