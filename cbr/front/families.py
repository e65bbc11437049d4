"""Part families by their measures, and the study that compares algorithms."""

from cbr.front.base import Front


class Families(Front):
    pass
