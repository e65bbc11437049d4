"""The causes of a defect, and the cures that worked."""

import datetime

from flask import Blueprint
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import forms
from api.pages.forms import render
from api.pages.waiting import ask
from api.routing import Routes
from cbr import Castbook
from cbr.records.results import Episode

routes = Routes("postmortem", __doc__)
routes.question("POST", "/postmortem", Castbook.postmortem)
routes.question("GET", "/defects", Castbook.defects)


views = Blueprint("postmortem", __name__)


@views.get("/postmortem")
def diagnose() -> Page:
    book, defects, part = current_book(), forms.texts("defect"), forms.text("part")
    given = {
        "features": forms.texts("f"),
        "measures": forms.as_measures(forms.pairs("m")),
        "conditions": forms.as_conditions(forms.pairs("c")),
    }
    if not defects:
        return render("postmortem.html", defects=defects, **given, listing=ask(book.defects))
    diagnosis = ask(book.postmortem, defect=defects, part=part, **given)
    return render(
        "postmortem.html",
        defects=defects,
        **given,
        diagnosis=diagnosis,
        unverified=[] if diagnosis.problem else _awaiting_outcome(defects, part),
        today=datetime.date.today(),
    )


def _awaiting_outcome(defects: list[str], part: str | None) -> list[Episode]:
    """Recent tries against these defects, on this part if one is named, that nobody has followed up."""
    book = current_book()
    recent = (episode for defect in defects[:5] for episode in book.episodes(part=part, defect=defect).episodes)
    return [episode for episode in recent if episode.part and episode.cure and not episode.outcome][:3]
