"""The defects to expect, and the cures that worked."""

from cbr.front.base import Front


class Troubleshooting(Front):
    pass
