"""Draws Figures 1 to 8 of the classifier paper."""

from shofar.display.style import draw_beside
from shofar.papers.figures.circuits import draw_circuits
from shofar.papers.figures.classifiers import DRAWINGS
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
draw_beside(snakemake.input.data, DRAWINGS | {"figure_2": draw_circuits, "figure_6": draw_circuits})
