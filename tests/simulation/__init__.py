"""A seeded simulation of the benchmark's intervals and verdicts: `python -m tests.simulation`."""
