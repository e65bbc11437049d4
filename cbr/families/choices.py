"""The choices that a command or a page offers. Importing them loads no numerical library."""

from memory.clustering.names import NAMES, Distance, Name, Transform

__all__ = ["NAMES", "Distance", "Name", "Transform"]
