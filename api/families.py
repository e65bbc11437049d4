"""Part families by their measures, and the study that compares algorithms."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, g, request
from flask.typing import ResponseReturnValue as Page

from api.context import current_book
from api.pages import files, forms
from api.pages.addresses import go_to
from api.pages.forms import render
from api.pages.waiting import ask, named_job, running_job, start_job
from api.routing import SVG, Routes, only_reads
from cbr import Castbook, InputError
from cbr.families.results import Study
from cbr.limits import NAMES, THE_NINE

routes = Routes("families", __doc__)
routes.job("/families", Castbook.families)
routes.question("GET", "/families", Castbook.family_summary)
routes.question("GET", "/families/status", Castbook.families_status)
routes.question("GET", "/families/<int:family>", Castbook.family)
routes.question("GET", "/families/of/<id:part>", Castbook.family_of)
routes.question("POST", "/families/place", Castbook.place)
routes.job("/study", Castbook.study, leave_out=["scheduler"])
routes.question("GET", "/study", Castbook.latest_study)


def study_report(book: Castbook) -> str:
    """The latest study as one self-contained page."""
    return book.latest_study().report()


routes.document("/families/map", Castbook.family_map, SVG)
routes.document("/families/dendrogram", Castbook.family_dendrogram, SVG)
routes.document("/study/report", study_report, "text/html")


views = Blueprint("families", __name__)


@views.get("/families")
def overview() -> Page:
    job = named_job("families")
    summary = job if job and job.progress else ask(current_book().family_summary)
    return render("families/overview.html", summary=summary, job=job, algorithms=NAMES)


@views.post("/families")
def regroup() -> Page:
    work = partial(current_book().families, forms.whole("k"), algorithm=forms.text("algorithm"))
    return go_to("families.overview", job=start_job("families", work))


@views.get("/families/<int:family>")
def show(family: int) -> Page:
    return render(
        "families/show.html", number=family, found=ask(current_book().family, family=family, **forms.paging())
    )


@views.get("/families/map.svg")
def map_plot() -> Response:
    return files.plot(current_book().family_map(family=forms.whole("family")))


@views.get("/families/dendrogram.svg")
def dendrogram() -> Response:
    return files.plot(current_book().family_dendrogram())


@views.get(f"/families/<any(families, members):table>.{files.FORMAT}")
def download(table: str, format: str) -> Response:
    book = current_book()
    found = (
        book.family_summary()
        if table == "families"
        else book.families(**vars(book.families_status().options), save=False)
    )
    return files.download(found, table, format)


@views.get("/study")
def study() -> Page:
    job = named_job("study") or running_job("study")
    latest = job if job and not job.problem else ask(current_book().latest_study)
    return render("families/study.html", latest=latest, job=job, algorithms=THE_NINE)


@views.post("/study")
@only_reads
def run_study() -> Response:
    typed = (forms.text("ks") or "").replace(",", " ").split()
    if not all(k.isascii() and k.isdigit() and len(k) < 10 for k in typed):
        raise InputError.at("ks", "give whole numbers, such as 20, 40, 80")
    if not (algorithms := forms.texts("algorithm")):
        raise InputError.at("algorithm", "choose at least one")
    options: dict[str, Any] = {
        "algorithms": algorithms,
        "compare_pca": "compare_pca" in request.form,
        "save": g.may_write,
    }
    work = partial(current_book().study, [int(k) for k in typed] or None, forms.whole("runs", 30), **options)
    return go_to("families.study", job=start_job("study", work))


@views.get("/study/curves.svg")
def curves() -> Response:
    return files.plot(_shown_study().plot())


@views.get(f"/study/<any(scores, ranking):table>.{files.FORMAT}")
def download_study(table: str, format: str) -> Response:
    return files.download(getattr(_shown_study(), table), table, format)


@views.get("/study/report.html")
def report() -> Response:
    return Response(_shown_study().report(), headers={"Content-Disposition": "attachment; filename=study.html"})


def _shown_study() -> Study:
    """A read-only user's study is not saved, so only its job has it."""
    return job.answer if (job := named_job("study")) and job.answer else current_book().latest_study()
