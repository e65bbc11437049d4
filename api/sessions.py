"""Who is signed in. The cookie is a random number that means something only while the server remembers it."""

import secrets
import threading

from flask import Response, request

COOKIE = "castbook"
MAX_SESSIONS = 100
"""Of one token. A further sign-in ends its oldest session, and never somebody else's."""


class Sessions:
    def __init__(self) -> None:
        self._hashes: dict[str, str] = {}
        self._lock = threading.Lock()

    def token_hash(self) -> str | None:
        """Of the token that this browser signed in with. It is checked on every request, so revoking works at once."""
        return self._hashes.get(request.cookies.get(COOKIE, ""))

    def begin(self, response: Response, hashed: str) -> None:
        session = secrets.token_urlsafe()
        with self._lock:
            self._hashes.pop(request.cookies.get(COOKIE, ""), None)
            self._hashes[session] = hashed
            for old in [each for each, own in self._hashes.items() if own == hashed][:-MAX_SESSIONS]:
                del self._hashes[old]
        # Behind a TLS proxy only the browser knows the scheme.
        secure = request.is_secure or (request.origin or "").startswith("https:")
        response.set_cookie(COOKIE, session, httponly=True, samesite="Lax", secure=secure)

    def end(self, response: Response) -> None:
        with self._lock:
            self._hashes.pop(request.cookies.get(COOKIE, ""), None)
        response.delete_cookie(COOKIE)
