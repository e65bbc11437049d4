"""The JSON API and the pages: HTTP translated to and from `Castbook`'s methods."""
