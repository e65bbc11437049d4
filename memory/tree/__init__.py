"""The casting paper's symbolic memory: a tree of clusters of feature sets, at shrinking radii."""
