"""Prices that are too high, and parts that another could replace.

Constants that name no source were set by trial, with the anomaly sets of docs/benchmarks.md in view.
"""
