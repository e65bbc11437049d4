"""Parts and questions from CAD files."""

from api.operations import Operations

routes = Operations("cad", __doc__)
