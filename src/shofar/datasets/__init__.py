"""Seeded two-class datasets."""
