"""The one set of schemas, read from the annotations of `Castbook`'s methods and of the answers they give.

The command line's `--json` and the HTTP body are both `to_json` of the answer, and the OpenAPI document is made
from the same annotations, so none of them can drift from the Python interface.
"""

import dataclasses
import inspect
import json
import sys
import types
import typing
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Union

from marshmallow import Schema, ValidationError, fields, validate

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True)
class TablePage:
    """Rows of a table, from `offset` on. `about` holds what is true of the whole of it."""

    total: int
    offset: int
    columns: tuple[str, ...]
    rows: list[dict[str, Any]]
    about: dict[str, Any]


def table_page(table: "pd.DataFrame", offset: int = 0, limit: int | None = None) -> TablePage:
    page = table.iloc[offset:][:limit]
    return TablePage(len(table), offset, tuple(map(str, table.columns)), _rows(page), dict(table.attrs))


def is_table(answer: object) -> bool:
    pandas = sys.modules.get("pandas")  # if it has not been imported, this is none of its tables
    return pandas is not None and isinstance(answer, pandas.DataFrame)


def to_json(answer: object, indent: int | None = None) -> str:
    """An answer as JSON, in the shape of `answer_schema`. A table is given whole."""
    shown = table_page(answer) if is_table(answer) else answer
    return json.dumps(shown, default=_plain, allow_nan=False, indent=indent)


PYTHON_ONLY = {"json": False}
"""`field(metadata=PYTHON_ONLY)` keeps a field of an answer out of its JSON."""


@cache
def answer_schema(answer: type) -> type[Schema]:
    hints = _hints(answer)
    members = {name: _field(hints[name], required=True) for name in _shown(answer)}
    return _named(answer.__name__, members, answer.__doc__)


def argument_schema(
    method: Callable[..., Any], leave_out: Collection[str] = (), *, from_text: bool = False
) -> type[Schema]:
    """The arguments of a method. They come as JSON values or, `from_text`, as the strings of a query."""
    hints = _hints(method)
    members = {
        name: _argument(hints[name], parameter.default, from_text)
        for name, parameter in inspect.signature(method).parameters.items()
        if name != "self" and name not in leave_out
    }
    return _named(method.__name__.title().replace("_", "") + "Arguments", members, None)


def answer_type(method: Callable[..., Any]) -> type:
    """The class of a method's answer, with `TablePage` standing for a DataFrame."""
    answer = _hints(method)["return"]
    return TablePage if answer.__name__ == "DataFrame" else answer


def _hints(annotated: Any) -> dict[str, Any]:
    import pandas as pd

    return typing.get_type_hints(annotated, localns={"pd": pd})


@cache
def _shown(answer: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(answer) if field.metadata.get("json", True))


def _plain(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in _shown(value.__class__)}
    if is_table(value):
        return _rows(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"an answer holds a {type(value).__name__}, which has no JSON form")


def _rows(table: "pd.DataFrame") -> list[dict[str, Any]]:
    def cells(column: "pd.Series") -> list[Any]:
        missing = column.isna()
        if column.dtype.kind == "f":
            missing |= column.abs() == float("inf")
        elif column.dtype.kind == "M":
            column = column.dt.strftime("%Y-%m-%d")
        return column.astype(object).mask(missing, None).tolist()

    names = [str(name) for name in table.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*(cells(c) for _, c in table.items()), strict=True)]


def _named(name: str, members: dict[str, fields.Field], description: str | None) -> type[Schema]:
    schema = Schema.from_dict(members, name=name)
    schema.__doc__ = description
    return schema


def _argument(hint: Any, default: Any, from_text: bool) -> fields.Field:
    if default is inspect.Parameter.empty:
        return _field(hint, from_text=from_text, required=True)
    shown = {"default": default} if isinstance(default, str | int | float) else {}
    return _field(hint, from_text=from_text, metadata=shown)


@cache
def _given_schema(record: type) -> type[Schema]:
    """For a TypedDict among the arguments, whose keys are all optional."""
    members = {name: _field(hint) for name, hint in _hints(record).items()}
    return _named(record.__name__, members, record.__doc__)


def _field(hint: Any, *, from_text: bool = False, **options: Any) -> fields.Field:
    def inner(hint: Any) -> fields.Field:
        return _field(hint, from_text=from_text)

    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (Union, types.UnionType):
        choices = [choice for choice in arguments if choice is not type(None)]
        options["allow_none"] = len(choices) < len(arguments) and not from_text
        if len(choices) == 1:
            return _field(choices[0], from_text=from_text, **options)
        return Either([inner(choice) for choice in choices], **options)
    if origin is Literal:
        return fields.String(validate=validate.OneOf(arguments), **options)
    if origin is tuple and Ellipsis not in arguments:
        return fields.List(inner(arguments[0]), validate=validate.Length(equal=len(arguments)), **options)
    if origin and issubclass(origin, Mapping):
        return fields.Dict(keys=fields.String(), values=inner(arguments[1]), **options)
    if origin:
        return fields.List(inner(arguments[0]), **options)
    if dataclasses.is_dataclass(hint):
        # Through a function, because an answer may hold others of its own kind.
        return fields.Nested(lambda: answer_schema(hint), **options)  # type: ignore[arg-type]
    if typing.is_typeddict(hint):
        return fields.Nested(_given_schema(hint), **options)
    if hint is int:
        return fields.Integer(strict=not from_text, **options)
    if hint.__name__ == "DataFrame":
        return fields.List(fields.Dict(keys=fields.String()), **options)
    if hint is Any:
        options["allow_none"] = True
        return fields.Raw(**options)
    return {str: fields.String, float: fields.Float, bool: fields.Boolean}[hint](**options)


class Either(fields.Field):
    """A value of any of several types. Text is tried as text first, so that "007" does not become a number."""

    def __init__(self, choices: list[fields.Field], **options: Any) -> None:
        super().__init__(**options)
        self.choices = sorted(choices, key=lambda choice: not isinstance(choice, fields.String))

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Any:
        for choice in self.choices[:-1]:
            try:
                return choice.deserialize(value)
            except ValidationError:
                continue
        return self.choices[-1].deserialize(value)
