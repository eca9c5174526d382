"""The benchmark suite. Start it with benchmarks/run."""
