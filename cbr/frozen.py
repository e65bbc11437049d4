"""Making many small answers quickly."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

Fields = ParamSpec("Fields")
Answer = TypeVar("Answer")


def frozen(kind: Callable[Fields, Answer], /, *_: Fields.args, **fields: Fields.kwargs) -> Answer:
    """A frozen dataclass, given all its fields by name.

    Its own constructor sets them one by one, which for a hundred matches or cases takes longer than finding them.
    """
    answer = object.__new__(kind)  # type: ignore[arg-type]
    object.__setattr__(answer, "__dict__", fields)
    return answer
