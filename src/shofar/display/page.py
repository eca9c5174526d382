"""Self-contained HTML pages. Every value is escaped unless a template says otherwise."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

_FRAME = Path(__file__).with_name("frame")
_MEDIA_TYPES = {".svg": "image/svg+xml", ".csv": "text/csv"}


def embedded(path: str | Path) -> str:
    """An address that holds the file itself, for an image or a download."""
    path = Path(path)
    return inline(path.read_bytes(), path.suffix)


def inline(contents: bytes, suffix: str = ".svg") -> str:
    """An address that holds the contents of a file with that suffix."""
    return f"data:{_MEDIA_TYPES[suffix]};base64,{b64encode(contents).decode()}"


def render(template: Path, **values: Any) -> str:
    """Fill a template, which may extend the frame's "base.html" or include its neighbours."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, _FRAME]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["embedded"] = embedded
    return environment.get_template(template.name).render(values)
