"""Parts and questions from CAD files."""

from cbr.front.base import Front


class Cad(Front):
    pass
