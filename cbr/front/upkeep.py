"""Looking after the file."""

from cbr.front.base import Front


class Upkeep(Front):
    pass
