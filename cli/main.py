"""The entry point."""

import gc
import sys

from cli.commands import castbook


def main() -> None:
    # Redirected output is UTF-8 everywhere; Windows would otherwise fail on a name outside its code page.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Importing numerical libraries makes many objects and no garbage; neither need be swept, now or at exit.
    gc.set_threshold(100_000)
    try:
        castbook()
    finally:
        gc.freeze()
