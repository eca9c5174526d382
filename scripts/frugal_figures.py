"""Draws the frugal study's figures."""

from shofar.display.style import draw_beside
from shofar.papers.figures.frugal import DRAWINGS
from shofar.papers.workflow.job import log_to

log_to(snakemake.log[0])
draw_beside(snakemake.input.data, DRAWINGS)
