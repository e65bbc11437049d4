"""Named users. They are managed by whoever can write the file, and never over HTTP."""

from typing import get_args

from cbr.base import Operations
from cbr.users.results import NewUser, UserList
from memory import limits
from memory.store import users
from memory.store.users import Access, User


class UserOperations(Operations):
    def users(self) -> UserList:
        """All users, with those who were revoked."""
        with self._store.reading() as db:
            return UserList(tuple(users.read_users(db)))

    def add_user(self, name: str, access: Access = "read") -> NewUser:
        """Add a user who may `read`, or also `write`. From then on the server needs a token."""
        name = limits.check_name("name", name)
        limits.check_choice("access", access, get_args(Access))
        with self._store.writing(create=True) as db:
            return NewUser(name, access, users.add_user(db, name, access))

    def revoke_user(self, name: str) -> User:
        """End a user's token and sessions at once. The history keeps the name."""
        with self._store.writing() as db:
            return users.revoke_user(db, limits.check_name("name", name))

    def has_users(self) -> bool:
        """Whether a user was ever added."""
        return self._store.read_or(False, users.has_users)

    def find_user(self, hashed: str) -> User | None:
        """The user whose token has this `token_hash`."""
        return self._store.read_or(None, lambda db: users.find_user(db, hashed))
