"""The defects to expect of a design.

Constants that name no source were set by trial, with the risk sets of docs/benchmarks.md in view.
"""
