"""Who may ask: on loopback, anything but another site's page; with tokens, only those who hold one."""

import hmac
import ipaddress
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from flask import Flask, Response, current_app, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from api.context import current_book
from api.sessions import Sessions
from cbr import InputError, acting_as
from cbr.users.results import User, token_hash

SHORTEST_TOKEN = 16
_ANYONE = User("anonymous", "write")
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

    def user(self, hashed: str) -> User | None:
        """The history names the holder of one of these after its variable."""
        for token, user in (
            (self.write, User("CASTBOOK_TOKEN", "write")),
            (self.read, User("CASTBOOK_READ_TOKEN", "read")),
        ):
            if token and hmac.compare_digest(token_hash(token), hashed):
                return user
        return None


def protect(app: Flask, tokens: Tokens) -> None:
    """Check every request before its view runs. `g.may_write` then says whether it could have written."""
    app.extensions["tokens"] = tokens
    app.extensions["sessions"] = Sessions()
    app.before_request(_admit)
    app.teardown_request(_leave)
    app.after_request(_add_headers)


def needs_no_token(view: Any) -> Any:
    """Open a view that shows no records, such as the sign-in page, to those without a token."""
    view.needs_no_token = True
    return view


def needs_token() -> bool:
    if "needs_token" not in g:
        g.needs_token = current_app.config["ALWAYS_TOKENS"] or current_book().has_users()
    return g.needs_token


def token_holder(hashed: str | None) -> User | None:
    return (current_app.extensions["tokens"].user(hashed) or current_book().find_user(hashed)) if hashed else None


def is_write() -> bool:
    """Whether this request may change records: any but a GET does, unless its view says that it only reads."""
    view = current_app.view_functions.get(request.endpoint or "")
    return bool(view) and request.method not in ("GET", "HEAD", "OPTIONS") and not getattr(view, "only_reads", False)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def _admit() -> None:
    environ = request.environ
    g.may_write = False
    host = environ.get("HTTP_HOST", "localhost")
    # Another site can point its own name at 127.0.0.1. With tokens that gains it nothing, as it has none.
    if not needs_token() and not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
        raise Forbidden(
            "without a token this server answers only to localhost; add a user or set CASTBOOK_TOKEN to use other names"
        )
    if _from_another_site(environ, host):
        raise Forbidden("requests from another site's pages are refused; a proxy must pass the Host header on")

    view = current_app.view_functions.get(request.endpoint or "")
    g.user = user = token_holder(_presented_hash()) if needs_token() else _ANYONE
    g.may_write = bool(user and user.access == "write")
    if user:
        g.acting = ExitStack()
        g.acting.enter_context(acting_as(user.name, "API" if request.path.startswith("/api/") else "pages"))
    if g.may_write or getattr(view, "needs_no_token", False) or (request.endpoint or "").endswith("static"):
        return
    if user is None:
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


def _leave(_: BaseException | None) -> None:
    if acting := g.pop("acting", None):
        acting.close()


def _presented_hash() -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token_hash(token) if scheme.lower() == "bearer" else current_app.extensions["sessions"].token_hash()


def _add_headers(response: Response) -> Response:
    own = set(response.headers.keys())
    for name, value in HEADERS.items():
        if name not in own:
            response.headers.add(name, value)
    return response
