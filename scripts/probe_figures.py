"""Draws the probe study's figure."""

from shofar.display.style import draw_beside
from shofar.papers.figures.probes import DRAWINGS
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
draw_beside(snakemake.input.data, DRAWINGS)
