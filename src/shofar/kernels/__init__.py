"""Fidelity kernels: exact, simulated with shots, or measured on a device."""
