"""Photographs and drawings."""

from api.operations import Operations

routes = Operations("attachments", __doc__)
