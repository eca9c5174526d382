"""Checks a study's config against its schema."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from shofar.papers.workflow.paths import SCHEMAS

_SUFFIX = ".schema.yaml"


def config_problems(config: Mapping[str, Any]) -> list[str]:
    """A line for each misspelt key or bad value."""
    schemas = {
        path.name.removesuffix(_SUFFIX): yaml.safe_load(path.read_bytes())
        for path in SCHEMAS.glob(f"*{_SUFFIX}")
    }
    schema = schemas.pop("config")
    schema["properties"] |= schemas
    problems = sorted(map(_describe, Draft202012Validator(schema).iter_errors(config)))
    if not problems and not config["datasets"].get(config["figure_dataset"]):
        problems.append(f"figure_dataset: {config['figure_dataset']!r} is not among the datasets")
    return problems


def _describe(error: ValidationError) -> str:
    place = [str(part) for part in error.absolute_path]
    if error.validator != "additionalProperties":
        return f"{'.'.join(place) or 'config'}: {error.message}"
    known = error.schema["properties"]
    lines = []
    for key in sorted(map(str, error.instance.keys() - known.keys())):
        hint = "".join(f"; did you mean {near!r}?" for near in get_close_matches(key, known, 1))
        lines.append(f"{'.'.join([*place, key])}: unknown key{hint}")
    return "\n".join(lines)
