"""Demand groups and forecasts."""

from cbr.front.base import Front


class Demand(Front):
    pass
