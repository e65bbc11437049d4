"""Overpriced parts, wrong records and duplicates."""

from api.operations import Operations

routes = Operations("anomalies", __doc__)
