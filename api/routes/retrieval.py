"""Similar parts and the cluster tree."""

from api.operations import Operations

routes = Operations("retrieval", __doc__)
