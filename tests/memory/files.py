"""Changing a castbook behind its back."""

import sqlite3
from contextlib import closing


def tamper(book, sql):
    with closing(sqlite3.connect(book.path)) as db:
        db.executescript(sql)
