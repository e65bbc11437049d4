"""The wording that the interfaces share with notes and answers."""

from memory.wording import counted

__all__ = ["counted"]
