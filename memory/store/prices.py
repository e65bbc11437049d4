"""The prices table."""

from collections.abc import Iterable

from memory.errors import NotFoundError
from memory.records import Price, Tally
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed

_NO_QUANTITY = -1.0
_UPSERT = (
    "INSERT INTO prices VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (part, supplier, date, quantity, currency) "
    "DO UPDATE SET price = excluded.price, per = excluded.per WHERE price != excluded.price OR per != excluded.per"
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
    rows = [(*_key(price), price.price, price.per) for price in prices]
    parts = {row[0] for row in rows}
    count = f"SELECT count(*) FROM prices WHERE part IN {AMONG}", (listed(parts),)
    before = db.execute(*count).fetchone()[0]
    written = db.executemany(_UPSERT, rows).rowcount if rows else 0
    added = db.execute(*count).fetchone()[0] - before
    if written:
        note_change(db, "prices", parts)
    return Tally(added, written - added, len(rows) - written)


def delete_price(db: Connection, price: Price) -> Price:
    """Delete the quote that has the identity of `price`, and return it."""
    where = "WHERE part = ? AND supplier = ? AND date = ? AND quantity = ? AND currency = ?"
    found = db.execute(f"{_SELECT} {where}", _key(price)).fetchone()
    if not found:
        raise NotFoundError(f"part {price.part!r} has no price with that supplier, date, quantity and currency")
    db.execute(f"DELETE FROM prices {where}", _key(price))
    note_change(db, "prices", [price.part])
    return Price(*found)


def _key(price: Price) -> tuple[str, str, str, float, str]:
    quantity = _NO_QUANTITY if price.quantity is None else price.quantity
    return price.part, price.supplier or "", price.date or "", quantity, price.currency or ""
