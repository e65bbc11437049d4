"""Photographs and drawings."""

from cbr.front.base import Front


class Attachments(Front):
    pass
