"""Similar parts and the cluster tree."""

from cbr.front.base import Front


class Retrieval(Front):
    pass
