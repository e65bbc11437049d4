"""Clustering parts by their measures: preparation, a file for each algorithm, and the indices that judge them.

Constants that name no source were set by trial, with the clustering sets of docs/benchmarks.md in view.
"""
