"""The files through which the command and the workflow's jobs pass rows, settings and results."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.app.analysis.rows import Rows
from shofar.app.analysis.settings import Settings
from shofar.files import replacing, write_text


def rows_as_table(rows: Rows) -> pd.DataFrame:
    # A column's name never starts with a space, so these two cannot clash.
    return pd.concat(
        [
            pd.DataFrame({" label": rows.labels, " group": rows.groups}),
            rows.features.reset_index(drop=True),
        ],
        axis="columns",
    )


def save_rows(rows: Rows, path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        rows_as_table(rows).to_parquet(file, index=False)


def load_rows(path: str | Path) -> Rows:
    table = pd.read_parquet(path)
    labels, groups = table.pop(" label").to_numpy(str), table.pop(" group").to_numpy()
    text = table.select_dtypes(exclude=float).columns
    return Rows(table.astype(dict.fromkeys(text, object)), labels, groups)


def load_gram(paths: list[str]) -> np.ndarray | None:
    """The measured matrix, if the analysis has one."""
    return np.load(paths[0]) if paths else None


def save_json(data: Any, path: str | Path) -> None:
    """Leaves an equal file untouched, so that nothing that depends on it reruns."""
    text = json.dumps(data, indent=1) + "\n"
    if not (Path(path).exists() and Path(path).read_text() == text):
        write_text(text, path)


def load_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())


def load_settings(path: str | Path) -> Settings:
    return Settings(**load_json(path)["settings"])
