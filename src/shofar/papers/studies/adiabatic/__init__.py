"""The adiabatic paper as printed and as corrected, and how its run time scales."""
