"""What the type-ahead offers."""

from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from api.context import current_book
from api.pages.waiting import ask
from cbr.formatting import counted

views = Blueprint("suggestions", __name__)
OFFERED = 10


@views.get("/suggestions/<any(feature, part, defect, cause, cure):kind>")
def suggest(kind: Any) -> ResponseReturnValue:
    book, typed = current_book(), request.args.get("q", "")
    if book.is_empty():
        return []
    if kind == "feature":
        if not (known := ask(book.features, search=typed, limit=OFFERED)).answer:
            return [], 202 if known.progress else 200
        found = [(each.feature, counted(each.parts, "part")) for each in known.answer.features]
    elif kind == "part":
        found = [(each.part, each.name or "") for each in book.parts(typed, limit=OFFERED).parts]
    else:
        found = [(each.word, counted(each.episodes, "episode")) for each in book.words(kind, typed, OFFERED).words]
    return [{"text": text, "hint": hint} for text, hint in found]
