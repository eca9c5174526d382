"""Tables 1 to 6: each seed's cells, and their summary beside the published values."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shofar.studies.summary import over_seeds

# Table, row, quantity, seed, value.
Cell = tuple[str, str, str, int, float]


def seed_cells(bounds: pd.DataFrame, curves: pd.DataFrame, device: pd.DataFrame) -> pd.DataFrame:
    cells = [*_bound_cells(bounds), *_reliability_cells(curves), *_device_cells(device)]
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


def _reliability_cells(curves: pd.DataFrame) -> Iterator[Cell]:
    keys = ["dataset", "seed", "points", "circuit", "program"]
    sizes: list[Cell] = []
    totals: list[Cell] = []
    for (dataset, seed, points, circuit, program), curve in curves.groupby(keys, sort=False):
        perfect = curve[curve["agreement"] == 1]
        shots = perfect["shots"].iloc[0] if len(perfect) else np.inf
        support = (perfect.iloc[0] if len(perfect) else curve.iloc[-1])["support_vectors"]
        if program in (8, 47):
            table = "table_2" if points == "train" else "table_5"
            yield table, dataset, f"N, program {program}, {circuit.upper()}", seed, shots
        if (points, circuit) == ("test", "gates"):
            total = shots * support if len(perfect) else np.inf
            yield "table_3", dataset, f"N, program {program}", seed, shots
            sizes.append(("table_3", dataset, f"support vectors, program {program}", seed, support))
            totals.append(("table_3", dataset, f"total shots, program {program}", seed, total))
    yield from sizes + totals


def _device_cells(device: pd.DataFrame) -> Iterator[Cell]:
    for row in device[device["shots"] == device["shots"].max()].to_dict("records"):
        quantity = f"accuracy, {row['classifier']}"
        yield "table_6", row["channel"], quantity, row["seed"], row["ideal_accuracy"]
