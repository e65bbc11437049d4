"""Demand groups and forecasts."""

from api.operations import Operations

routes = Operations("demand", __doc__)
