"""Opening whatever the user brings as a `Table`."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from cbr.importing import limits
from cbr.importing.delimited import read_delimited
from cbr.importing.layout import tidy
from cbr.importing.results import FileSource, FileSources, ImportOptions, TableName, Upload
from cbr.importing.table import Column, Table, as_text, column_of_cells, objects
from memory.errors import InputError, MissingExtraError, NotFoundError
from memory.limits import check_count

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FOREIGN = re.compile(r"[^\x00-\x7f\xa0]{4}")
"""No western word has four accented letters in a row, but other scripts do when they are read as Windows-1252."""
_JSON = re.compile(rb'\s*(\[\s*[{\]]|\{\s*["}])')


def open_tables(sources: FileSources, table: TableName, options: ImportOptions) -> list[Table]:
    several = isinstance(sources, list | tuple) and not isinstance(sources, Upload)
    listed: Any = sources if several else [sources]
    if not listed:
        raise InputError.at("source", "name at least one file")
    check_count("files", listed, limits.FILES)
    return [_open(source, table, options) for source in listed]


def table_of_frame(frame: pd.DataFrame) -> Table:
    limits.check_shape(*frame.shape)
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_column_of_series(cells) for _, cells in frame.items()]
    for column, label in zip(columns, frame.columns, strict=True):
        *groups, column.header = [text for part in _levels(label) if (text := as_text(part).strip())] or [""]
        column.group = " ".join(groups)
    return Table(columns, np.arange(len(frame)) + 1, typed=True)


def _open(source: FileSource, table: TableName, options: ImportOptions) -> Table:
    name, source = source if isinstance(source, Upload) else (options.filename or _name_of(source), source)
    try:
        if isinstance(source, pd.DataFrame):
            found = table_of_frame(source)
        else:
            found = _read(_content(source), Path(name).suffix.lower(), table, options)
        tidy(found, table, saved=not found.typed)
    except InputError as error:
        raise type(error)(f"{name} {error.message}", {"file": [error.message]}) from None
    found.file = name
    return found


def _name_of(source: FileSource) -> str:
    if isinstance(source, pd.DataFrame):
        return "the DataFrame"
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(name).name if isinstance(name, str | os.PathLike) else "the file"


def _content(source: str | os.PathLike[str] | bytes | IO[bytes]) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            limits.check_size("bytes", Path(source).stat().st_size, limits.FILE_BYTES)
            with Path(source).open("rb") as stream:
                return _content(stream)
        except FileNotFoundError:
            raise NotFoundError(f"there is no file {os.fspath(source)}") from None
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None
    content = source.read(limits.FILE_BYTES + 1) if hasattr(source, "read") else source
    if not isinstance(content, bytes):
        raise InputError(f"must be a path, a DataFrame, bytes or a binary stream, not {type(source).__name__}")
    limits.check_size("bytes", len(content), limits.FILE_BYTES)
    return content


def _read(content: bytes, suffix: str, table: TableName, options: ImportOptions) -> Table:
    """The content decides the format, since programs name a text file .xls without a thought."""
    if content.startswith(_WORKBOOKS):
        from cbr.importing.workbooks import read_workbook

        return read_workbook(content, table, options.sheet)
    if options.sheet:
        raise InputError("is not a workbook, so it has no sheets")
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        return table_of_frame(_read_parquet(content))
    text = _as_utf8(content, options.encoding).removeprefix(codecs.BOM_UTF8)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text):
        return _read_json(text.decode())
    if re.match(rb"\s*<(\?xml|!doctype|html|table)", text, re.I):
        raise InputError("is HTML or XML; open it in a spreadsheet and save it as .xlsx or CSV")
    return read_delimited(text.replace(b"\0", b""), table)


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            return content.decode(encoding).encode()
        except (LookupError, ValueError) as error:
            raise InputError(f"cannot be decoded with `encoding` {encoding!r}: {error}") from None
    if content.isascii():
        return content
    from charset_normalizer import from_bytes

    # Tables are full of punctuation, which looks like noise to the library: any strict decoding in this order will do.
    fits = from_bytes(content, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False)
    for name in _ENCODINGS:
        for fit in fits:
            if name in fit.could_be_from_charset and (name != "cp1252" or not _FOREIGN.search(str(fit))):
                return content if name == "utf_8" else str(fit).encode()
    raise InputError("is not text in UTF-8, UTF-16 or Windows-1252; name its encoding with `encoding`, such as cp1251")


def _read_parquet(content: bytes) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise MissingExtraError("reading Parquet needs pyarrow: pip install pyarrow") from None
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        limits.check_size("bytes when unpacked", unpacked, limits.UNPACKED_BYTES)
        return file.read().to_pandas(integer_object_nulls=True)
    except (ArrowException, OSError) as error:
        raise InputError(f"cannot be read as Parquet: {error}") from None


def _read_json(text: str) -> Table:
    """An array of objects, one object on each line, or an object that holds such an array, as the API's lists do."""
    try:
        values = list(_json_values(text))
        if re.search(r"(?i)\\ud", text):
            json.dumps(values, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError("holds an escape that is only half of a character") from None
    except json.JSONDecodeError as error:
        raise InputError(f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError("is JSON that is nested too deeply or holds too long a number") from None
    if not values:
        raise InputError("is empty")
    if len(values) == 1:
        held = values[0].values() if isinstance(values[0], dict) else []
        arrays = [value for value in held if isinstance(value, list) and value and isinstance(value[0], dict)]
        values = values[0] if isinstance(values[0], list) else arrays[0] if len(arrays) == 1 else values
    records = [_flattened(record, row) for row, record in enumerate(values, 1)]
    headers = dict.fromkeys(name for record in records for name in record)
    limits.check_shape(len(records), len(headers))
    columns = [column_of_cells(name.strip(), [record.get(name) for record in records]) for name in headers]
    return Table(columns, np.arange(len(records)) + 1)


def _json_values(text: str) -> Iterator[Any]:
    decoder, start = json.JSONDecoder(parse_constant=str), re.compile(r"\S")
    end = 0
    while found := start.search(text, end):
        value, end = decoder.raw_decode(text, found.start())
        yield value


def _flattened(record: Any, row: int) -> dict[str, Any]:
    """The members of an inner object, such as `measures`, are columns too."""
    if not isinstance(record, dict):
        raise InputError(f"must hold an object for each row, but row {row} is not one")
    flat: dict[str, Any] = {}
    for outer, value in record.items():
        for name, cell in value.items() if isinstance(value, dict) else [(outer, value)]:
            if isinstance(cell, dict) or (isinstance(cell, list) and any(isinstance(x, dict | list) for x in cell)):
                raise InputError(f"is nested too deeply to be a table, at {name!r} in row {row}")
            taken = name != outer and (name in record or name in flat)
            flat[f"{outer} {name}" if taken else name] = cell
    return flat


def _levels(label: Any) -> tuple[Any, ...]:
    return label if isinstance(label, tuple) else (label,)


def _column_of_series(cells: pd.Series) -> Column:
    if cells.dtype.kind in "iuf":
        return Column(
            "",
            lambda: objects(list(map(as_text, cells.tolist()))),
            cells.to_numpy(float, na_value=np.nan),
            numeric=True,
        )
    if isinstance(cells.dtype, pd.StringDtype):
        return Column("", lambda: cells.fillna("").array)
    if cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        codes, moments = pd.factorize(cells, use_na_sentinel=False)
        return Column("", lambda: objects(list(map(as_text, moments)))[codes])
    return column_of_cells("", cells.tolist())
