"""Named users. Only a hash of each token is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Literal

from memory.errors import ConflictError, NotFoundError
from memory.store.database import Connection
from memory.store.history import now

Access = Literal["read", "write"]
_SELECT = "SELECT name, access, added, revoked FROM users"


@dataclass(frozen=True)
class User:
    """The times are in UTC."""

    name: str
    access: Access
    added: str | None = None
    revoked: str | None = None


def token_hash(token: str) -> str:
    """A fast hash is enough, because a token is random and too long to guess."""
    return hashlib.sha256(b"castbook " + token.strip().encode(errors="replace")).hexdigest()


def read_users(db: Connection) -> list[User]:
    return [User(*row) for row in db.execute(f"{_SELECT} ORDER BY name")]


def has_users(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM users LIMIT 1").fetchone())


def find_user(db: Connection, hashed: str) -> User | None:
    row = db.execute(f"{_SELECT} WHERE token = ?", (hashed,)).fetchone()
    return User(*row) if row else None


def add_user(db: Connection, name: str, access: Access) -> str:
    """Returns the new token. A revoked user may be added again."""
    if (user := _named(db, name)) and not user.revoked:
        raise ConflictError(f"there is a user {user.name!r} already; for a new token, revoke the old one first")
    token = secrets.token_hex(24)
    row = user.name if user else name, access, token_hash(token), now()
    db.execute("INSERT OR REPLACE INTO users VALUES (?, ?, ?, ?, NULL)", row)
    return token


def revoke_user(db: Connection, name: str) -> User:
    """The row stays, so that revoking the last user does not open the castbook to everyone."""
    if not (user := _named(db, name)):
        raise NotFoundError(f"there is no user {name!r}", {"name": ["not on record"]})
    revoked = user.revoked or now()
    db.execute("UPDATE users SET token = NULL, revoked = ? WHERE name = ?", (revoked, user.name))
    return User(user.name, user.access, user.added, revoked)


def _named(db: Connection, name: str) -> User | None:
    return next((user for user in read_users(db) if user.name.casefold() == name.casefold()), None)
