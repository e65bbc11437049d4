"""A form that was opened before somebody else saved the record. Both edits are merged, field by field."""

import json
from typing import Any, NamedTuple

from flask import request

from api.pages.wording import editable
from cbr import InputError

Form = dict[str, Any]
"""Its fields as text, lists of text, or named texts."""


class Clash(NamedTuple):
    field: str
    theirs: str
    yours: str


def as_form(values: Form) -> Form:
    """A record's values as a browser sends them back."""

    def typed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: editable(each) for name, each in value.items()}
        return list(value) if isinstance(value, tuple | list) else None if value is None else str(value)

    return {name: typed(value) for name, value in values.items()}


def opened_form(present: Form) -> Form:
    """The values with which the form was opened, from its hidden field."""
    try:
        opened = json.loads(request.form.get("opened", "{}"))
        return {
            name: type(value)(opened.get(name, value)) if isinstance(value, dict | list) else opened.get(name, value)
            for name, value in present.items()
        }
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError("the form is damaged; open it again") from None


def merge_forms(opened: Form, typed: Form, present: Form) -> tuple[Form, list[Clash]]:
    """What was typed, with the other person's changes to the remaining fields; and the fields that both changed."""
    merged: Form = {}
    clashes: list[Clash] = []
    for name in typed | present:
        before, yours, theirs = opened.get(name), typed.get(name), present.get(name)
        if isinstance(theirs, dict) and isinstance(yours, dict):
            inner, own = merge_forms(before or {}, yours, theirs)
            merged[name], clashes = {key: text for key, text in inner.items() if text}, clashes + own
        elif isinstance(theirs, list) and isinstance(yours, list):
            removed = [each for each in before or () if each not in yours or each not in theirs]
            merged[name] = [each for each in dict.fromkeys(yours + theirs) if each not in removed]
        elif (yours or None) == (before or None) or yours == editable(before):
            merged[name] = theirs
        else:
            merged[name] = yours
            if editable(theirs) not in (editable(before), editable(yours)):
                clashes.append(Clash(name, editable(theirs), editable(yours)))
    return merged, clashes
