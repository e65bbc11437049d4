"""Overpriced parts, wrong records and duplicates."""

from cbr.front.base import Front


class Anomalies(Front):
    pass
