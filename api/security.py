"""Who may ask: on loopback, anything but another site's page; with tokens, only those who hold one."""

import hashlib
import hmac
import ipaddress
from dataclasses import dataclass, field
from typing import Any, Literal

from flask import Flask, Response, current_app, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from cbr import InputError

Access = Literal["read", "write"]
SHORTEST_TOKEN = 16
COOKIE = "castbook"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a browser would send our own forms with the origin "null".
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
"""Set on every response that does not have its own."""


@dataclass(frozen=True)
class Tokens:
    write: str | None = field(default=None, repr=False)
    read: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for token in filter(None, (self.write, self.read)):
            if len(token) < SHORTEST_TOKEN or not token.isascii() or not token.isprintable() or " " in token:
                raise InputError(f"a token needs at least {SHORTEST_TOKEN} ASCII characters, and no spaces")
        if self.write and self.write == self.read:
            raise InputError("the read-only token must differ from the read-write token")

    def __bool__(self) -> bool:
        return bool(self.write or self.read)

    def access(self, digest: str) -> Access | None:
        """What the holder of the token with this digest may do."""
        write, read = (
            bool(t) and hmac.compare_digest(_digest(t or "").encode(), digest.encode()) for t in (self.write, self.read)
        )
        return "write" if write else "read" if read else None


def protect(app: Flask, tokens: Tokens) -> None:
    """Check every request before its view runs. `g.may_write` then says whether it could have written."""
    app.extensions["tokens"] = tokens
    app.before_request(_admit)
    app.after_request(_add_headers)


def needs_no_token(view: Any) -> Any:
    """Open a view that shows no records, such as the sign-in page, to those without a token."""
    view.needs_no_token = True
    return view


def sign_in(response: Response, token: str) -> bool:
    """If `token` is one of ours, have `response` set the cookie that stands for it in the browser."""
    digest = _digest(token.strip())
    if not current_app.extensions["tokens"].access(digest):
        return False
    # Behind a TLS proxy only the browser knows the scheme.
    secure = request.is_secure or (request.origin or "").startswith("https:")
    response.set_cookie(COOKIE, digest, httponly=True, samesite="Lax", secure=secure)
    return True


def sign_out(response: Response) -> None:
    response.delete_cookie(COOKIE)


def is_write() -> bool:
    """Whether this request may change records: any but a GET does, unless its view says that it only reads."""
    view = current_app.view_functions.get(request.endpoint or "")
    return bool(view) and request.method not in ("GET", "HEAD", "OPTIONS") and not getattr(view, "only_reads", False)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _digest(token: str) -> str:
    """Of equal length whatever the token, so comparing leaks nothing; and a cookie need not hold the token itself."""
    return hashlib.sha256(b"castbook " + token.encode(errors="replace")).hexdigest()


def _admit() -> None:
    tokens: Tokens = current_app.extensions["tokens"]
    environ = request.environ
    g.may_write = False
    host = environ.get("HTTP_HOST", "localhost")
    # Another site can point its own name at 127.0.0.1. With tokens that gains it nothing, as it has none.
    if not tokens and not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
        raise Forbidden("without a token this server answers only to localhost; set CASTBOOK_TOKEN to use other names")
    if _from_another_site(environ, host):
        raise Forbidden("requests from another site's pages are refused; a proxy must pass the Host header on")

    view = current_app.view_functions.get(request.endpoint or "")
    access = tokens.access(_presented_digest()) if tokens else "write"
    g.may_write = access == "write"
    if g.may_write or getattr(view, "needs_no_token", False) or (request.endpoint or "").endswith("static"):
        return
    if access is None:
        raise Unauthorized(
            "this castbook needs a token: send `Authorization: Bearer …`", www_authenticate=WWWAuthenticate("bearer")
        )
    if is_write():
        raise Forbidden("this token is read-only")


def _from_another_site(environ: dict[str, Any], host: str) -> bool:
    if origin := environ.get("HTTP_ORIGIN"):
        return origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}")
    # Images, scripts and frames carry no Origin. Following a link is the one thing another site may cause.
    followed_link = environ["REQUEST_METHOD"] == "GET" and environ.get("HTTP_SEC_FETCH_DEST") == "document"
    return environ.get("HTTP_SEC_FETCH_SITE", "none") not in ("none", "same-origin") and not followed_link


def _presented_digest() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return _digest(token.strip()) if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")


def _add_headers(response: Response) -> Response:
    own = set(response.headers.keys())
    for name, value in HEADERS.items():
        if name not in own:
            response.headers.add(name, value)
    return response
