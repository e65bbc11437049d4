"""Where pages are. Ids travel in the query, because a browser rewrites a path that holds `..` or `\\`."""

import re
from typing import Any
from urllib.parse import urlencode

from flask import Response, request, url_for

NAVIGATION = {
    "Troubleshoot": {"review.design": "Design review", "postmortem.diagnose": "Postmortem"},
    "Browse": {"clusters.browse": "Clusters", "parts.search": "Parts", "episodes.search": "Episodes"},
    "Analyse": {"families.overview": "Families", "anomalies.prices": "Anomalies", "demand.groups": "Demand"},
    "Connect": {"imports.start": "Import", "history.browse": "History", "reference.api": "API"},
}


def page(view: str, /, **arguments: Any) -> str:
    return url_for(f"pages.{view}", **arguments)


def static(filename: str) -> str:
    return page("static", filename=filename)


def here(**changes: Any) -> str:
    """This page's address with some arguments changed, or dropped where they are None."""
    arguments = request.args.to_dict(flat=False) | {"done": None} | changes
    query = urlencode({name: value for name, value in arguments.items() if value is not None}, doseq=True)
    return f"{request.script_root}{request.path}{'?' if query else ''}{query}"


def go_to(view: str, /, **arguments: Any) -> Response:
    return _see_other(page(view, **arguments))


def go_back(done: str | None = None) -> Response:
    """Return to the page that the `back` argument names, if it is one of ours."""
    back = request.args.get("back", "")
    if not re.fullmatch(r"/(?!/)[\w/?&=%+.~*:@,!$'();-]*", back, re.ASCII):
        back = page("review.design")
    return _see_other(f"{back}{'&' if '?' in back else '?'}done={done}" if done else back)


def _see_other(address: str) -> Response:
    return Response(status=303, headers={"Location": address})


GLOBALS = {"page": page, "static": static, "here": here, "NAVIGATION": NAVIGATION}
