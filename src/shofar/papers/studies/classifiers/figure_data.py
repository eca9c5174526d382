"""The data of Figures 1, 3, 4, 5, 7 and 8: a row for each panel, series and x, over seeds."""

import pandas as pd

from shofar.papers.studies.summary import over_seeds


def figure_tables(
    curves: pd.DataFrame, margins: pd.DataFrame, device: pd.DataFrame, training: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Each argument holds the figure dataset's seeds."""
    train, test = (curves[curves["points"] == points] for points in ("train", "test"))
    nominal = train[train["program"] == 8]
    device = device[device["classifier"] != "exact nominal"]
    robust = device[device["classifier"].str.endswith("robust")]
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
                _lines(panel, table[table["channel"] == channel], measure, "{classifier}")
                for panels, channel in (("ab", "Eq. 115"), ("cd", "Eq. 116"))
                for panel, table, measure in zip(
                    panels, (device, robust), ("reliability", "relative_accuracy"), strict=True
                )
            )
        ),
        "figure_8": _figure(
            _lines("a", training, "worst_accuracy", "T = {train_shots}"),
            _lines("a", training, "ideal_accuracy", "T = {train_shots}, exact"),
            _lines("b", training, "reliability", "T = {train_shots}"),
        ),
    }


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
