"""Draws the selection study's figures."""

from shofar.figures.selection import DRAWINGS
from shofar.figures.style import draw_beside
from shofar.workflow.job import log_to

log_to(snakemake.log[0])
draw_beside(snakemake.input.data, DRAWINGS)
