"""Pages built from a run's tables and figures."""
