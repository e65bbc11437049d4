"""Analyses that are worked out once, kept in the file and in memory, and redone when their records change."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from memory.errors import StoreError
from memory.store.changes import RECORD_TOPICS
from memory.store.database import Connection, Store, latest_change
from memory.store.derived import Bundle, derived_versions, load_derived, save_derived

if TYPE_CHECKING:
    import pandas as pd


class Shelf:
    """Holds the newest result under each name. Callers share what they get, and must not change it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: dict[str, tuple[int, str, Any]] = {}
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def bundle(
        self, name: str, topics: Sequence[str], options: object, build: Callable[[Connection], Bundle]
    ) -> Bundle:
        """The result of `build` for the present records of `topics` and these (JSON) options."""
        return self._keep(name, topics, options, build, dict, dict)

    def table(
        self, name: str, topics: Sequence[str], options: object, build: Callable[[Connection], "pd.DataFrame"]
    ) -> "pd.DataFrame":
        """As `bundle`, for a table of numbers, booleans, dates and text. Its `attrs` are kept and its index is not."""
        table = self._keep(name, topics, options, lambda db: build(db).reset_index(drop=True), pack_table, unpack_table)
        return table.copy(deep=False)

    def has(self, name: str, topics: Sequence[str]) -> bool:
        """Whether `name` has been worked out, with any options, since its records last changed."""
        version = self._store.version(*topics)
        if name in self._held and self._held[name][0] == version:
            return True
        with self._store.reading() as db:
            return derived_versions(db).get(name) == version

    def offer(
        self,
        name: str,
        version: int,
        bundle: Mapping[str, Any],
        options: object = None,
        topics: Sequence[str] = RECORD_TOPICS,
    ) -> None:
        """Save a bundle if the file can be written just now: a question must neither wait nor fail for that."""
        with suppress(StoreError), self._store.writing(patience=0.25) as db:
            save_derived(db, name, version, bundle, options, topics)

    def forget(self) -> None:
        self._held.clear()

    def _keep(
        self,
        name: str,
        topics: Sequence[str],
        options: object,
        build: Callable[[Connection], Any],
        pack: Callable[[Any], Bundle],
        unpack: Callable[[Bundle], Any],
    ) -> Any:
        recipe = json.dumps(options, sort_keys=True)
        if (held := self._held.get(name)) and held[:2] == (self._store.version(*topics), recipe):
            return held[2]
        with self._turns[name]:
            with self._store.reading() as db:
                version = latest_change(db, *topics)
                if (held := self._held.get(name)) and held[:2] == (version, recipe):
                    return held[2]
                stored = load_derived(db, name, options) if derived_versions(db).get(name) == version else None
                result = unpack(stored.bundle) if stored else build(db)
            if not stored:
                self.offer(name, version, pack(result), options, topics)
            self._held[name] = version, recipe, result
            return result


def pack_table(table: "pd.DataFrame") -> Bundle:
    import pandas as pd

    bundle: Bundle = {"columns": [[name, str(dtype)] for name, dtype in table.dtypes.items()], "attrs": table.attrs}
    for name, column in table.items():
        if isinstance(column.dtype, np.dtype) and column.dtype != object:
            bundle[f"values {name}"] = column.to_numpy()
        else:
            codes, distinct = pd.factorize(column)
            bundle[f"codes {name}"], bundle[f"values {name}"] = codes.astype(np.int32), distinct.tolist()
    return bundle


def unpack_table(bundle: Bundle) -> "pd.DataFrame":
    import pandas as pd

    def column(name: str, dtype: str) -> object:
        values = bundle[f"values {name}"]
        if isinstance(values, np.ndarray):
            return values
        return pd.Series([*values, None], dtype=dtype).take(bundle[f"codes {name}"]).reset_index(drop=True)

    table = pd.DataFrame({name: column(name, dtype) for name, dtype in bundle["columns"]}, copy=False)
    table.attrs = bundle["attrs"]
    return table
