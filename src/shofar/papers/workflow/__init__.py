"""Starts the Snakemake workflow. Imports no numerical library."""
