"""Circuits to histograms: executors, their limits and prices, and the archive of counts."""
