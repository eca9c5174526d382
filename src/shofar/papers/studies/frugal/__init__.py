"""The study of `FrugalSVC` and the planner against the paper's classifiers."""
