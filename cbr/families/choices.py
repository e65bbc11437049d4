"""The choices that a command or a page offers. Importing them loads no numerical library."""

from memory.clustering.names import NAMES, THE_NINE, Distance, Name, Transform

__all__ = ["NAMES", "THE_NINE", "Distance", "Name", "Transform"]
