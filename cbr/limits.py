"""The limits that the interfaces state or enforce themselves."""

from memory.limits import BATCH, MATCHES, PAGE_SIZE

__all__ = ["BATCH", "MATCHES", "PAGE_SIZE"]
