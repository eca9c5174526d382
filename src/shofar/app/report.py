"""The report of an analysis: one HTML file that works offline."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from scipy.stats import binomtest

from shofar.app.analysis import summary
from shofar.app.figures import draw_features, draw_scores, draw_search
from shofar.display.page import render
from shofar.display.style import save_figure

_TEMPLATES = Path(__file__).with_name("templates")


def analysis_page(
    context: dict[str, Any], tuning: dict[str, Any], results: dict[str, Any], folder: Path
) -> str:
    """The page. Its plots are also left in `folder`."""
    scores = summary.held_out_scores(tuning, results)
    grid = pd.DataFrame(tuning["grid"]).rename(columns={tuning["criterion"]: "score"})
    grid["chosen"] = (grid["scale"] == tuning["scale"]) & (grid["C"] == tuning["C"])
    plots = {"scores": (draw_scores, scores), "search": (draw_search, grid)}
    if results["features"]:
        plots["features"] = draw_features, pd.DataFrame({"relevance": results["features"]})
    # As text, column names reach the browser, which has fonts for every script.
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        for name, (draw, data) in plots.items():
            save_figure(draw, data, folder / f"{name}.svg")
    tested = results["rows"]["test"]
    right = round(tested * results["scores"][tuning["recommended"]]["accuracy"])
    return render(
        _TEMPLATES / "analysis.html",
        **context,
        tuning=tuning,
        results=results,
        recommendation=summary.recommendation(tuning),
        costs=summary.cost_lines(context, tuning, results),
        test_scores=summary.readable(scores),
        validation_scores=summary.readable(summary.score_table(tuning["scores"])),
        interval=binomtest(right, tested).proportion_ci(),
        plots={name: folder / f"{name}.svg" for name in plots},
        version=version("shofar"),
    )
