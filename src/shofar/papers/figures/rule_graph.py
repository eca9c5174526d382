"""The workflow's rules as a staircase, so that each has a row and a downward line of its own."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from shofar.display.style import panels

_LABEL_COLUMNS = 6


def draw_rule_graph(edges: pd.DataFrame) -> Figure:
    """`edges` has a row for each `source` rule whose output a `target` rule reads.

    An edge is left out if a longer path implies it.
    """
    sources = edges.groupby("target")["source"].agg(set).to_dict()
    ancestors: dict[str, set[str]] = {}
    for last in sorted(set(edges["target"]) - set(edges["source"])):
        _visit(last, sources, ancestors)
    place = {rule: index for index, rule in enumerate(ancestors)}
    figure, axes = panels(height=0.17 * len(place))
    for rule, index in place.items():
        axes.plot(index, index, "o", color=f"C{index % 6}", markersize=5)
        axes.text(index + 0.5, index, rule, va="center", size=7)
        own = sources.get(rule, set())
        for source in sorted(own.difference(*(ancestors[other] for other in own))):
            line = FancyArrowPatch(
                (place[source], place[source]),
                (index, index),
                arrowstyle="-|>",
                mutation_scale=7,
                shrinkB=3,
                connectionstyle="angle,angleA=90,angleB=0,rad=6",
                color=f"C{place[source] % 6}",
                linewidth=0.8,
            )
            axes.add_patch(line)
    axes.set(xlim=(-1, len(place) + _LABEL_COLUMNS), ylim=(len(place), -1))
    axes.set_axis_off()
    return figure


def _visit(rule: str, sources: Mapping[str, set[str]], ancestors: dict[str, set[str]]) -> set[str]:
    """Enter the rule's ancestors depth first, which keeps each study's rules together."""
    if rule not in ancestors:
        own = sources.get(rule, set())
        ancestors[rule] = own.union(*(_visit(other, sources, ancestors) for other in sorted(own)))
    return ancestors[rule]
