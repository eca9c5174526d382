"""Feature selection: mutual information, its Ising model and the model's solvers."""
