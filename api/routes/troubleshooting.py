"""The defects to expect, and the cures that worked."""

from api.operations import Operations

routes = Operations("troubleshooting", __doc__)
