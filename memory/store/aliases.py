"""The aliases table."""

from memory.store.database import Connection
from memory.vocabulary import Vocabulary


def read_vocabulary(db: Connection) -> Vocabulary:
    aliases: dict[str, dict[str, str]] = {}
    for kind, folded, target in db.execute("SELECT kind, folded, target FROM aliases"):
        aliases.setdefault(kind, {})[folded] = target
    return Vocabulary(aliases)
