"""Derived values as JSON and a list of arrays. Unlike a pickle, this form cannot run code when it is read.

It holds plain values, containers, numeric arrays, sparse matrices, DataFrames, and Castbook's own dataclasses and named
tuples. Every JSON object has one key, which names its type.
"""

import dataclasses
import json
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np

_PLAIN = {str, int, float, bool, type(None)}


def serialise(value: object) -> tuple[bytes, list[np.ndarray]]:
    arrays: list[np.ndarray] = []

    def encode(item: Any) -> Any:
        kind = type(item)
        if kind in _PLAIN or (kind is list and set(map(type, item)) <= _PLAIN):
            return item
        if kind is list:
            return [encode(each) for each in item]
        if isinstance(item, np.generic):
            return item.item()
        if kind is np.ndarray and not item.dtype.hasobject:
            arrays.append(np.ascontiguousarray(item))
            return {"array": len(arrays) - 1}
        name, pieces = _take_apart(item)
        return {name: encode(pieces)}

    return json.dumps(encode(value)).encode(), arrays


def deserialise(text: bytes, arrays: Sequence[np.ndarray]) -> Any:
    def decode(tagged: dict[str, Any]) -> Any:
        ((name, pieces),) = tagged.items()
        return arrays[pieces] if name == "array" else _put_together(name, pieces)

    return json.loads(text, object_hook=decode)


def _take_apart(item: Any) -> tuple[str, list[Any]]:
    match kind := type(item).__name__:
        case "tuple":
            return kind, list(item)
        case "dict":
            return kind, [list(item), list(item.values())]
        case "csr_array":
            return kind, [(item.data, item.indices, item.indptr), item.shape]
        case "DataFrame":
            return kind, [dict(item.items()), item.attrs]
        case "Series" if isinstance(item.dtype, np.dtype) and not item.dtype.hasobject:
            return kind, [item.to_numpy(), None, None]
        case "Series":
            codes, distinct = item.factorize()
            return kind, [distinct.tolist(), codes.astype(np.int32), str(item.dtype)]
    names = getattr(item, "_fields", None) or [field.name for field in dataclasses.fields(item)]
    return f"{type(item).__module__}:{kind}", [{name: getattr(item, name) for name in names}]


def _put_together(name: str, pieces: list[Any]) -> Any:
    match name, pieces:
        case "tuple", _:
            return tuple(pieces)
        case "dict", [keys, values]:
            return dict(zip(keys, values, strict=True))
        case "csr_array", _:
            from scipy.sparse import csr_array

            return csr_array(*pieces)
        case "DataFrame", [columns, attrs]:
            import pandas as pd

            table = pd.DataFrame(columns, copy=False)
            table.attrs = attrs
            return table
        case "Series", [values, codes, dtype]:
            import pandas as pd

            return values if codes is None else pd.Series([*values, None], dtype=dtype).take(codes).array
    kind = pkgutil.resolve_name(name) if name.startswith(("cbr.", "memory.")) else None
    if not isinstance(kind, type) or not (dataclasses.is_dataclass(kind) or issubclass(kind, tuple)):
        raise ValueError(f"{name} is not one of Castbook's data classes")
    return kind(**pieces[0])
