"""The prices table."""

from collections.abc import Iterable, Sequence
from itertools import islice

from memory.errors import ConflictError, NotFoundError
from memory.records import Price, Tally
from memory.store.changes import note_change
from memory.store.database import AMONG, Connection, listed
from memory.store.fields import NO_QUANTITY, fields_of
from memory.store.merge import Conflict, Merge, edited
from memory.store.parts import CHUNK
from memory.store.tables import PRICES, PriceRow
from memory.store.versions import add_rows, delete_rows, deleted_rows, put_rows, read_rows

_DIFFERENT = f"{PRICES.by_key} AND (price != ? OR per != ? OR overrides IS NOT NULL)"
_SELECT = (
    f"SELECT part, price, nullif(supplier, ''), nullif(date, ''), nullif(quantity, {NO_QUANTITY}), "
    "nullif(currency, ''), per FROM prices"
)


def read_prices(db: Connection, parts: Iterable[str] | None = None) -> list[tuple]:
    """Rows with the fields of `Price`, in order of part id: all, or those of `parts`."""
    among, parameters = ("", ()) if parts is None else (f"WHERE part IN {AMONG}", (listed(parts),))
    return db.execute(f"{_SELECT} {among} ORDER BY part, supplier, date, quantity, currency", parameters).fetchall()


def import_prices(merge: Merge, prices: Iterable[Price]) -> Tally:
    """Add new quotes and correct known ones. They are as `check_price` leaves them, and their parts exist."""
    db, tally, touched = merge.db, Tally(), set[str]()
    fields, doubtful = fields_of(db, PRICES), []
    deleted = {row[:5]: row for row in deleted_rows(db, PRICES, "delete price")}
    rows = ((*_key(price), price.price, price.per, None) for price in prices)
    while chunk := list(islice(rows, CHUNK)):
        tally.unchanged += len(chunk)
        if deleted:
            gone = [row for row in chunk if row[:5] in deleted]
            gone = [row for row in gone if merge.stays_deleted(fields, deleted[row[:5]], {"price": row[5:7]})]
            chunk = [row for row in chunk if row not in gone]
        added, changed = add_rows(db, PRICES, chunk, unless_there=True), {}
        for row in chunk if added < len(chunk) else ():
            for old in read_rows(db, PRICES, _DIFFERENT, row[:7]):
                if (new := merge.row(fields, old, {"price": row[5:7]})) != old:
                    changed[old[:5]] = new
                    tally.changed += new[:7] != old[:7]
                    if new[:7] != old[:7] and _may_be_another(old) and not merge.prefer:
                        texts = fields.text(old[5:7]), fields.text(new[5:7])
                        doubtful.append(Conflict(fields.name(old), "price", *texts, "repeats"))
        put_rows(db, PRICES, list(changed.values()))
        tally.added += added
        if added or changed:
            touched.update(row[0] for row in chunk)
    tally.unchanged -= tally.added + tally.changed
    # A list that mostly repeats what is stored is a newer copy, and its other prices are corrections.
    if len(doubtful) > tally.unchanged and merge.repeats != "replace" and not merge.overwrite:
        merge.conflicts += doubtful
    note_change(db, "prices", touched)
    return tally


def put_price(db: Connection, price: Price, *, replace: bool = False) -> None:
    new, fields = PriceRow(*_key(price), price.price, price.per), fields_of(db, PRICES)
    old = next(iter(read_rows(db, PRICES, PRICES.by_key, new[:5])), None)
    if old and old[5:7] == new[5:7]:
        return
    if old and _may_be_another(old) and not replace:
        raise ConflictError(
            f"{old.supplier} has quoted {fields.text(old[5:7])} already, with no date; give a `date` to keep both "
            "quotes, or use `replace` to correct that one",
            {"date": ["is needed to keep both"]},
        )
    put_rows(db, PRICES, [edited(fields, old, new._replace(overrides=old and old.overrides))])
    note_change(db, "prices", [price.part])


def delete_plain_prices(db: Connection, parts: Sequence[str]) -> None:
    """Those that a parts table gave, unless a person has changed them."""
    plain = f"part IN {AMONG} AND supplier = '' AND date = '' AND quantity = {NO_QUANTITY} AND overrides IS NULL"
    if delete_rows(db, PRICES, plain, (listed(parts),)):
        note_change(db, "prices", parts)


def _may_be_another(quote: PriceRow) -> bool:
    """Without a date, a supplier's new price may be a correction or a second quote."""
    return bool(quote.supplier and not quote.date)


def delete_price(db: Connection, price: Price) -> Price:
    """Delete the quote that has the identity of `price`, and return it."""
    found = db.execute(f"{_SELECT} WHERE {PRICES.by_key}", _key(price)).fetchone()
    if not found:
        raise NotFoundError(f"part {price.part!r} has no price with that supplier, date, quantity and currency")
    delete_rows(db, PRICES, PRICES.by_key, _key(price))
    note_change(db, "prices", [price.part])
    return Price(*found)


def _key(price: Price) -> tuple[str, str, str, float, str]:
    quantity = NO_QUANTITY if price.quantity is None else price.quantity
    return price.part, price.supplier or "", price.date or "", quantity, price.currency or ""
