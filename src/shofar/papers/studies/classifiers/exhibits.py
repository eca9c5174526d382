"""Tables 1 to 6 and the data of the figures, from each seed's rows, beside the published values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.studies.store import MAIN
from shofar.papers.studies.summary import over_seeds

# Table, row, quantity, seed, value.
Cell = tuple[str, str, str, int, float]


def under(reading: str, seeds: pd.DataFrame) -> pd.DataFrame:
    """A step's rows under a reading: its own where it changes a dataset, else the main ones."""
    changed = seeds.loc[seeds["reading"] == reading, "dataset"]
    return seeds[seeds["reading"] == np.where(seeds["dataset"].isin(changed), reading, MAIN)]


def seed_cells(bounds: pd.DataFrame, perfect: pd.DataFrame, device: pd.DataFrame) -> pd.DataFrame:
    """Each seed's value for each cell of Tables 1 to 6. A table's row is a dataset."""
    cells = [*_bound_cells(bounds), *_reliability_cells(perfect), *_device_cells(device)]
    table = pd.DataFrame(cells, columns=["table", "row", "quantity", "seed", "value"])
    return table.drop_duplicates().sort_values("table", kind="stable")


def printed_tables(
    steps: Sequence[pd.DataFrame], readings: Sequence[str], published: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    """Tables 1 to 6 from the arguments of `seed_cells`, with `readings` beside the main one."""
    cells = pd.concat(
        seed_cells(*(step[step["reading"] == name] for step in steps)).assign(reading=name)
        for name in (MAIN, *readings)
    ).astype({"value": float})
    return {
        name: beside_published(table, published[name]) for name, table in cells.groupby("table")
    }


def beside_published(cells: pd.DataFrame, published: Mapping[str, Any]) -> pd.DataFrame:
    """One table's cells, summarised. `published` is its entry among the published tables."""
    table = over_seeds(cells, ["row", "reading", "quantity"])
    values = {
        (row, quantity): value
        for row, entries in published["rows"].items()
        for quantity, value in zip(published["quantities"], entries, strict=True)
    }
    keys = zip(table["row"], table["quantity"], strict=True)
    table.insert(3, "published", [values.get(key, np.nan) for key in keys])
    return table


def _bound_cells(bounds: pd.DataFrame) -> Iterator[Cell]:
    columns = {
        "table_1": {
            "N_sg, {}": "theory",
            "N_practical, {}": "practical",
            "N_practical without sampling, {}": "saddlepoint",
            "γ*": "best_margin",
            "γ of the bounds": "margin",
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
        yield "table_6", row["dataset"], quantity, row["seed"], row["ideal_accuracy"]


def figure_tables(
    curves: pd.DataFrame, margins: pd.DataFrame, device: pd.DataFrame, training: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """A row for each panel, series and x. Each argument holds the figure dataset's seeds."""
    train, test = (curves[curves["points"] == points] for points in ("train", "test"))
    nominal = train[train["program"] == 8]
    margins = margins.assign(circuit=margins["circuit"].str.upper())
    return {
        "figure_1": _figure(
            _lines("a", nominal, "accuracy", "mean accuracy"),
            _lines("a", nominal, "worst_accuracy", "worst trial"),
            _lines("a", nominal, "best_accuracy", "best trial"),
            _lines("a", nominal, "reliability", "reliability"),
        ),
        "figure_3": _figure(
            _lines("a", margins, "theory", "theory, {circuit}"),
            _lines("a", margins, "practical", "practical, {circuit}"),
            _lines("b", margins[margins["circuit"] == "GATES"], "margin_error", "exact classifier"),
            x="margin",
        ),
        "figure_4": _figure(*_beside_nominal("ab", train, 47)),
        "figure_5": _figure(*_beside_nominal("ab", test, 47), *_beside_nominal("cd", test, 57)),
        "figure_7": _figure(
            *(
                _lines(
                    panel, device[device["classifier"].str.endswith(kind)], measure, "{classifier}"
                )
                for panel, kind, measure in (
                    ("a", "nominal", "reliability"),
                    ("b", "robust", "reliability"),
                    ("c", "robust", "relative_accuracy"),
                    ("d", "robust", "agreement"),
                )
            )
        ),
        "figure_8": _figure(
            _lines("a", training, "worst_accuracy", "T = {train_shots}"),
            _lines("a", training, "ideal_accuracy", "T = {train_shots}, exact"),
            _lines("b", training, "reliability", "T = {train_shots}"),
        ),
    }


def with_marks(figure: pd.DataFrame, marks: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A figure's data, followed by the values that the paper states for it."""
    stated = [pd.DataFrame(marks).rename(columns={"value": "published"})] if marks else []
    return pd.concat([figure.assign(published=np.nan), *stated])


def _lines(panel: str, table: pd.DataFrame, measure: str, name: str) -> pd.DataFrame:
    """`name` is formatted with each row's columns."""
    series = [name.format(**row) for row in table.to_dict("records")]
    return table.assign(panel=panel, series=series, value=table[measure])


def _beside_nominal(panels: str, curves: pd.DataFrame, program: int) -> list[pd.DataFrame]:
    nominal, robust = (curves[curves["program"] == number] for number in (8, program))
    return [
        _lines(panels[0], nominal, "reliability", "nominal SVM"),
        _lines(panels[0], robust, "reliability", "program {program}"),
        _lines(panels[1], robust, "relative_accuracy", "program {program}"),
    ]


def _figure(*lines: pd.DataFrame, x: str = "shots") -> pd.DataFrame:
    return over_seeds(pd.concat(lines), ["panel", "series", x])
