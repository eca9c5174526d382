"""The classifier paper's table cells, and what its text says about them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shofar.papers.ledger.rules import Claim, count, finding, judge_count, judge_value, number

CELLS = "seeds/cells.csv"


def claims(outputs: Path, published: dict[str, Any]) -> list[Claim]:
    """Only the rows that the paper has are judged. Variants and users' datasets are not."""
    cells = pd.read_csv(outputs / CELLS)
    # For each table, a row for each (dataset, seed) and a column for each quantity.
    tables = {
        name: cells[(cells["table"] == name) & cells["row"].isin(entry["rows"])].pivot(
            index=["row", "seed"], columns="quantity", values="value"
        )
        for name, entry in published["tables"].items()
    }
    found = [claim for name in tables for claim in _cells(name, tables[name], published)]
    return found if tables["table_1"].empty else [*found, *_bounds(tables), *_savings(tables)]


def _cells(name: str, table: pd.DataFrame, published: dict[str, Any]) -> Iterator[Claim]:
    entry = published["tables"][name]
    for row, values in entry["rows"].items():
        rests_on = [key for key in (row, *entry["assumptions"]) if key in published["assumptions"]]
        for quantity, value in zip(entry["quantities"], values, strict=True):
            if row in table.index and quantity not in entry.get("settings", ()):
                judge = judge_count if isinstance(value, int) else judge_value
                yield Claim(
                    name.replace("table_", "Table "),
                    f"{row}: {quantity}",
                    number(value),
                    judge(value, table.loc[row, quantity]),
                    f"tables/{name}.csv",
                    tuple(rests_on),
                )


def _bounds(tables: dict[str, pd.DataFrame]) -> Iterator[Claim]:
    table, evidence = tables["table_1"], ("tables/table_1.csv", "hard_margin", "dual_solution")
    for circuit in ("GATES", "SWAP"):
        looseness = table[f"N_sg, {circuit}"] / table[f"N_practical, {circuit}"]
        statement = f"The practical bound lies below N_sg, {circuit}"
        yield finding("Appendix A", statement, looseness > 1, *evidence)
        statement = f"The practical bound is 3 to 5 times smaller than N_sg, {circuit}"
        yield count("Section IV", statement, 4, looseness, *evidence)
    for bound in ("N_sg", "N_practical"):
        ratio = table[f"{bound}, SWAP"] / table[f"{bound}, GATES"]
        yield count("Section IV", f"SWAP needs 4 times GATES's {bound}", 4, ratio, *evidence)
    statement = "The exact classifier makes no error on its training set"
    yield finding("Section IV", statement, table["training error"] == 0, *evidence)
    if "circles" in table.index:
        holds = table.loc["circles", "γ*"].round(5).between(0.9, 1)
        yield finding("Figure 3", "γ* lies between 0.9 and 1", holds, *evidence, "circles")


def _savings(tables: dict[str, pd.DataFrame]) -> Iterator[Claim]:
    reading = ("hard_margin", "first_success")
    for name, least in (("table_2", 4), ("table_5", 8)):
        table, source = tables[name], name.replace("table_", "Table ") + "'s caption"
        saving = pd.concat(
            table[f"N, program 8, {circuit}"] / table[f"N, program 47, {circuit}"]
            for circuit in ("GATES", "SWAP")
        )
        statement = f"Program 47 divides N by at least {least}"
        yield finding(source, statement, saving >= least, f"tables/{name}.csv", *reading)

    table, evidence = tables["table_3"], ("tables/table_3.csv", *reading, "estimates", "pruning")
    shots, support, total = (
        {program: table[f"{quantity}, program {program}"] for program in (8, 47, 57, 62, 68)}
        for quantity in ("N", "support vectors", "total shots")
    )
    marginal = np.isfinite(shots[57]) & (shots[57] <= 4 * shots[47])
    statement = "Program 57 needs only marginally more N than 47 (read as at most 4 times)"
    yield finding("Section V.2", statement, marginal, *evidence)
    statement = "Program 57 needs far less N than the nominal SVM (read as at most a quarter)"
    yield finding("Section V.2", statement, shots[8] / shots[57] >= 4, *evidence)
    rows = tables["table_4"]["training rows"]
    for program in (47, 57, 62, 68):
        statement = f"Program {program} saves at least 25% of the nominal SVM's total shots"
        yield finding("Section V.3", statement, total[program] / total[8] <= 0.75, *evidence)
        dense = support[program] > rows / 2
        holds, share = (dense, "over") if program in (47, 57) else (~dense, "at most")
        statement = f"Program {program} makes {share} half of the training rows support vectors"
        yield finding("Section V.3", statement, holds, *evidence)
