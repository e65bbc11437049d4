"""Clustering parts by their measures: preparation, a file for each algorithm, and the indices that judge them."""
