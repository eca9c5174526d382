"""The reproduction of the adiabatic paper: what one seed computes, and what is published."""

import pandas as pd

from shofar.studies.adiabatic import curves, measurements, scaling, tables
from shofar.studies.adiabatic.instances import draw_scores
from shofar.studies.adiabatic.printed import PrintedModel


def one_seed(seed: int, rows: int, published: tables.TableRows) -> dict[str, pd.DataFrame]:
    model = PrintedModel.normalised(draw_scores("normal", 3, rows, seed))
    return {
        "printed": tables.printed_rows(model, published),
        "corrected": tables.corrected_rows(rows, seed),
        "complexity": curves.complexity_curves(rows, seed),
        "measured": pd.DataFrame([measurements.on_normal_data(rows, seed)]),
    }


def publish(
    seeds: dict[str, pd.DataFrame], rows: int, published: tables.TableRows
) -> dict[str, pd.DataFrame]:
    """Every table and every figure's data, from all seeds of `one_seed` and of the sweeps."""
    fixed = measurements.on_fixed_instances()
    return {
        "printed": seeds["printed"],
        "measured": seeds["measured"],
        "fixed": pd.DataFrame({"quantity": fixed.keys(), "value": fixed.values()}),
        "adiabatic_table": tables.printed_table(seeds["printed"], published),
        "adiabatic_table_corrected": tables.corrected_table(seeds["corrected"]),
        "adiabatic_reference": tables.reference_table(),
        **scaling.scaling_tables(seeds["scaling"]),
        **curves.figure_tables(seeds["complexity"], seeds["corrected"], seeds["scaling"], rows),
    }
