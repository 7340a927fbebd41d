"""Measurements behind docs/figures.md. Run them from the repository root: `python -m benchmarks.speed`."""
