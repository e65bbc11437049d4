"""Serving the application with waitress."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import waitress

from api.app import create_app
from api.parsing import UPLOAD_BYTES
from api.security import Tokens, is_loopback
from api.writers import THREADS
from cbr import Castbook, CastbookError, InputError

log = logging.getLogger("castbook")


def serve(book: Castbook, host: str, port: int, tokens: Tokens, announce: Callable[[str], None]) -> None:
    """Answer until SIGTERM or Ctrl-C, then let the requests under way finish. `announce` gets the address."""
    if not tokens and not book.has_users() and not is_loopback(host):
        raise InputError(f"listening on {host} needs a token: add a user, or set CASTBOOK_TOKEN or CASTBOOK_READ_TOKEN")
    address = "127.0.0.1" if host.lower() == "localhost" else host
    try:
        # Waitress would otherwise take bodies of 1 GiB; and select() fails past 1,024 descriptors.
        server = waitress.create_server(
            _logged(create_app(book, tokens, always_tokens=not is_loopback(host))),
            host=address,
            port=port,
            threads=THREADS,
            max_request_body_size=2 * UPLOAD_BYTES,
            asyncore_use_poll=True,
            ident="castbook",
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}") from error
    book.create()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is normal, not worth a line each
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_warm_up, args=(book,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        announce(f"http://{f'[{address}]' if ':' in address else address}:{getattr(server, 'effective_port', port)}")
        server.run()
    log.info("stopped")


def _warm_up(book: Castbook) -> None:
    """Load the index and its compiled search before the first user needs them."""
    with suppress(CastbookError):
        book.similar([each.feature for each in book.features(limit=1).features])


def _logged(app: Any) -> Callable[..., Iterable[bytes]]:
    """Log each request. Queries, headers and bodies are left out, so no token can reach the log."""

    def logged(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        began = time.perf_counter()

        def start(status: str, *rest: Any) -> Any:
            path = quote(environ["PATH_INFO"], encoding="latin-1")
            milliseconds = (time.perf_counter() - began) * 1000
            log.info(
                "%s %s %s %s %.1f ms", environ["REMOTE_ADDR"], environ["REQUEST_METHOD"], path, status[:3], milliseconds
            )
            return start_response(status, *rest)

        return app(environ, start)

    return logged
