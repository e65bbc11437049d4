"""The limits and choices that the interfaces state or enforce themselves. Importing them loads no numerical library."""

from cbr.families.algorithms.names import NAMES, THE_NINE, Distance, Transform
from memory.limits import ATTACHMENT_BYTES, BATCH, MODEL_BYTES, PAGE_SIZE

__all__ = ["ATTACHMENT_BYTES", "BATCH", "MODEL_BYTES", "NAMES", "PAGE_SIZE", "THE_NINE", "Distance", "Transform"]
