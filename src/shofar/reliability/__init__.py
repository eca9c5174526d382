"""How often shot noise changes a label: bounds, simulation and approximation."""
