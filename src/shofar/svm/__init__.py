"""The training programs and their solvers."""
