"""Part families by their measures, and the study that compares algorithms."""

from api.operations import Operations

routes = Operations("families", __doc__)
