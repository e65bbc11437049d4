"""A digest of Castbook's own source. Cached code and cached data are used only by the source that made them."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def source_digest() -> str:
    root = Path(__file__).parents[1]
    paths = sorted(path for package in ("cbr", "memory") for path in (root / package).rglob("*.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()[:12]
