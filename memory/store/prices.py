"""The prices table."""

from collections.abc import Iterable
from itertools import islice

from memory.errors import NotFoundError
from memory.records import Price, Tally
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.parts import CHUNK

_NO_QUANTITY = -1.0
_IDENTITY = "part = ? AND supplier = ? AND date = ? AND quantity = ? AND currency = ?"
_INSERT = "INSERT INTO prices VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (part, supplier, date, quantity, currency)"
_CORRECT = (
    f"{_INSERT} DO UPDATE SET price = excluded.price, per = excluded.per"
    " WHERE price != excluded.price OR per != excluded.per"
)
_SELECT = (
    f"SELECT part, price, nullif(supplier, ''), nullif(date, ''), nullif(quantity, {_NO_QUANTITY}), "
    "nullif(currency, ''), per FROM prices"
)


def read_prices(db: Connection, parts: Iterable[str] | None = None) -> list[tuple]:
    """Rows with the fields of `Price`, in order of part id: all, or those of `parts`."""
    among, parameters = ("", ()) if parts is None else (f"WHERE part IN {AMONG}", (listed(parts),))
    return db.execute(f"{_SELECT} {among} ORDER BY part, supplier, date, quantity, currency", parameters).fetchall()


def import_prices(db: Connection, prices: Iterable[Price]) -> Tally:
    """Add new quotes and correct known ones. They are as `check_price` leaves them, and their parts exist."""
    tally, touched = Tally(), set[str]()
    rows = ((*_key(price), price.price, price.per) for price in prices)
    while chunk := list(islice(rows, CHUNK)):
        added = db.executemany(f"{_INSERT} DO NOTHING", chunk).rowcount
        changed = db.executemany(_CORRECT, chunk).rowcount if added < len(chunk) else 0
        tally = Tally(tally.added + added, tally.changed + changed, tally.unchanged + len(chunk) - added - changed)
        if added or changed:
            touched.update(row[0] for row in chunk)
    note_change(db, "prices", touched)
    return tally


def delete_price(db: Connection, price: Price) -> Price:
    """Delete the quote that has the identity of `price`, and return it."""
    found = db.execute(f"{_SELECT} WHERE {_IDENTITY}", _key(price)).fetchone()
    if not found:
        raise NotFoundError(f"part {price.part!r} has no price with that supplier, date, quantity and currency")
    db.execute(f"DELETE FROM prices WHERE {_IDENTITY}", _key(price))
    note_change(db, "prices", [price.part])
    return Price(*found)


def _key(price: Price) -> tuple[str, str, str, float, str]:
    quantity = _NO_QUANTITY if price.quantity is None else price.quantity
    return price.part, price.supplier or "", price.date or "", quantity, price.currency or ""
