"""Tables in and out."""

from api.operations import Operations

routes = Operations("transfer", __doc__)
