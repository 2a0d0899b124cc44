"""fastsum's algorithms in plain Python, for tests and for other people's benchmarks."""
