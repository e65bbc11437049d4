"""Records that look wrong.

Constants that name no source were set by trial, with the anomaly sets of docs/benchmarks.md in view.
"""
