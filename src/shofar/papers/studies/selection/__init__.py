"""How good the feature selector and its solvers are, and what selection saves in shots."""
