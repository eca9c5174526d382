"""The reproduction of the adiabatic paper: what one seed computes, and what is published."""

import pandas as pd

from shofar.papers.studies.adiabatic import curves, evidence, measurements, scaling
from shofar.papers.studies.adiabatic.instances import draw_scores
from shofar.papers.studies.adiabatic.printed import PrintedModel


def one_seed(seed: int, rows: int, published: evidence.TableRows) -> dict[str, pd.DataFrame]:
    model = PrintedModel.normalised(draw_scores("normal", 3, rows, seed))
    return {
        "printed": evidence.printed_rows(model, published),
        "corrected": evidence.corrected_rows(rows, seed),
        "complexity": curves.complexity_curves(rows, seed),
        "measured": pd.DataFrame([measurements.on_normal_data(rows, seed)]),
    }


def publish(
    seeds: dict[str, pd.DataFrame], rows: int, published: evidence.TableRows
) -> dict[str, pd.DataFrame]:
    """Every table and every figure's data, from all seeds of `one_seed` and of the sweeps."""
    fixed = measurements.on_fixed_instances()
    return {
        "printed": seeds["printed"],
        "measured": seeds["measured"],
        "fixed": pd.DataFrame({"quantity": fixed.keys(), "value": fixed.values()}),
        "adiabatic_table": evidence.printed_table(seeds["printed"], published),
        "adiabatic_table_corrected": evidence.corrected_table(seeds["corrected"]),
        "adiabatic_reference": evidence.reference_table(),
        **scaling.scaling_tables(seeds["scaling"]),
        **curves.figure_tables(seeds["complexity"], seeds["corrected"], seeds["scaling"], rows),
    }
