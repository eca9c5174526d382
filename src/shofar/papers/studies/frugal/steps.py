"""The settings that the study's runs, tables and figures agree on."""

# Each step of the ablation adds to those before it, so the last is the whole method.
STEPS = ("allocation", "training", "stopping", "variance")
# `max_shots`, as multiples of the baseline.
CAPS = (1, 10, 100)
HEADLINE_CAP = 10
MEAN_ROW = "geometric mean"
