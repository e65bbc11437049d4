"""Answers about users."""

from dataclasses import dataclass, field

from memory.store.users import Access as Access
from memory.store.users import User as User
from memory.store.users import token_hash as token_hash


@dataclass(frozen=True)
class UserList:
    users: tuple[User, ...]


@dataclass(frozen=True)
class NewUser:
    """The token is not stored, and cannot be shown again."""

    name: str
    access: Access
    token: str = field(repr=False)
