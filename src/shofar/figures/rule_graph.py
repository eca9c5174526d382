"""The workflow's rules, in columns by depth."""

from graphlib import TopologicalSorter

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from shofar.figures.style import panels


def draw_rule_graph(edges: pd.DataFrame) -> Figure:
    """`edges` has a row for each `source` rule whose output a `target` rule reads."""
    sources = edges.groupby("target")["source"].agg(set).to_dict()
    depth: dict[str, int] = {}
    ancestors: dict[str, set[str]] = {}
    for rule in TopologicalSorter(sources).static_order():
        own = sources.get(rule, set())
        depth[rule] = max((depth[source] + 1 for source in own), default=0)
        ancestors[rule] = own.union(*(ancestors[source] for source in own))
    # One row for each rule keeps long names apart, whatever the graph.
    rules = sorted(depth, key=lambda rule: (depth[rule], rule))
    figure, axes = panels(height=0.2 * len(rules))
    box = {
        "boxstyle": "round,pad=0.25",
        "facecolor": "#DCEEF8",
        "edgecolor": "C0",
        "linewidth": 0.5,
    }
    labels = {
        rule: axes.text(depth[rule], row, rule, ha="center", va="center", size=6.5, bbox=box)
        for row, rule in enumerate(rules)
    }
    for target, own in sorted(sources.items()):
        implied = set().union(*(ancestors[source] for source in own))
        for source in sorted(own - implied):
            arrow = FancyArrowPatch(
                labels[source].get_position(),
                labels[target].get_position(),
                patchB=labels[target].get_bbox_patch(),
                arrowstyle="-|>",
                connectionstyle="angle,angleA=90,angleB=0,rad=4",
                mutation_scale=6,
                color="0.5",
                linewidth=0.6,
            )
            axes.add_patch(arrow)
    axes.set(xlim=(-0.7, max(depth.values()) + 0.6), ylim=(len(rules), -1))
    axes.set_axis_off()
    return figure
