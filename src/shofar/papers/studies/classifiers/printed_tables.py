"""Tables 1 to 6: each seed's cells, and their summary beside the published values."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.studies.summary import over_seeds

# Table, row, quantity, seed, value.
Cell = tuple[str, str, str, int, float]


def seed_cells(bounds: pd.DataFrame, perfect: pd.DataFrame, device: pd.DataFrame) -> pd.DataFrame:
    cells = [*_bound_cells(bounds), *_reliability_cells(perfect), *_device_cells(device)]
    table = pd.DataFrame(cells, columns=["table", "row", "quantity", "seed", "value"])
    return table.drop_duplicates().sort_values("table", kind="stable")


def beside_published(cells: pd.DataFrame, published: Mapping[str, Any]) -> pd.DataFrame:
    """One table's cells, summarised. `published` is its entry among the published tables."""
    table = over_seeds(cells, ["row", "quantity"])
    values = {
        (row, quantity): value
        for row, entries in published["rows"].items()
        for quantity, value in zip(published["quantities"], entries, strict=True)
    }
    keys = zip(table["row"], table["quantity"], strict=True)
    table.insert(2, "published", [values.get(key, np.nan) for key in keys])
    return table


def _bound_cells(bounds: pd.DataFrame) -> Iterator[Cell]:
    columns = {
        "table_1": {
            "N_sg, {}": "theory",
            "N_practical, {}": "practical",
            "N_practical without sampling, {}": "saddlepoint",
            "γ*": "margin",
            "training error": "margin_error",
            "margin error": "unit_margin_error",
            "margin error at libsvm's tolerance": "libsvm_margin_error",
        },
        "table_4": {
            "training rows": "train_rows",
            "test rows": "test_rows",
            "test accuracy": "test_accuracy",
        },
    }
    for table, quantities in columns.items():
        for quantity, column in quantities.items():
            for row in bounds.to_dict("records"):
                name = quantity.format(row["circuit"].upper())
                yield table, row["dataset"], name, row["seed"], row[column]


def _reliability_cells(perfect: pd.DataFrame) -> Iterator[Cell]:
    for row in perfect[perfect["program"].isin([8, 47])].itertuples():
        table = "table_2" if row.points == "train" else "table_5"
        quantity = f"N, program {row.program}, {row.circuit.upper()}"
        yield table, row.dataset, quantity, row.seed, row.shots
    rows = perfect[(perfect["points"] == "test") & (perfect["circuit"] == "gates")]
    shots, support = rows["shots"], rows["support_vectors"]
    total = (shots * support).where(np.isfinite(shots), np.inf)
    for name, values in (("N", shots), ("support vectors", support), ("total shots", total)):
        for row, value in zip(rows.itertuples(), values, strict=True):
            yield "table_3", row.dataset, f"{name}, program {row.program}", row.seed, value


def _device_cells(device: pd.DataFrame) -> Iterator[Cell]:
    for row in device[device["shots"] == device["shots"].max()].to_dict("records"):
        quantity = f"accuracy, {row['classifier']}"
        yield "table_6", row["channel"], quantity, row["seed"], row["ideal_accuracy"]
