"""The experiments, as functions from settings and arrays to tables."""
