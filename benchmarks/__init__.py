"""Timings on synthetic data. Run one as `python -m benchmarks.NAME`."""
