"""Circuits at many points, to states and outcome distributions. Not public."""
